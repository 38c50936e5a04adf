// Generators, in schedules worked by hand.

#include "kernel/scheme/bench.hpp"

namespace scheme_tests {
namespace {

using Generators = Bench;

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

}  // namespace
}  // namespace scheme_tests
