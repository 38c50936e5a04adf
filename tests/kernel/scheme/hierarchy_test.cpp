// Nodes, signals and measures, in schedules worked by hand.

#include <cmath>

#include "kernel/scheme/bench.hpp"

namespace scheme_tests {
namespace {

class Nodes : public Bench {
 protected:
  Nodes() { job_options.levels = 2; }

  /// site, with room for `capacity`, holds line and desk.
  DeviceOf<Site> add_site(Scheme& m, std::int64_t capacity) {
    const auto site = m.node("site", Site{&log}, {.capacity = capacity});
    desk = m.inside(site).server("desk", Desk{&log, site}, {.capacity = 2});
    site->entry = line(m.inside(site), desk);
    return site;
  }

  DeviceOf<Desk> desk;
};

using Signals = Nodes;
using Measures = Bench;

TEST_F(Nodes, ATransactionHoldsItsVolumeOnEveryLevel) {
  run([&](Scheme& m) {
    const auto outer = m.node("outer", Site{&log}, {.capacity = 5});
    const auto site = add_site(m.inside(outer), 3);
    outer->entry = site;
    site->to = outer;
    send(0, {"a", 4}, outer, 2);
    at(1, [=, this](Context& c) {
      EXPECT_EQ(outer.free_capacity(), 3);
      EXPECT_EQ(site.free_capacity(), 1);
      EXPECT_EQ(desk.free_capacity(), 0);
      EXPECT_TRUE(c.set_capacity(desk, 9));
      EXPECT_FALSE(c.set_volume(sent["a"], 4));
      EXPECT_TRUE(c.set_volume(sent["a"], 3));
      EXPECT_EQ(outer.free_capacity(), 2);
    });
  });
  EXPECT_THAT(log, ElementsAre("0 a>outer", "0 a>outer.site", "0 a>outer.site.desk",
                               "4 a<outer.site.desk", "4 a^outer.site", "4 a^outer"));
  EXPECT_DOUBLE_EQ(metrics.at("outer.utilization"), (2 + 3 * 3) / 20.0);
}

TEST_F(Nodes, GoingDownToADeviceThatDoesNotAdmitFails) {
  EXPECT_THAT(attempt([&](Scheme& m) {
                const auto site = add_site(m, 9);
                site->entry = desk;
                send(1, {"a"}, site, 3);
              }),
              HasSubstr("at time 1, in 'site', job #1: 'site.desk' does not admit it"));
}

struct Timed {
  Log* log;
  DeviceRef entry = {};

  Next<Timed> start(Visit& /*v*/) const { return after<&Timed::down>(1); }
  Next<Timed> down(Visit& /*v*/) const { return go_down<&Timed::back>(entry); }

