// The additions that docs/architecture.md shows.

#include <cmath>
#include <numbers>

#include "experiment/network/schedule.hpp"

namespace qfarm {

void add_every_nth(Registry& registry);
void add_longest_job(Registry& registry);
void add_rayleigh(Registry& registry);

namespace schedule {
namespace {

Measured run_with(void (*add)(Registry&), const std::string& text) {
  Registry registry = standard_registry();
  add(registry);
  return run(text, nullptr, registry);
}

TEST(Extension, ADisciplineIsOneFile) {
  const Measured measured =
      run_with(add_longest_job, one("a", 0, "cpu") + one("b", 1, "cpu") + one("c", 2, "cpu") +
                                    "device.cpu = { discipline = 'ljf', to = 'done', "
                                    "service = { a = 3, b = 1, c = 5 } }");
  EXPECT_EQ(measured.at("done.response_time:c"), 6);
  EXPECT_EQ(measured.at("done.response_time:b"), 8);
}

TEST(Extension, ALawIsOneFile) {
  const Measured measured =
      run_with(add_rayleigh,
               "source.jobs = { interval = 1, limit = 10000, to = 'cpu' }\n"
               "device.cpu = { channels = inf, service = 'rayleigh(2)', to = 'done' }");
  const double standard_error = 2 * std::sqrt((2 - std::numbers::pi / 2) / 10'000);
  EXPECT_NEAR(measured.at("done.response_time"), 2 * std::sqrt(std::numbers::pi / 2),
              4 * standard_error);
}

TEST(Extension, AnElementIsOneFile) {
  const Measured measured = run_with(add_every_nth,
                                     "source.jobs = { interval = 1, limit = 10, to = 'pick' }\n"
                                     "every_nth.pick = { n = 3, to = 'done', else = 'other' }");
  EXPECT_EQ(measured.at("done.completed"), 3);
  EXPECT_EQ(measured.at("other.completed"), 7);
}

}  // namespace
}  // namespace schedule
}  // namespace qfarm
