#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "qfarm/experiment/estimate/student.hpp"

namespace qfarm {

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// The mean and spread of the values that are not NaN, by Welford's method.
class Moments {
 public:
  void add(double value) {
    if (std::isnan(value)) return;
    ++count_;
    if (std::isinf(value) || std::isinf(mean_)) [[unlikely]] {
      mean_ += value;
      squares_ = no_value;
      return;
    }
    const double step = value - mean_;
    mean_ += step / count_;
    squares_ += step * (value - mean_);
  }

  std::uint32_t count() const { return count_; }
  double mean() const { return count_ > 0 ? mean_ : no_value; }
  double variance() const { return count_ > 1 ? squares_ / (count_ - 1) : no_value; }
  double standard_error() const { return std::sqrt(variance() / count_); }

  /// How far the true mean may lie to one side, but for a chance of `tail`.
  double margin(double tail) const {
    return count_ > 1 ? student_critical(tail, count_ - 1) * standard_error() : no_value;
  }

 private:
  std::uint32_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// The mean of an antithetic pair, or the half of it that is not NaN.
inline double mean_of_pair(double first, double second) {
  if (std::isnan(first)) return second;
  return std::isnan(second) ? first : first / 2 + second / 2;
}

}  // namespace qfarm
