#pragma once

#include <cstdint>

#include "qfarm/experiment/plan/record.hpp"
#include "qfarm/experiment/study/study.hpp"

namespace qfarm {

/// Decides how many replications one point needs under `[run.precision]`. It sees them in index
/// order, so its answer does not depend on timing.
class PrecisionRule {
 public:
  /// Keeps no reference to either.
  PrecisionRule(const RunOptions& options, const Point& point);

  /// Takes replication number `seen()`. Call only while not `finished()`.
  void add(const Record& record);

  /// Once finished, the estimates use exactly this many replications.
  std::uint32_t seen() const;
  /// The target is met, the cap is reached, or a failure has made going on pointless.
  bool finished() const;
  bool converged() const;
  /// How many replications in all are worth having under way; above `seen()` until finished.
  std::uint32_t wanted() const;
};

}  // namespace qfarm
