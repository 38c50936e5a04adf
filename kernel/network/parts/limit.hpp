#pragma once

#include <cstdint>
#include <limits>

#include "qfarm/kernel/engine/transaction.hpp"
#include "qfarm/kernel/model/settings.hpp"

namespace qfarm {

/// A whole number of at least `least`; `unlimited` for `inf`, or without the key.
inline std::int64_t read_limit(const Settings& own, std::string_view key, std::int64_t least) {
  if (!own.has(key) || own.number(key) == std::numeric_limits<double>::infinity()) return unlimited;
  return own.whole(key, least, unlimited);
}

}  // namespace qfarm
