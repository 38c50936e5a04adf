// Writes the bits of 256 streams at neighbouring addresses, one word from each in turn, for
// `dieharder -g 200`. See docs/random-streams.md.
//
//   stream_feeder          the same 256 streams for ever
//   stream_feeder fresh    only each stream's first word, from one replication after another

#include <cstdint>
#include <cstdio>
#include <string_view>
#include <vector>

#include "qfarm/kernel/random/stream.hpp"

namespace {

std::vector<qfarm::Stream> neighbours(std::uint64_t first_replication) {
  std::vector<qfarm::Stream> streams;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    for (const char* element : {"disk[0]", "disk[1]", "disk[2]", "disk[3]"}) {
      for (const char* purpose : {"service", "patience"}) {
        for (std::uint64_t replication = 0; replication < 8; ++replication) {
          streams.emplace_back(
              qfarm::StreamSeed{.seed = seed, .replication = first_replication + replication},
              element, purpose);
        }
      }
    }
  }
  return streams;
}

}  // namespace

int main(int count, char** words) {
  const bool fresh = count > 1 && std::string_view(words[1]) == "fresh";
  std::vector<qfarm::Stream> streams = neighbours(0);
  std::vector<std::uint64_t> block;
  for (std::uint64_t round = 1;; ++round) {
    for (qfarm::Stream& stream : streams) block.push_back(stream.bits());
    if (fresh) streams = neighbours(8 * round);
    if (round % 32 != 0) continue;
    if (std::fwrite(block.data(), sizeof(block[0]), block.size(), stdout) != block.size()) return 0;
    block.clear();
  }
}
