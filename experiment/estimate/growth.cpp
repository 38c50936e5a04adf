#include "qfarm/experiment/estimate/growth.hpp"

#include <algorithm>
#include <cmath>

namespace qfarm {

void GrowthTest::add(const PopulationTrend& trend) {
  late_rise_.add(trend.at_end - trend.mean);
  whole_rise_.add(trend.at_end - trend.at_start);
  made_.add(trend.made);
}

// The unit of size is the root of the number of requests made: a queue at a load of exactly 1
// gains about that many, an overloaded one more, and a stable one ever fewer as runs get longer.
bool GrowthTest::growing() const {
  const double unit = std::sqrt(made_.mean());
  const double late = late_rise_.mean();
  const double whole = whole_rise_.mean();
  // A population that swings with the time of day may end high without having gained.
  if (!(late > std::max(2.0, 0.1 * unit) && whole > late)) return false;
  if (late_rise_.count() < 5 && late > unit) return true;
  if (late > late_rise_.margin(0.001)) return true;
  return whole > 0.7 * unit && late > late_rise_.margin(0.05);
}

}  // namespace qfarm
