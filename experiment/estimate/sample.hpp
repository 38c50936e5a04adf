#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "qfarm/experiment/estimate/moments.hpp"
#include "qfarm/kernel/measure/histogram.hpp"

namespace qfarm {

/// An estimate and its interval. An end is infinite where nothing is known.
struct Interval {
  double value = no_value;
  double low = no_value;
  double high = no_value;
};

/// Whether the two are equal but for rounding, as 3 * 0.1 and 0.3 are.
bool differ_by_rounding(double a, double b);

/// What is known of one metric at one point, in the form that comparisons need.
class Sample {
 public:
  /// No estimate.
  Sample() = default;

  /// A value without noise, such as the level of a factor.
  static Sample exact(double value);
  /// From the observations by replication, NaN where there is none.
  static Sample of_mean(std::span<const double> observations, bool antithetic);
  /// From the histograms by replication, empty where there is none. For this one `tail`,
  /// `bounds` gives the quantile's own, lopsided interval.
  static Sample of_quantile(std::span<const SparseHistogram> histograms, double probability,
                            bool antithetic, double tail);
  /// From an interval at `confidence` alone, over `count` independent values.
  static Sample of_summary(const Interval& interval, double confidence, std::uint32_t count);

  double value() const { return value_; }

  /// The true value lies beyond either end with a chance of `tail`.
  Interval bounds(double tail) const;

  /// The same for this value less the other. It pairs the replications that both have.
  Interval minus(const Sample& other, double tail) const;

 private:
  double margin(double tail) const;

  double value_ = no_value;
  double error_ = no_value;
  double resolution_ = 0;  ///< an error that all replications share, so pairing cannot see it
  std::uint32_t count_ = 0;
  std::vector<double> units_;  ///< independent values whose mean is the estimate
  Interval quantile_;          ///< its ends each miss with a chance of `quantile_tail_`
  double quantile_tail_ = no_value;
};

}  // namespace qfarm