  Next<Timed> back(Visit& v) const {
    const TransactionRef job = v.transaction();
    note(*log, v, fmt::format("on {} since {:g}", job.device().name(), job.arrival()));
    return leave();
  }
};

TEST_F(Nodes, ComingUpRestoresDeviceAndArrivalAndResumesTheProcess) {
  run([&](Scheme& m) {
    const auto site = m.node("site", Timed{&log});
    site->entry = m.inside(site).server("desk", Desk{&log, site});
    send(2, {"a", 4}, site);
  });
  EXPECT_THAT(log, ElementsAre("3 a>site.desk", "7 a<site.desk", "7 on site since 2"));
  EXPECT_EQ(metrics.at("site.residence_time"), 5);
}

TEST_F(Nodes, OneBornInsideNeedsAdmissionAndStartsTheFirstActivity) {
  run([&](Scheme& m) {
    const auto site = add_site(m, 1);
    send(0, {"a", 4}, site);
    send(1, {"native"}, line(m.inside(site), site, "stairs"));
  });
  EXPECT_THAT(starts(),
              ElementsAre("0 a>site", "0 a>site.desk", "4 native>site", "4 native>site.desk"));
}

TEST_F(Nodes, LeavingTheModelFromInsideFreesTheNode) {
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, add_site(m, 1));
    desk->to = outside;
    send(0, {"a", 4}, queue);
    send(0, {"b", 1}, queue);
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>site", "0 a>site.desk", "4 b>site", "4 b>site.desk"));
  EXPECT_EQ(metrics.at("job.completed"), 2);
}

TEST_F(Nodes, ANodeCanBeAQueue) {
  run([&](Scheme& m) {
    const auto next = m.server("next", Desk{&log});
    const auto site = m.node("site", Site{&log, {}, next}, {.waits = true});
    site->entry = m.inside(site).server("desk", Desk{&log, site});
    send(0, {"a", 5}, next);
    send(0, {"b", 1}, site);
  });
  EXPECT_EQ(starts().back(), "5 b>next");
  EXPECT_EQ(metrics.at("site.waiting_time"), 4);
}

TEST_F(Nodes, ADirectionCannotCrossTheirWalls) {
  EXPECT_THAT(attempt([&](Scheme& m) {
                send(0, {"a"}, add_site(m, 1));
                desk->to = m.server("far", Desk{&log});
              }),
              HasSubstr("from 'site.desk' it cannot be directed at 'far'"));
  EXPECT_THAT(attempt([&](Scheme& m) {
                add_site(m, 1);
                send(0, {"a"}, line(m, desk));
              }),
              HasSubstr("from 'line' it cannot be directed at 'site.desk'"));
  EXPECT_THAT(attempt([&](Scheme& m) {
                const auto site = add_site(m, 1);
                site->to = desk;
                send(0, {"a"}, site);
              }),
              HasSubstr("return go_down() instead"));
  EXPECT_THAT(attempt([&](Scheme& m) {
                const auto site = add_site(m, 1);
                site->entry = m.server("far", Desk{&log});
                send(0, {"a"}, site);
              }),
              HasSubstr("only to a device just inside the node"));
}

TEST_F(Nodes, GoingDeeperThanDeclaredFails) {
  const auto build = [&](Scheme& m) {
    const auto outer = m.node("outer", Site{&log});
    outer->entry = add_site(m.inside(outer), 1);
    send(0, {"a"}, outer);
  };
  job_options = {};
  EXPECT_THAT(attempt(build), HasSubstr("in 'outer', job #1: going down to 'outer.site' takes it "
                                        "deeper than the 0 level(s)"));
  job_options.levels = 1;
  EXPECT_THAT(attempt(build), HasSubstr("in 'outer.site', job #1"));
  job_options.levels = 2;
  run(build);
}

TEST_F(Nodes, AbsoluteAndRelativeAddressesConvert) {
  run([&](Scheme& m) {
    const auto sites = m.nodes("site", 3, Site{&log});
    Component<DeviceOf<Desk>> disks;
    Component<DeviceOf<Desk>> cpus;
    for (const std::size_t i : {2, 0, 1}) {
      disks = m.inside(sites[i]).servers("disk", 4, Desk{&log}).front().component();
      cpus = m.inside(sites[i]).server("cpu", Desk{&log}).component();
    }
    EXPECT_EQ(disks.size(), 12U);
    EXPECT_EQ(disks[9].name(), "site[2].disk[1]");
    EXPECT_EQ(disks[9].number(), 1U);
    EXPECT_EQ(disks[9].node(), sites[2]);
    EXPECT_EQ(disks.in(sites[1], 3).absolute_number(), 7U);
    EXPECT_EQ(cpus.in(sites[1]), cpus[1]);
    EXPECT_EQ(sites[0].component().in(outside, 2), sites[2]);
    EXPECT_THROW(disks[12], qfarm::ModelError);
    EXPECT_THROW(disks.in(sites[0]), qfarm::ModelError);
    EXPECT_THROW(disks.in(sites[0], 4), qfarm::ModelError);
    EXPECT_THROW(disks.in(outside, 0), qfarm::ModelError);
  });
  EXPECT_TRUE(metrics.contains("site[2].disk.utilization"));
}

TEST_F(Nodes, AllVersionsMustHoldTheSameElements) {
  EXPECT_THAT(refusal([&](Scheme& m) {
                for (const auto& site : m.nodes("site", 2, Site{})) {
                  m.inside(site).servers("disk", 1 + static_cast<int>(site.number()), Desk{});
                }
              }),
              HasSubstr("'site[1].disk' differs"));
  EXPECT_THAT(
      refusal([&](Scheme& m) { m.inside(m.nodes("site", 2, Site{})[0]).server("a", Desk{}); }),
      HasSubstr("'site[1]' has no 'a'"));
  EXPECT_THAT(refusal([&](Scheme& m) { m.inside(m.server("desk", Desk{})); }),
              HasSubstr("is not a node"));
}

TEST_F(Signals, DelayStopsTheClockAndKeepsTheVolume) {
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, m.server("desk", Desk{&log}));
    send(0, {"a", 5}, queue);
    send(0, {"b", 5}, queue);
    at(2, [&](Context& c) { c.delay(sent["a"]); });
    at(10, [&](Context& c) {
      EXPECT_EQ(sent["a"].state(), State::delayed);
      EXPECT_EQ(sent["a"].remaining(), 3);
      c.release(sent["a"]);
    });
    at(14, [&](Context& c) {
      c.delay(sent["b"]);
      c.release_at(sent["b"], 15);
    });
  });
  EXPECT_THAT(log, ElementsAre("0 a>desk", "13 a<desk", "13 b>desk", "15 b<desk"));
}

