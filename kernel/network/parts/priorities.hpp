#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "qfarm/kernel/model/settings.hpp"

namespace qfarm {

inline std::optional<std::uint16_t> read_priority(const Settings& own, std::string_view key) {
  if (!own.has(key)) return std::nullopt;
  return static_cast<std::uint16_t>(own.whole(key, 0, std::numeric_limits<std::uint16_t>::max()));
}

}  // namespace qfarm
