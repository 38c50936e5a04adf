// Elements, activities, time and movement, in schedules worked by hand.

#include <cmath>

#include "kernel/scheme/bench.hpp"

namespace scheme_tests {
namespace {

using Elements = Bench;
using Activities = Bench;
using Generators = Bench;
using Movement = Bench;

TEST_F(Elements, CannotBeAddedDuringTheRun) {
  EXPECT_THAT(attempt([&](Scheme& m) { at(2, [&](Context&) { m.server("late", Desk{&log}); }); }),
              testing::AllOf(HasSubstr("at time 2, in 'script1'"), HasSubstr("before the run")));
}

struct Counting {
  int served = 0;

  Next<Counting> start(Visit& /*v*/, Job& job) {
    job.work += 10 * ++served;
    return suspend<&Counting::start>();
  }
};

TEST_F(Elements, VersionsAndCopiesKeepTheirOwnAttributes) {
  run([&](Scheme& m) {
    const auto desks = m.servers("desk", 2, Counting{}, {.capacity = 9});
    send(0, {"a", 1}, desks[0]);
    send(1, {"b", 2}, desks[0]);
    send(2, {"c", 3}, desks[1]);
    at(3, [&, desks](Context& c) {
      note(log, c,
           fmt::format("{} {} {:g} {:g} {:g}", desks[0]->served, desks[1]->served, sent["a"]->work,
                       sent["b"]->work, sent["c"]->work));
    });
  });
  EXPECT_THAT(log, ElementsAre("3 2 1 11 22 13"));
}

TEST_F(Elements, AHandleTellsAllAboutItsTransaction) {
  run([&](Scheme& m) {
    const auto desk = m.server("desk", Desk{&log}, {.capacity = 3, .priority = 5});
    const DeviceRef queue = line(m, desk);
    send(1, {"a", 3}, queue, 3);
    send(2, {"b", 5}, queue, 2);
    at(3, [=, this](Context& c) {
      c.set_priority(sent["b"], 4);
      EXPECT_EQ(sent["b"].state(), State::waiting_start);
      EXPECT_EQ(sent["b"].device(), queue);
      EXPECT_EQ(sent["b"].direction(), desk);
      EXPECT_EQ(desk.candidates(), 1);
    });
    at(6, [=, this](Context&) {
      const TransactionRef b = sent["b"];
      EXPECT_FALSE(sent["a"].exists());
      EXPECT_TRUE(b.is(jobs));
      EXPECT_EQ(b.type(), "job");
      EXPECT_EQ(b.birth(), 2);
      EXPECT_EQ(b.device(), desk);
      EXPECT_EQ(b.arrival(), 4);
      EXPECT_EQ(b.volume(), 2);
      EXPECT_EQ(b.priority(), 4);
      EXPECT_EQ(b.state(), State::serving);
      EXPECT_EQ(b.remaining(), 3);
    });
  });
  EXPECT_EQ(metrics.at("system.time"), 9);
}

TEST_F(Elements, TheHandleOfADestroyedTransactionFailsEvenOnceItsRecordIsUsedAgain) {
  EXPECT_THAT(attempt([&](Scheme& m) {
                const auto desk = m.server("desk", Desk{&log});
                send(0, {"a", 1}, desk);
                send(2, {"b", 5}, desk);
                at(3, [&](Context&) { sent["a"]->work = 0; });
              }),
              HasSubstr("at time 3, in 'script3': it uses the handle of transaction #1, which has "
                        "been destroyed"));
}

TEST_F(Elements, AskingForAttributesOfAnotherComponentFails) {
  EXPECT_THAT(attempt([&](Scheme& m) {
                const auto desk = m.server("desk", Desk{&log});
                at(0, [desk, pings = m.transactions("ping")](Context& c) {
                  c.send(c.create(pings), desk);
                });
              }),
              HasSubstr("in 'desk', ping #1: it has no attributes of type Job"));
}

TEST_F(Elements, BadNamesAndSizesAreRefusedBeforeTheRun) {
  EXPECT_THAT(refusal([&](Scheme& m) { m.server("a.b", Desk{}); }), HasSubstr("cannot be a name"));
  EXPECT_THAT(refusal([&](Scheme& m) { m.server("job", Desk{}); }), HasSubstr("used twice"));
  EXPECT_THAT(refusal([&](Scheme& m) { line(m, line(m, outside)); }), HasSubstr("used twice"));
  EXPECT_THAT(refusal([&](Scheme& m) { m.tally(m.server("a", Desk{}), "throughput"); }),
              HasSubstr("two metrics named 'a.throughput'"));
  EXPECT_THAT(refusal([&](Scheme& m) { m.server("a", Desk{}, {.capacity = -1}); }),
              HasSubstr("at least 0"));
  EXPECT_THAT(refusal([&](Scheme& m) { m.servers("a", 1LL << 40, Desk{}); }),
              HasSubstr("more than 1000000 elements"));
}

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

struct Metronome {
  Log* log;

