// Adding elements, and what their handles tell, in schedules worked by hand.

#include "kernel/scheme/bench.hpp"

namespace scheme_tests {
namespace {

using Elements = Bench;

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

}  // namespace
}  // namespace scheme_tests
