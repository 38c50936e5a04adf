#include "qfarm/experiment/estimate/comparison.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "qfarm/kernel/random/stream.hpp"

namespace qfarm {
namespace {

Sample sample_from(const std::vector<double>& values) { return Sample::of_mean(values, false); }

TEST(Sample, ADifferencePairsTheReplicationsThatBothHave) {
  const Interval gap =
      sample_from({11, 52, no_value, 93, 1e6}).minus(sample_from({10, 50, 7, 90}), 0.025);
  EXPECT_DOUBLE_EQ(gap.value, 2);
  EXPECT_NEAR(gap.high, 2 + 4.3026527297 / std::sqrt(3), 1e-9);
}

TEST(Sample, AntitheticPairsCountOnce) {
  const std::vector<double> values = {0, 2, -5, 9, 3, 3};
  EXPECT_DOUBLE_EQ(Sample::of_mean(values, true).bounds(0.025).high,
                   sample_from({1, 2, 3}).bounds(0.025).high);
}

TEST(Sample, WithoutObservationsTheMarginsAdd) {
  const Interval gap = Sample::of_summary({10, 9, 11}, 0.95, 10)
                           .minus(Sample::of_summary({5, 3, 7}, 0.95, 20), 0.025);
  EXPECT_NEAR(gap.low, 2, 1e-9);
  EXPECT_NEAR(gap.high, 8, 1e-9);
}

TEST(Screening, OneReplicationRulesNothingOut) {
  const auto standings = screen({{sample_from({1})}, {sample_from({100})}}, false, 0.05);
  EXPECT_TRUE(standings[1].may_be_best);
  EXPECT_EQ(standings[1].behind_high, HUGE_VAL);
}

TEST(Screening, CostsThatDifferByRoundingTie) {
  const auto standings =
      screen({{sample_from({0.3, 0.3})}, {sample_from({3 * 0.1, 3 * 0.1})}}, false, 0.05);
  EXPECT_TRUE(standings[0].may_be_best && standings[1].may_be_best);
}

TEST(Screening, OnlyAPointThatSurelyMeetsTheConstraintsCanRuleOthersOut) {
  const auto standings = screen({{Sample::exact(1), Feasibility::violated},
                                 {Sample::exact(2), Feasibility::unclear},
                                 {Sample::exact(3), Feasibility::met},
                                 {Sample::exact(5), Feasibility::met}},
                                false, 0.05);
  EXPECT_FALSE(standings[0].may_be_best);
  EXPECT_TRUE(standings[1].may_be_best);
  EXPECT_TRUE(standings[2].may_be_best);
  EXPECT_FALSE(standings[3].may_be_best);
  EXPECT_EQ(standings[3].behind_low, 2);
  EXPECT_EQ(standings[3].behind_high, 3);
}

TEST(Limit, JudgesTheWholeInterval) {
  const Limit under_two{.upper = true, .strict = true, .value = 2};
  EXPECT_EQ(under_two.judge({1, 0, 1.9}), Feasibility::met);
  EXPECT_EQ(under_two.judge({1, 0, 2}), Feasibility::unclear);
  EXPECT_EQ(under_two.judge({2, 2, 2}), Feasibility::violated);
  EXPECT_EQ((Limit{.upper = false, .value = 2}).judge({2, 2, 2}), Feasibility::met);
}

TEST(Limit, TakesAValueThatOnlyRoundingSetsApartAsEqual) {
  EXPECT_TRUE((Limit{.value = 0.3}).allows(3 * 0.1));
  EXPECT_FALSE((Limit{.upper = false, .strict = true, .value = 0.3}).allows(3 * 0.1));
  EXPECT_FALSE((Limit{.value = 0.3}).allows(0.300000001));
  EXPECT_FALSE((Limit{.value = 0.3}).allows(HUGE_VAL));
}

// Point i has the true mean `step * i`, so the last is the greatest.
std::vector<Contender> noisy_ladder(std::size_t points, double step, Stream& stream) {
  std::vector<Contender> contenders;
  std::vector<double> values(10);
  for (std::size_t i = 0; i < points; ++i) {
    for (double& value : values) value = step * static_cast<double>(i) + stream.normal();
    contenders.push_back({sample_from(values)});
  }
  return contenders;
}

bool all_distances_hold(const std::vector<Standing>& standings, double step) {
  for (std::size_t i = 0; i < standings.size(); ++i) {
    const double distance = step * static_cast<double>(standings.size() - 1 - i);
    if (distance < standings[i].behind_low || distance > standings[i].behind_high) return false;
  }
  return true;
}

TEST(Screening, KeepsTheBestAsOftenAsItClaimsWhenAllNearlyTie) {
  Stream stream({}, "screening", "ties");
  int kept = 0;
  for (int experiment = 0; experiment < 4000; ++experiment) {
    const auto standings =
        screen(noisy_ladder(5, 1e-6, stream), true, tail_of_each_test(0.95, 5, 0));
    kept += standings.back().may_be_best ? 1 : 0;
  }
  EXPECT_GE(kept, 3800);
  EXPECT_LE(kept, 3900);  // or it would be needlessly shy
}

TEST(Screening, AllDistancesHoldTogether) {
  Stream stream({}, "screening", "distances");
  int held = 0;
  for (int experiment = 0; experiment < 4000; ++experiment) {
    const auto standings = screen(noisy_ladder(5, 3, stream), true, tail_of_each_test(0.95, 5, 0));
    held += all_distances_hold(standings, 3) ? 1 : 0;
  }
  EXPECT_GE(held, 3800);
}

TEST(Screening, HandlesTensOfThousandsOfPoints) {
  Stream stream({}, "screening", "many");
  const auto standings =
      screen(noisy_ladder(20'000, 0.1, stream), true, tail_of_each_test(0.95, 20'000, 0));
  EXPECT_TRUE(standings.back().may_be_best);
  EXPECT_LT(std::ranges::count(standings, true, &Standing::may_be_best), 100);
  EXPECT_TRUE(all_distances_hold(standings, 0.1));
  EXPECT_GT(standings.front().behind_low, 1980);
}

}  // namespace
}  // namespace qfarm
