// How transactions move between devices, in schedules worked by hand.

#include "kernel/scheme/bench.hpp"

namespace scheme_tests {
namespace {

using Movement = Bench;

TEST_F(Movement, ADeviceCanTreatComponentsDifferently) {
  run([&](Scheme& m) {
    const auto pings = m.transactions("ping");
    const auto desk = m.server("desk", Desk{&log});
    const auto sorter = m.server(
        "sorter", Scripted{[=](Visit& v) { return move_to(v.is(pings) ? outside : desk); }});
    send(0, {"a", 2}, sorter);
    at(1, [=](Context& c) { c.send(c.create(pings), sorter); });
  });
  EXPECT_EQ(metrics.at("job.response_time"), 2);
  EXPECT_EQ(metrics.at("ping.response_time"), 0);
  EXPECT_EQ(metrics.at("desk.throughput:job"), 0.5);
  EXPECT_EQ(metrics.at("desk.throughput:ping"), 0);
}

TEST_F(Movement, SendingToAFullDeviceFailsAndAModelCanAskFirst) {
  EXPECT_THAT(attempt([&](Scheme& m) {
                const auto desk = m.server("desk", Desk{&log});
                at(0, [=](Context&) { EXPECT_TRUE(desk.admits()); });
                send(0, {"a", 5}, desk);
                at(1, [=](Context&) { EXPECT_FALSE(desk.admits()); });
                send(2, {"b"}, desk);
              }),
              HasSubstr("at time 2, in 'script4', job #2: 'desk' does not admit it (its volume is "
                        "1, and 0 of the capacity 1 is free)"));
}

TEST_F(Movement, TheLastDirectionSetCounts) {
  run([&](Scheme& m) {
    const auto desks = m.servers("desk", 2, Desk{&log});
    send(0, {"a"}, m.server("chooser", Scripted{[=](Visit& v) {
                              v.set_direction(desks[0]);
                              v.set_direction(outside);
                              v.set_direction(desks[1]);
                              return finish();
                            }}));
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>desk[1]"));
}

struct Repeating {
  Log* log;

  Next<Repeating> start(Visit& v, Job& job) const {
    note(*log, v, fmt::format("{} arrived at {:g}", job.name, v.transaction().arrival()));
    return after<&Repeating::done>(1);
  }

  Next<Repeating> done(Visit& v, Job& job) const {
    if (--job.work == 0) v.set_direction(outside);
    return finish();
  }
};

TEST_F(Movement, WithNoDirectionATransactionEntersAgain) {
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, m.server("desk", Repeating{&log}));
    send(0, {"a", 2}, queue);
    send(0, {"b", 1}, queue);
  });
  EXPECT_THAT(log, ElementsAre("0 a arrived at 0", "1 a arrived at 1", "2 b arrived at 2"));
  EXPECT_EQ(metrics.at("desk.throughput"), 1);
}

TEST_F(Movement, AQueueKeepsWhatItsTargetDoesNotAdmitAndAServerFails) {
  const auto build = [&](Scheme& m, bool as_queue) {
    const auto second = m.server("second", Desk{&log});
    const auto first =
        as_queue ? m.queue("first", Desk{&log, second}) : m.server("first", Desk{&log, second});
    send(0, {"a", 5}, second);
    send(0, {"b", 1}, first);
    at(3, [=](Context&) { EXPECT_EQ(first.free_capacity(), 0); });
  };
  run([&](Scheme& m) { build(m, true); });
  EXPECT_THAT(log, ElementsAre("0 a>second", "0 b>first", "1 b<first", "5 a<second", "5 b>second",
                               "6 b<second"));
  EXPECT_EQ(metrics.at("job.completed"), 2);
  EXPECT_THAT(attempt([&](Scheme& m) { build(m, false); }),
              testing::AllOf(HasSubstr("at time 1, in 'first', job #2: 'second' does not admit it"),
                             HasSubstr("only a queue can keep")));
}

TEST_F(Movement, AForgottenLinkIsAnErrorAndNotAWayOut) {
  EXPECT_THAT(attempt([&](Scheme& m) { send(0, {"a"}, line(m, DeviceRef())); }),
              HasSubstr("in 'line', job #1: it is directed at a DeviceRef that was never set"));
}

struct Watched {
  Log* log;
  DeviceRef to;

  Next<Watched> start(Visit& /*v*/) const { return move_to(to); }

  void leaving(Visit& v, Job& job) const {
    note(*log, v,
         fmt::format("{} leaves {} after {:g}", job.name, v.transaction().device().name(),
                     v.now() - v.transaction().arrival()));
  }
};

TEST_F(Movement, TheLastActivityRunsAsATransactionReallyMovesOn) {
  run([&](Scheme& m) {
    const auto queue =
        m.queue("line", Watched{&log, m.server("desk", Desk{&log})}, {.capacity = 9});
    send(0, {"a", 4}, queue);
    send(1, {"b", 1}, queue);
    send(2, {"c", 1}, queue);
    at(3, [&](Context& c) { c.destroy(sent["c"]); });
  });
  EXPECT_THAT(log, ElementsAre("0 a leaves line after 0", "0 a>desk", "4 a<desk",
                               "4 b leaves line after 3", "4 b>desk", "5 b<desk"));
}

}  // namespace
}  // namespace scheme_tests
