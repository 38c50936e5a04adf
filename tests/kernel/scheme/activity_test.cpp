// Activities and time, in schedules worked by hand.

#include <cmath>

#include "kernel/scheme/bench.hpp"

namespace scheme_tests {
namespace {

using Activities = Bench;

struct Lapping {
  Log* log;

  Next<Lapping> start(Visit& /*v*/) const { return after<&Lapping::lap>(1); }

  Next<Lapping> lap(Visit& v, Job& job) const {
    note(*log, v, "lap");
    return --job.work > 0 ? after<&Lapping::lap>(2) : after<&Lapping::rest>(0.5);
  }

  Next<Lapping> rest(Visit& v) const {
    note(*log, v, "rest");
    return leave();
  }
};

TEST_F(Activities, FormAGraphWithBranchesAndCycles) {
  run([&](Scheme& m) { send(0, {"a", 3}, m.server("track", Lapping{&log})); });
  EXPECT_THAT(log, ElementsAre("1 lap", "3 lap", "5 lap", "5.5 rest"));
}

TEST_F(Activities, AreNamedAfterTheirMemberFunctions) {
  EXPECT_EQ(qfarm::activity_of<&Lapping::rest>.name, "rest");
}

TEST_F(Activities, CannotTakeANegativeOrUnknownTime) {
  for (const double delay : {-1.0, std::nan("")}) {
    EXPECT_THAT(
        attempt([&](Scheme& m) {
          send(4, {"a", delay}, m.server("desk", Desk{&log}));
        }),
        HasSubstr("at time 4, in 'desk', job #1: a delay or time limit must be at least 0"));
  }
}

TEST_F(Activities, CanEndTheReplication) {
  order.length.duration = 100;
  run([&](Scheme& m) {
    send(0, {"a", 10}, m.server("desk", Desk{&log}));
    send(4, {"b"}, m.server("stop", Scripted{[](Visit&) { return end_replication(); }}));
  });
  EXPECT_THAT(log, ElementsAre("0 a>desk"));
  EXPECT_EQ(metrics.at("system.time"), 4);
}

TEST_F(Activities, RunEarliestFirstAndTiesInTheOrderOfScheduling) {
  const auto build = [&](Scheme& m) {
    const auto desk = m.server("desk", Desk{&log}, {.capacity = unlimited});
    send(5, {"d", 0}, desk);
    send(0, {"a", 5}, desk);
    send(1, {"b", 4}, desk);
    send(2, {"c", 1}, desk);
  };
  run(build);
  EXPECT_THAT(log, ElementsAre("0 a>desk", "1 b>desk", "2 c>desk", "3 c<desk", "5 d>desk",
                               "5 a<desk", "5 b<desk", "5 d<desk"));
  run([&](Scheme& m) {
    m.order_ties_like_networks();
    build(m);
  });
  EXPECT_THAT(Log(log.begin() + 4, log.end()),
              ElementsAre("5 a<desk", "5 b<desk", "5 d>desk", "5 d<desk"));
}

TEST_F(Activities, ThatOneSetsOffRunAfterItInProgramOrder) {
  run([&](Scheme& m) {
    const auto desk = m.server("desk", Desk{&log}, {.capacity = 9});
    at(0, [this, desk, queue = line(m, desk)](Context& c) {
      c.send(c.create(jobs, {"a"}), queue);
      const auto doomed = c.create(jobs, {"x"});
      c.send(doomed, desk);
      c.send(c.create(jobs, {"b"}), desk);
      c.destroy(doomed);
      c.send(c.create(jobs, {"c"}), desk);
      note(log, c, fmt::format("{} on it", desk.population()));
    });
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>desk", "0 b>desk", "0 c>desk"));
  EXPECT_EQ(log.front(), "0 2 on it");
}

TEST_F(Activities, MovesCostNoCalendarEvent) {
  run([&](Scheme& m) {
    const DeviceRef first = line(m, line(m, m.server("desk", Desk{&log})), "first");
    send(0, {"a"}, first);
    send(0, {"b"}, first);
  });
  EXPECT_EQ(events, 4U);
}

}  // namespace
}  // namespace scheme_tests
