// Who gets into a device, and when, in schedules worked by hand.

#include "kernel/scheme/bench.hpp"

namespace scheme_tests {
namespace {

using Timeouts = Bench;
using Admission = Bench;
using Disciplines = Bench;
using Cascades = Bench;
using Representatives = Bench;

/// Waits 2 for `to`. A job named "patient" then gets 10 more, and others go to `other`.
struct Impatient {
  Log* log;
  DeviceRef to;
  DeviceRef other;

  Next<Impatient> start(Visit& /*v*/) const { return move_to(to).within<&Impatient::give_up>(2); }

  Next<Impatient> give_up(Visit& v, Job& job) const {
    note(*log, v, job.name + " times out");
    if (job.name == "patient") return finish().within<&Impatient::give_up>(10);
    return move_to(other);
  }
};

TEST_F(Timeouts, ATransactionMovesInTimeOrIsRedirected) {
  run([&](Scheme& m) {
    const auto queue = m.queue(
        "line", Impatient{&log, m.server("desk", Desk{&log}), m.server("spare", Desk{&log})},
        {.capacity = 9});
    send(0, {"a", 4}, queue);
    send(1, {"b", 1}, queue);
    send(3.5, {"c", 4}, queue);
    at(2, [&](Context&) {
      EXPECT_EQ(sent["b"].state(), State::waiting_time);
      EXPECT_EQ(sent["b"].remaining(), 1);
    });
  });
  EXPECT_THAT(log, ElementsAre("0 a>desk", "3 b times out", "3 b>spare", "4 a<desk", "4 c>desk",
                               "4 b<spare", "8 c<desk"));
  EXPECT_DOUBLE_EQ(metrics.at("line.timeout_probability"), 1.0 / 3);
  EXPECT_DOUBLE_EQ(metrics.at("line.waiting_time"), 2.5 / 3);
}

TEST_F(Timeouts, ANewLimitKeepsThePlaceInTheQueue) {
  run([&](Scheme& m) {
    const auto queue =
        m.queue("line", Impatient{&log, m.server("desk", Desk{&log}), outside}, {.capacity = 9});
    send(0, {"a", 4}, queue);
    send(1, {"patient", 0.25}, queue);
    send(2.5, {"c", 1}, queue);
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>desk", "4 patient>desk", "4.25 c>desk"));
  EXPECT_EQ(metrics.at("line.timeout_probability"), 0);
}

TEST_F(Admission, ByDefaultOneFitsAndVolumesAddUp) {
  run([&](Scheme& m) {
    const auto plain = m.server("plain", Desk{&log});
    EXPECT_EQ(plain.capacity(), 1);
    EXPECT_EQ(plain.priority(), 0);
    at(0, [&](Context& c) {
      const auto job = c.create(jobs);
      EXPECT_EQ(job.volume(), 1);
      EXPECT_EQ(job.priority(), 0);
    });
    const DeviceRef queue = line(m, m.server("desk", Desk{&log}, {.capacity = 5}));
    send(0, {"a", 2}, queue, 3);
    send(0, {"b", 4}, queue, 2);
    send(0, {"c", 2}, queue, 1);
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>desk", "0 b>desk", "2 c>desk"));
  EXPECT_DOUBLE_EQ(metrics.at("desk.utilization"), (3 * 2 + 2 * 4 + 2) / 20.0);
}

TEST_F(Admission, VolumesAndPrioritiesAreAtLeastZero) {
  EXPECT_THAT(attempt([&](Scheme& m) { send(0, {"a"}, line(m, outside), -1); }),
              HasSubstr("a volume must be at least 0, not -1"));
  EXPECT_THAT(attempt([&](Scheme& m) { send(0, {"a"}, line(m, outside), 1, 70'000); }),
              HasSubstr("a priority must be at most 65535"));
}

TEST_F(Admission, PriorityIsAGateAndNotAnOrder) {
  run([&](Scheme& m) {
    const auto queue = m.queue("line", Forward{m.server("desk", Desk{&log}, {.priority = 2})},
                               {.capacity = 9, .priority = 9});
    send(0, {"a"}, queue);
    send(0, {"shut_out"}, queue, 1, 3);
    send(0, {"b"}, queue, 1, 1);
    send(0, {"c"}, queue, 1, 2);
    send(0, {"d"}, queue, 1, 0);
    send(0.5, {"control", 0}, queue, 0, 0);
  });
  EXPECT_THAT(starts(),
              ElementsAre("0 a>desk", "0.5 control>desk", "1 b>desk", "2 c>desk", "3 d>desk"));
}

TEST_F(Admission, AChangeThatWouldOverfillIsIgnoredAndSaysSo) {
  run([&](Scheme& m) {
    const auto desk = m.server("desk", Desk{&log}, {.capacity = 4, .priority = 1});
    send(0, {"a", 4}, desk, 2, 1);
    at(1, [=, this](Context& c) {
      EXPECT_FALSE(c.set_capacity(desk, 1));
      EXPECT_FALSE(c.set_volume(sent["a"], 5));
      EXPECT_EQ(desk.capacity(), 4);
      EXPECT_EQ(sent["a"].volume(), 2);
      EXPECT_TRUE(c.set_volume(sent["a"], 3));
    });
    at(2, [=](Context& c) {
      EXPECT_TRUE(c.set_capacity(desk, 3));
      c.set_priority(desk, 0);
    });
  });
  EXPECT_THAT(log, ElementsAre("0 a>desk", "4 a<desk"));
  EXPECT_DOUBLE_EQ(metrics.at("desk.utilization"), (2 + 3 * 3) / (4 * 2 + 3 * 2.0));
}

TEST_F(Admission, WhateverMayLetOneInIsTriedAtOnce) {
  using Change = std::function<void(Context&, DeviceRef desk, DeviceRef spare)>;
  const auto start_of_b = [&](int volume, int priority, const Change& change) {
    run([&](Scheme& m) {
      const auto desk = m.server("desk", Desk{&log}, {.capacity = 3});
      const auto spare = m.server("spare", Desk{&log}, {.capacity = 3});
      const auto queue = m.queue("line", Forward{desk}, {.capacity = 9, .priority = 9});
      send(0, {"a", 10}, queue, 2);
      send(1, {"b"}, queue, volume, priority);
      at(2, [=, this](Context& c) {
        change(c, desk, spare);
        EXPECT_EQ(sent["b"].state(), State::serving);
      });
    });
    return starts().back();
  };
  EXPECT_EQ(start_of_b(2, 0, [](Context& c, auto desk, auto) { (void)c.set_capacity(desk, 4); }),
            "2 b>desk");
  EXPECT_EQ(start_of_b(1, 1, [](Context& c, auto desk, auto) { c.set_priority(desk, 1); }),
            "2 b>desk");
  EXPECT_EQ(start_of_b(2, 0, [&](Context& c, auto, auto) { (void)c.set_volume(sent["a"], 1); }),
            "2 b>desk");
  EXPECT_EQ(start_of_b(2, 0, [&](Context& c, auto, auto) { (void)c.set_volume(sent["b"], 1); }),
            "2 b>desk");
  EXPECT_EQ(start_of_b(1, 1, [&](Context& c, auto, auto) { c.set_priority(sent["b"], 0); }),
            "2 b>desk");
  EXPECT_EQ(start_of_b(2, 0, [&](Context& c, auto, auto to) { c.set_direction(sent["b"], to); }),
            "2 b>spare");
}

TEST_F(Admission, OneThatWaitsToEnterItsOwnQueueAgainNeedsNoSecondPlace) {
  run([&](Scheme& m) {
    const auto queue = m.queue("line", Scripted{[&](Visit& v) -> Next<Scripted> {
                                 note(log, v, "in");
                                 if (v.now() > 0) return leave();
                                 v.set_priority(v.device(), 0);
                                 return finish();
                               }},
                               {.priority = 1});
    send(0, {"a"}, queue, 1, 1);
    at(3, [=](Context& c) { c.set_priority(queue, 1); });
  });
  EXPECT_THAT(log, ElementsAre("0 in", "3 in"));
}

struct LongestName : ChoosingDiscipline {
  std::size_t choose(std::span<const Candidate> candidates) override {
    const auto length = [](const Candidate& each) { return each.attributes<Job>().name.size(); };
    return std::ranges::max_element(candidates, {}, length) - candidates.begin();
  }
};

TEST_F(Disciplines, ChooseAmongTheCandidatesOfAllQueues) {
  const auto order_under = [&](const DisciplineMaker& discipline) {
    run([&](Scheme& m) {
      const auto desk = m.server("desk", Desk{&log}, {.discipline = discipline});
      const DeviceRef left = line(m, desk, "left");
      const DeviceRef right = line(m, desk, "right");
      send(0, {"a", 9}, left);
      send(1, {"b", 2}, right);
      send(2, {"ccc", 3}, left);
      send(3, {"dd", 1}, right);
    });
    std::string names;
    for (const std::string& entry : starts()) names += entry[entry.find(' ') + 1];
    return names;
  };
  EXPECT_EQ(order_under(nullptr), "abcd");
  EXPECT_EQ(order_under(disciplines::fifo), "abcd");
  EXPECT_EQ(order_under(disciplines::lifo), "adcb");
  EXPECT_EQ(order_under(disciplines::by(&Job::work)), "adbc");
  EXPECT_EQ(order_under([] { return std::make_unique<LongestName>(); }), "acdb");

  std::map<std::string, int> seen;
  for (order.seed.replication = 0; order.seed.replication < 300; ++order.seed.replication) {
    ++seen[order_under(disciplines::random)];
  }
  EXPECT_EQ(seen.size(), 6U);
  for (const auto& [names, times] : seen) EXPECT_NEAR(times, 50, 4 * 6.5) << names;
}

TEST_F(Disciplines, PassOverThoseThatDoNotFitUnlessStrict) {
  const auto starts_when = [&](bool strict) {
    run([&](Scheme& m) {
      const DeviceRef queue =
          line(m, m.server("desk", Desk{&log}, {.capacity = 4, .strict = strict}));
      send(0, {"a", 2}, queue, 2);
      send(0, {"b", 6}, queue, 2);
      send(1, {"big"}, queue, 4);
      send(1, {"c"}, queue, 1);
      send(1, {"d"}, queue, 1);
      send(4, {"e"}, queue, 1);
    });
    return starts();
  };
  EXPECT_THAT(starts_when(false), ElementsAre("0 a>desk", "0 b>desk", "2 c>desk", "2 d>desk",
                                              "4 e>desk", "6 big>desk"));
  EXPECT_THAT(starts_when(true), ElementsAre("0 a>desk", "0 b>desk", "6 big>desk", "7 c>desk",
                                             "7 d>desk", "7 e>desk"));
}

TEST_F(Disciplines, AStrictQueueMovesOnceItsHeadIsGone) {
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, m.server("desk", Desk{&log}, {.capacity = 2, .strict = true}));
    send(0, {"too_big"}, queue, 3);
    send(0, {"a"}, queue);
    at(5, [&](Context& c) { c.destroy(sent["too_big"]); });
  });
  EXPECT_THAT(starts(), ElementsAre("5 a>desk"));
}

/// First come, first served, counting the candidates that it is made to look at.
class Inspected final : public qfarm::Discipline {
 public:
  explicit Inspected(std::size_t& looks) : looks_(looks) {}

  void add(qfarm::Transaction& newcomer) override { waiting_.push_back(newcomer); }
  void remove(qfarm::Transaction& waiting) override { waiting_.remove(waiting); }

  qfarm::Transaction& first() override {
    ++looks_;
    return *waiting_.front();
  }

  qfarm::Transaction* first_where(const Test& test) override {
    return waiting_.find([&](const qfarm::Transaction& each) {
      ++looks_;
      return test(each);
    });
  }

 private:
  std::size_t& looks_;
  qfarm::TransactionList waiting_;
};

TEST_F(Disciplines, AChoiceAmongEqualsLooksAtOneCandidate) {
  std::size_t looks = 0;
  job_options.volume = 2;
  run([&](Scheme& m) {
    const auto desk =
        m.server("desk", Desk{&log},
                 {.capacity = 3, .discipline = [&] { return std::make_unique<Inspected>(looks); }});
    at(0, [this, queue = line(m, desk)](Context& c) {
      for (int i = 0; i < 1000; ++i) c.send(c.create(jobs), queue);
    });
  });
  EXPECT_EQ(metrics.at("job.completed"), 1000);
  EXPECT_EQ(looks, 999U);
}

TEST_F(Disciplines, ThoseThatInterruptAreRefused) {
  EXPECT_THAT(refusal([&](Scheme& m) {
                m.server("desk", Desk{}, {.discipline = disciplines::absolute_priority});
              }),
              HasSubstr("only the devices of a network"));
}

TEST_F(Disciplines, ThoseThatRankByWhatOnlyANetworkHasAreRefused) {
  registry = qfarm::standard_registry();
  const auto naming = [&](const char* discipline) {
    return refusal([&](Scheme& m) {
      m.server("desk", Desk{}, {.discipline = m.discipline("order", discipline)});
    });
  };
  EXPECT_THAT(naming("sjf"), HasSubstr("'order' ranks by drawn service times"));
  EXPECT_THAT(naming("rp"), HasSubstr("'order' ranks by relative priorities"));
  EXPECT_EQ(naming("lifo"), "it was built");
}

TEST_F(Cascades, TheOneThatLeftStartsBeforeTheOneThatTakesItsPlace) {
  run([&](Scheme& m) {
    const auto third = m.server("third", Desk{&log});
    const auto second = m.queue("second", Desk{&log, third});
    const auto first = m.queue("first", Desk{&log, second});
    send(0, {"a", 9}, third);
    send(0, {"b", 2}, second);
    send(0, {"c", 1}, first);
    send(0, {"d", 1}, line(m, first));
  });
  EXPECT_THAT(starts(),
              ElementsAre("0 a>third", "0 b>second", "0 c>first", "9 b>third", "9 c>second",
                          "9 d>first", "11 c>third", "11 d>second", "12 d>third"));
}

TEST_F(Cascades, RunBackThroughAHundredThousandFullQueuesInOneInstant) {
  constexpr int length = 100'000;
  std::vector<DeviceOf<Forward>> chain;
  std::vector<TransactionRef> held;
  order.length.duration = 1.5;
  run([&](Scheme& m) {
    const auto desk = m.server("desk", Desk{&log});
    chain = m.queues("queue", length, Forward{desk});
    for (int i = 1; i < length; ++i) chain[i]->to = chain[i - 1];
    send(0, {"a"}, desk);
    at(0, [&](Context& c) {
      for (const auto& queue : chain) c.send(held.emplace_back(c.create(jobs, {"b"})), queue);
    });
    at(1.25, [&](Context&) {
      int moved_up = 0;
      for (int i = 1; i < length; ++i) {
        moved_up += held[i].device() == chain[i - 1] && held[i].arrival() == 1 ? 1 : 0;
      }
      EXPECT_EQ(moved_up, length - 1);
      EXPECT_EQ(chain.back().population(), 0);
    });
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>desk", "1 b>desk"));
  EXPECT_EQ(events, 4U);
}

TEST_F(Cascades, ALoopThatTakesNoTimeIsNamed) {
  order.length.max_steps_per_instant = 1000;
  EXPECT_THAT(attempt([&](Scheme& m) {
                const auto ping = m.server("ping", Forward{});
                ping->to = m.server("pong", Forward{ping});
                send(1, {"a"}, ping);
              }),
              testing::AllOf(HasSubstr("the clock stands still"), HasSubstr("'ping', 'pong'")));
}

TEST_F(Representatives, WhicheverCanAdmitFirstTakesTheTransaction) {
  run([&](Scheme& m) {
    const DeviceRef queue = line(m, m.represent(m.servers("desk", 3, Desk{&log})));
    send(0, {"a", 9}, queue);
    send(0, {"b", 5}, queue);
    send(0, {"c", 2}, queue);
    send(1, {"d", 4}, queue);
    send(1, {"e", 1}, queue);
    send(7, {"f", 1}, queue);
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>desk[0]", "0 b>desk[1]", "0 c>desk[2]", "2 d>desk[2]",
                                    "5 e>desk[1]", "7 f>desk[1]"));
  EXPECT_DOUBLE_EQ(metrics.at("desk.utilization"), 22 / 27.0);
}

TEST_F(Representatives, MembersKeepTheirOwnCapacityAndCandidates) {
  run([&](Scheme& m) {
    const auto small = m.server("small", Desk{&log});
    const auto large = m.server("large", Desk{&log}, {.capacity = 2});
    const DeviceRef shared = line(m, m.represent({small, large}));
    send(0, {"a", 2}, shared, 2);
    send(0, {"b", 1}, shared, 2);
    send(1, {"own", 1}, line(m, large, "private"), 2);
    send(1, {"c", 9}, shared, 1);
  });
  EXPECT_THAT(starts(), ElementsAre("0 a>large", "1 c>small", "2 own>large", "3 b>large"));
}

}  // namespace
}  // namespace scheme_tests
