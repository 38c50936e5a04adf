// The built-in disciplines take short cuts that one written plainly does not.

#include <memory>

#include "experiment/network/schedule.hpp"
#include "qfarm/kernel/modelling.hpp"

namespace qfarm::schedule {
namespace {

struct PlainPriority final : RankingDiscipline {
  double rank(const Candidate& request) override { return request.abs_priority(); }
  bool interrupts() const override { return true; }
};

struct PlainRemaining final : RankingDiscipline {
  double rank(const Candidate& request) override { return request.remaining(); }
  bool interrupts() const override { return true; }
};

// Whole times make many ties, and the ways back bring newcomers while a channel changes hands.
Measured run_under(const char* discipline, int channels, int priorities) {
  Registry registry = standard_registry();
  registry.add(plain_discipline("plain_ap", std::make_unique<PlainPriority>));
  registry.add(plain_discipline("plain_srpt", std::make_unique<PlainRemaining>));
  std::string network = fmt::format(R"toml(
    device.cpu = {{ service = 'integer(0, {})', channels = {}, discipline = '{}', to = 'on' }}
    by_chance.on.to = {{ twice = 0.05, urgent = 0.1, disk = 0.1, done = 0.75 }}
    fork.twice.to = ['urgent', 'cpu']
    modify.urgent = {{ abs_priority = 1, to = 'cpu' }}
    device.disk = {{ service = 'integer(0, 2)', to = 'cpu' }}
    run.duration = 20000
  )toml",
                                    3 * channels, channels, discipline);
  for (int priority = 1; priority <= priorities; ++priority) {
    network += fmt::format(
        "source.s{0} = {{ interval = 'integer(0, {1})', abs_priority = {0}, to = 'cpu' }}\n",
        priority, 5 * priorities);
  }
  return run(network, nullptr, registry);
}

void expect_same(const Measured& built_in, const Measured& plain) {
  ASSERT_GT(plain.at("cpu.waiting_time"), 1);
  for (const auto& [metric, value] : plain) {
    EXPECT_THAT(built_in.at(metric), testing::NanSensitiveDoubleEq(value)) << metric;
  }
}

TEST(Interruption, BuiltInDisciplinesEqualPlainOnes) {
  for (const int channels : {1, 3}) {
    expect_same(run_under("ap", channels, 4), run_under("plain_ap", channels, 4));
    expect_same(run_under("srpt", channels, 4), run_under("plain_srpt", channels, 4));
  }
}

TEST(Interruption, HundredsOfPrioritiesKeepTheirOrder) {
  expect_same(run_under("ap", 2, 200), run_under("plain_ap", 2, 200));
}

}  // namespace
}  // namespace qfarm::schedule