TEST_F(Signals, AWaitingTransactionThatIsDelayedIsNoCandidateButKeepsItsPlace) {
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, m.server("desk", Desk{&log}));
    for (const char* name : {"a", "b", "c", "d", "e"}) send(0, {name, 2}, queue);
    at(1, [&](Context& c) {
      c.delay(sent["b"]);
      c.delay(sent["e"]);
    });
    at(3, [&](Context& c) { c.release(sent["b"]); });
    at(20, [&](Context& c) { c.release(sent["e"]); });
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>desk", "2 c>desk", "4 b>desk", "6 d>desk", "20 e>desk"));
}

struct Limited {
  Log* log;
  DeviceRef to;

  Next<Limited> start(Visit& /*v*/) const { return move_to(to).within<&Limited::late>(4); }

  Next<Limited> late(Visit& v) const {
    note(*log, v, "late");
    return destroy();
  }
};

TEST_F(Signals, DelayStopsATimeLimitToo) {
  run([&](Scheme& m) {
    send(0, {"a"}, m.queue("line", Limited{&log, m.server("desk", Desk{}, {.capacity = 0})}));
    at(1, [&](Context& c) { c.delay(sent["a"]); });
    at(10, [&](Context& c) { c.release(sent["a"]); });
  });
  EXPECT_THAT(log, ElementsAre("13 late"));
  EXPECT_EQ(metrics.at("job.completed"), 0);
}

TEST_F(Signals, DestroyFreesEveryLevelAndLetsOthersIn) {
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, add_site(m, 2));
    for (const char* name : {"a", "b", "c", "d"}) send(0, {name, 9}, queue, 2);
    at(1, [&](Context& c) { c.destroy(sent["b"]); });
    at(2, [&](Context& c) { c.destroy(sent["a"]); });
    at(3, [&](Context& c) { c.delay(sent["c"]); });
    at(4, [&](Context& c) { c.destroy(sent["c"]); });
  });
  EXPECT_THAT(log, ElementsAre("0 a>site", "0 a>site.desk", "2 c>site", "2 c>site.desk", "4 d>site",
                               "4 d>site.desk", "13 d<site.desk", "13 d^site"));
  EXPECT_EQ(metrics.at("job.completed"), 1);
}

TEST_F(Signals, DestroyLeavesNoEventBehind) {
  run([&](Scheme& m) {
    const auto queue =
        m.queue("line", Limited{&log, m.server("desk", Desk{&log})}, {.capacity = 9});
    for (const char* name : {"serving", "limited", "excluded"}) send(0, {name, 9}, queue);
    at(1, [&](Context& c) {
      c.exclude(sent["excluded"]);
      for (const char* name : {"excluded", "limited", "serving"}) c.destroy(sent[name]);
    });
  });
  EXPECT_THAT(log, ElementsAre("0 serving>desk"));
  EXPECT_EQ(metrics.at("system.time"), 1);
  EXPECT_EQ(metrics.at("system.population"), 3);
}

TEST_F(Signals, ExcludeKeepsTheTransactionToBeSentAgain) {
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, add_site(m, 1));
    send(0, {"a", 5}, queue);
    send(0, {"b", 1}, queue);
    at(2, [&](Context& c) { c.exclude(sent["a"]); });
    at(10, [=, this](Context& c) {
      EXPECT_EQ(sent["a"].state(), State::excluded);
      EXPECT_EQ(sent["a"].device(), outside);
      EXPECT_EQ(sent["a"].arrival(), 2);
      c.send(sent["a"], queue);
    });
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>site", "0 a>site.desk", "2 b>site", "2 b>site.desk",
                                    "10 a>site", "10 a>site.desk"));
  EXPECT_EQ(metrics.at("job.response_time"), (15 + 3) / 2.0);
}