  NextTick<Metronome> start(Context& c) const {
    note(*log, c, "tick");
    return after<&Metronome::tock>(2);
  }

  NextTick<Metronome> tock(Context& c) const {
    note(*log, c, "tock");
    return after<&Metronome::start>(2);
  }
};

TEST_F(Generators, StartPassiveAndGoOnAtTheSavedActivity) {
  order.length.duration = 23;
  run([&](Scheme& m) {
    const GeneratorRef clock = m.generator("clock", Metronome{&log});
    at(1, [=](Context& c) {
      EXPECT_FALSE(clock.active());
      c.activate_at(clock, 3);
    });
    at(8, [=](Context& c) { c.passivate(clock); });
    at(20, [=](Context& c) { c.activate(clock); });
  });
  EXPECT_THAT(log, ElementsAre("3 tick", "5 tock", "7 tick", "20 tock", "22 tick"));
}

struct Sleeper {
  Log* log;

  NextTick<Sleeper> start(Context& /*c*/) const { return suspend<&Sleeper::wake>(); }

  NextTick<Sleeper> wake(Context& c) const {
    note(*log, c, "awake");
    return after<&Sleeper::start>(1);
  }
};

TEST_F(Generators, PassivateThemselvesBySuspending) {
  run([&](Scheme& m) {
    const GeneratorRef sleeper = m.generator("sleeper", Sleeper{&log});
    m.activate(sleeper);
    for (const double time : {2, 7}) at(time, [=](Context& c) { c.activate(sleeper); });
  });
  EXPECT_THAT(log, ElementsAre("2 awake", "7 awake"));
}

TEST_F(Generators, HaveAtMostOneEvent) {
  order.length.duration = 10;
  run([&](Scheme& m) {
    const GeneratorRef clock = m.generator("clock", Metronome{&log});
    m.activate(clock, 5);
    at(1, [=](Context& c) { c.activate_at(clock, 9); });
  });
  EXPECT_THAT(log, ElementsAre("9 tick"));
}

TEST_F(Generators, CannotBeActivatedInThePast) {
  EXPECT_THAT(attempt([&](Scheme& m) {
                const GeneratorRef clock = m.generator("clock", Metronome{&log});
                at(2, [=](Context& c) { c.activate_at(clock, 1); });
              }),
              HasSubstr("cannot be put at time 1"));
}

TEST_F(Generators, HaveStreamsThatNoOtherDrawDisturbs) {
  const Law law = laws::exponential(1);
  std::vector<double> alone;
  std::vector<double> among_others;
  std::vector<double> others;
  run([&](Scheme&) { at(0, [&](Context& c) { alone = {c.draw(law), c.draw(law)}; }); });
  run([&](Scheme&) {
    at(1, [&](Context& c) {
      among_others.push_back(c.draw(law));
      others.insert(others.end(),
                    {c.draw(law, "size"), c.draw(laws::exponential(1)), c.random().exponential()});
      among_others.push_back(c.draw(law));
    });
    at(0, [&](Context& c) { others.push_back(c.draw(law)); });
  });
  EXPECT_EQ(alone, among_others);
  others.insert(others.end(), alone.begin(), alone.end());
  EXPECT_EQ(std::set(others.begin(), others.end()).size(), 6U);
}

TEST_F(Generators, DrawEachSequenceInItsOwnOrder) {
  const std::vector<Law> sequences{laws::sequence({1, 2}), laws::sequence({3, 4}),
                                   laws::sequence({5, 6})};
  std::vector<double> drawn;
  run([&](Scheme&) {
    at(0, [&](Context& c) {
      for (std::size_t i = 0; i < 6; ++i) drawn.push_back(c.draw(sequences[i % 3]));
    });
  });
  EXPECT_THAT(drawn, ElementsAre(1, 3, 5, 2, 4, 6));
}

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
