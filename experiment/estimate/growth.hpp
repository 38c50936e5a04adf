#pragma once

#include "qfarm/experiment/estimate/moments.hpp"
#include "qfarm/kernel/model/replicator.hpp"

namespace qfarm {

/// Tells from the replications of a point whether its population keeps growing.
class GrowthTest {
 public:
  void add(const PopulationTrend& trend);
  bool growing() const;

 private:
  Moments late_rise_;  ///< from the window's mean to its end; 0 on average once a model settles
  Moments whole_rise_;
  Moments made_;
};

}  // namespace qfarm