TEST_F(Signals, ToItselfAreItsSynchronisation) {
  run([&](Scheme& m) {
    send(0, {"a"}, m.server("out", Scripted{[](Visit&) { return exclude(); }}));
    send(0, {"b"}, m.server("end", Scripted{[](Visit&) { return destroy(); }}));
    at(1, [&](Context&) {
      EXPECT_EQ(sent["a"].state(), State::excluded);
      EXPECT_FALSE(sent["b"].exists());
    });
  });
  EXPECT_THAT(attempt([&](Scheme& m) {
                send(0, {"a"}, m.server("desk", Scripted{[](Visit& v) {
                                          v.delay(v.transaction());
                                          return leave();
                                        }}));
              }),
              HasSubstr("A signal to itself is its synchronisation"));
}

TEST_F(Signals, ThatMakeNoSenseFail) {
  const auto error_of = [&](const std::function<void(Context&)>& signal) {
    return attempt([&](Scheme& m) {
      send(0, {"a", 5}, add_site(m, 1));
      at(1, signal);
    });
  };
  EXPECT_THAT(error_of([&](Context& c) { c.release(sent["a"]); }), HasSubstr("only a delayed"));
  EXPECT_THAT(error_of([&](Context& c) { c.send(sent["a"], desk); }),
              HasSubstr("exclude it first"));
  EXPECT_THAT(error_of([&](Context& c) { c.delay(c.create(jobs)); }), HasSubstr("on no device"));
}

TEST_F(Measures, CoverExactlyTheWindow) {
  order.length = {.warmup = 2, .duration = 8};
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, m.server("desk", Desk{&log}));
    send(0, {"a", 4}, queue);  // served from 0 to 4
    send(1, {"b", 2}, queue);  // 4 to 6
    send(3, {"c", 1}, queue);  // 6 to 7
    send(8, {"d", 9}, queue);  // 8 on
    send(9, {"e", 1}, queue);
  });
  EXPECT_EQ(metrics.at("desk.utilization"), 7 / 8.0);
  EXPECT_EQ(metrics.at("desk.throughput"), 3 / 8.0);
  EXPECT_EQ(metrics.at("desk.residence_time"), 7 / 3.0);
  EXPECT_EQ(metrics.at("line.utilization"), 0);
  EXPECT_EQ(metrics.at("line.queue_length"), (2 + 3 + 1) / 8.0);
  EXPECT_EQ(metrics.at("line.max_queue_length"), 2);
  EXPECT_EQ(metrics.at("line.waiting_time"), (3 + 3 + 0) / 3.0);
  EXPECT_EQ(metrics.at("job.generated"), 3);
  EXPECT_EQ(metrics.at("job.response_time"), (4 + 5 + 4) / 3.0);
  EXPECT_EQ(metrics.at("system.population"), 13 / 8.0);
}

TEST_F(Measures, AModelCanDeclareItsOwn) {
  order.length = {.warmup = 2, .duration = 8};
  run([&](Scheme& m) {
    const TallyRef size = m.tally(m.server("desk", Desk{}), "size");
    const TimeAverageRef stock = m.time_average("stock");
    const CounterRef sales = m.counter("sales");
    m.tally("unused");
    for (const double time : {1, 4, 8}) {
      at(time, [=](Context&) {
        size.add(time);
        stock.change(10);
        sales.add();
      });
    }
  });
  EXPECT_EQ(metrics.at("desk.size"), 6);
  EXPECT_EQ(metrics.at("stock"), (2 * 10 + 4 * 20 + 2 * 30) / 8.0);
  EXPECT_EQ(metrics.at("sales"), 2);
  EXPECT_TRUE(std::isnan(metrics.at("unused")));
}

TEST_F(Measures, CompletionsEndTheRun) {
  order.length.completions = 2;
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, m.server("desk", Desk{&log}));
    for (const char* name : {"a", "b", "c"}) send(0, {name, 3}, queue);
  });
  EXPECT_EQ(metrics.at("system.time"), 6);
}

}  // namespace
}  // namespace scheme_tests
