#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "qfarm/experiment/estimate/sample.hpp"

namespace qfarm {

/// From better to worse, so that the greatest over several constraints stands for them all.
enum class Feasibility : std::uint8_t { met, unclear, violated };

struct Limit {
  bool upper = true;    ///< the metric must stay below it
  bool strict = false;  ///< and may not equal it
  double value = 0;

  bool allows(double metric) const;
  Feasibility judge(const Interval& metric) const;
  /// From the metric's `bounds` for a tail, with a chance of about `tail` of a wrong verdict.
  Feasibility test(const std::function<Interval(double tail)>& bounds, double tail) const;
};

struct Contender {
  Sample sample;
  Feasibility feasibility = Feasibility::met;
};

struct Standing {
  bool may_be_best = false;
  /// How much worse it is than the true best. NaN if it violates a constraint.
  double behind_low = no_value;
  double behind_high = no_value;
};

/// The chance of error that each single test gets, those of the constraints too, so that the best
/// point is lost with a chance of at most 1 - `confidence`.
double tail_of_each_test(double confidence, std::size_t points, std::size_t constraints);

/// Which contenders may be the best of those that truly meet the constraints, with simultaneous
/// intervals on their distance from it. Each must have an estimate.
std::vector<Standing> screen(const std::vector<Contender>& contenders, bool maximize, double tail);

}  // namespace qfarm
