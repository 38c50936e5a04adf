#pragma once

#include <filesystem>

#include "qfarm/experiment/store/output.hpp"

namespace qfarm {

struct MergeSettings {
  std::vector<std::filesystem::path> shards;
  std::filesystem::path output;
  bool force = false;   ///< rename aside an output that holds other results
  std::string command;  ///< for the file's record
  Notify on_warning;
};

/// The lists have the numbers of the shards whose work the output still lacks.
struct MergeOutcome {
  std::uint32_t shard_count = 0;
  std::size_t shards_given = 0;
  std::vector<std::uint32_t> missing;
  std::vector<std::uint32_t> incomplete;
};

/// Writes the file that one run of the whole study would have, as far as the shards and the
/// output's earlier contents go. Throws Refusal if the shards do not belong together.
MergeOutcome merge_shards(const MergeSettings& settings);

}  // namespace qfarm
