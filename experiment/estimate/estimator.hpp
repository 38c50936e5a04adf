#pragma once

#include <cstdint>
#include <vector>

#include "qfarm/experiment/plan/record.hpp"
#include "qfarm/experiment/study/study.hpp"

namespace qfarm {

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
  double std_dev = 0;
  std::uint32_t replications = 0;
  bool thin_tail = false;  ///< a quantile with too few observations beyond it
};

struct PointEstimates {
  std::vector<Estimate> columns;
  bool growing = false;  ///< the population keeps growing, so there is no steady state
};

/// Estimates for one point, from its records in rising order of replication. Gaps are allowed.
class Estimator {
 public:
  /// Keeps no reference to either.
  Estimator(const RunOptions& options, const std::vector<Column>& columns);

  void add(const Record& record);
  PointEstimates finish() const;
};

}  // namespace qfarm
