#include "qfarm/experiment/estimate/comparison.hpp"

#include <algorithm>
#include <limits>

namespace qfarm {
namespace {

// Testing against fewer rivals can only keep more points, so the promise holds.
constexpr std::size_t most_rivals = 100;
// Paired distances cost the square of the number of points.
constexpr std::size_t most_for_paired_distances = 1000;

class Screening {
 public:
  Screening(const std::vector<Contender>& contenders, bool maximize)
      : contenders_(contenders), maximize_(maximize) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (contenders[i].feasibility != Feasibility::violated) eligible_.push_back(i);
      // Losing to a point that may be infeasible proves nothing.
      if (contenders[i].feasibility == Feasibility::met) rivals_.push_back(i);
    }
    std::ranges::stable_sort(rivals_, {}, [&](std::size_t i) {
      return maximize ? -contenders[i].sample.value() : contenders[i].sample.value();
    });
    rivals_.resize(std::min(rivals_.size(), most_rivals));
  }

  std::vector<std::size_t> unbeaten(double tail) const {
    std::vector<std::size_t> kept;
    for (const std::size_t i : eligible_) {
      if (std::ranges::none_of(rivals_, [&](std::size_t j) { return lag(i, j, tail).low > 0; })) {
        kept.push_back(i);
      }
    }
    // Pairs that share different replications can beat each other in a circle.
    if (kept.empty() && !rivals_.empty()) kept.push_back(rivals_.front());
    return kept;
  }

  // Edwards and Hsu: the best is among the unbeaten, so the distance from it is within the widest
  // of the intervals against them.
  void measure_paired(double tail, std::vector<Standing>& standings) const {
    const std::vector<std::size_t> candidates = unbeaten(tail / 2);
    for (const std::size_t i : eligible_) {
      double low = std::numeric_limits<double>::infinity();
      double high = 0;
      for (const std::size_t j : candidates) {
        const Interval gap = lag(i, j, tail / 2);
        low = std::min(low, gap.low);
        high = std::max(high, gap.high);
      }
      standings[i].behind_low = std::max(0.0, low);
      standings[i].behind_high = high;
    }
  }

  // From intervals that hold at all points together.
  void measure_unpaired(double tail, std::vector<Standing>& standings) const {
    const auto count = static_cast<double>(contenders_.size());
    const auto cost = [&](std::size_t i) {
      const Interval own = contenders_[i].sample.bounds(tail / 2 * (count - 1) / count);
      return maximize_ ? Interval{-own.value, -own.high, -own.low} : own;
    };
    double best_low = std::numeric_limits<double>::infinity();
    double best_high = best_low;
    for (const std::size_t i : eligible_) best_low = std::min(best_low, cost(i).low);
    for (const std::size_t i : rivals_) best_high = std::min(best_high, cost(i).high);
    for (const std::size_t i : eligible_) {
      standings[i].behind_low = std::max(0.0, cost(i).low - best_high);
      standings[i].behind_high = std::max(0.0, cost(i).high - best_low);
    }
  }

 private:
  // How much worse i is than j.
  Interval lag(std::size_t i, std::size_t j, double tail) const {
    if (i == j) return {0, 0, 0};
    return contenders_[maximize_ ? j : i].sample.minus(contenders_[maximize_ ? i : j].sample, tail);
  }

  const std::vector<Contender>& contenders_;
  bool maximize_;
  std::vector<std::size_t> eligible_;
  std::vector<std::size_t> rivals_;
};

}  // namespace

bool Limit::allows(double metric) const {
  if (differ_by_rounding(metric, value)) return !strict;
  return upper ? metric < value : metric > value;
}

Feasibility Limit::judge(const Interval& metric) const {
  if (std::isnan(metric.value) || allows(metric.low) != allows(metric.high)) {
    return Feasibility::unclear;
  }
  return allows(metric.low) ? Feasibility::met : Feasibility::violated;
}

// Runs that missed the rare bad spells look both good and steady, so a t test passes them several
// times more often than it claims.
Feasibility Limit::test(const std::function<Interval(double tail)>& bounds, double tail) const {
  constexpr double allowance_for_skew = 5;
  const Feasibility verdict = judge(bounds(tail));
  return verdict == Feasibility::met ? judge(bounds(tail / allowance_for_skew)) : verdict;
}

// The best can be lost to a wrong verdict on one of its own constraints, or to a rival: a feasible
// one that wrongly seems better, or an infeasible one that wrongly seems feasible.
double tail_of_each_test(double confidence, std::size_t points, std::size_t constraints) {
  const double tests = static_cast<double>(points + constraints) - 1;
  return std::min((1 - confidence) / std::max(tests, 1.0), 0.49);
}

std::vector<Standing> screen(const std::vector<Contender>& contenders, bool maximize, double tail) {
  const Screening screening(contenders, maximize);
  std::vector<Standing> standings(contenders.size());
  for (const std::size_t i : screening.unbeaten(tail)) standings[i].may_be_best = true;
  if (contenders.size() <= most_for_paired_distances) {
    screening.measure_paired(tail, standings);
  } else {
    screening.measure_unpaired(tail, standings);
  }
  return standings;
}

}  // namespace qfarm
