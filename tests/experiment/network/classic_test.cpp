#include <cmath>

#include "schedule.hpp"

namespace qfarm::schedule {
namespace {

// a comes at 0 and needs 4, b at 1 and needs 3, c at 2 and needs 1.
std::string three_jobs(const std::string& keys) {
  return one("a", 0, "cpu", "abs_priority = 3") +
         one("b", 1, "cpu", "abs_priority = 2, rel_priority = 2") +
         one("c", 2, "cpu", "abs_priority = 2, rel_priority = 1") +
         "device.cpu = { service = { a = 4, b = 3, c = 1 }, to = 'done', " + keys + " }\n";
}

TEST(Disciplines, OrderThreeJobsAsWorkedByHand) {
  expect_responses(three_jobs("discipline = 'fifo'"), {{"a", 4}, {"b", 6}, {"c", 6}});
  expect_responses(three_jobs("discipline = 'lifo'"), {{"a", 4}, {"b", 7}, {"c", 3}});
  expect_responses(three_jobs("discipline = 'rp'"), {{"a", 4}, {"b", 7}, {"c", 3}});
  expect_responses(three_jobs("discipline = 'sjf'"), {{"a", 4}, {"b", 7}, {"c", 3}});
  expect_responses(three_jobs("discipline = 'ap'"), {{"a", 8}, {"b", 3}, {"c", 3}});
  expect_responses(three_jobs("discipline = 'srpt'"), {{"a", 5}, {"b", 7}, {"c", 1}});
  expect_responses(three_jobs("discipline = 'ps'"), {{"a", 8}, {"b", 7}, {"c", 3}});
  expect_responses(three_jobs("discipline = 'ps', channels = 2"),
                   {{"a", 4.5}, {"b", 3.5}, {"c", 1.5}});
  // a 0-2, b 2-4, a 4-6 (it queued before c came), c 6-7, b 7-8
  expect_responses(three_jobs("discipline = 'rr', quantum = 2"), {{"a", 6}, {"b", 7}, {"c", 5}});
}

TEST(Disciplines, AnInterruptedJobResumesRestartsOrDrawsAgain) {
  expect(three_jobs("discipline = 'ap'"),
         {{"cpu.waiting_time:a", 4}, {"cpu.utilization:a", 0.5}, {"cpu.max_queue_length", 2}});
  expect_responses(three_jobs("discipline = 'ap', preemption = 'restart'"), {{"a", 9}});
  expect_responses(one("a", 0, "cpu") + one("b", 1, "cpu", "abs_priority = 1") +
                       "device.cpu = { service = { sequence = [4, 2, 10] }, discipline = 'ap', "
                       "preemption = 'resample', to = 'done' }",
                   {{"a", 13}, {"b", 2}});
}

TEST(Disciplines, TheLatestOfTheLowestIsInterrupted) {
  expect_responses(one("a", 0, "cpu") + one("b", 1, "cpu") +
                       one("c", 2, "cpu", "abs_priority = 9") +
                       "device.cpu = { service = 5, channels = 2, discipline = 'ap', to = 'done' }",
                   {{"a", 5}, {"b", 8}, {"c", 5}});
}

TEST(Disciplines, OneThatEndsAtThisInstantIsNotInterrupted) {
  expect_responses(one("a", 0, "first", "abs_priority = 1") + one("b", 1, "cpu") + R"(
    device.first = { service = 3, to = 'cpu' }
    device.cpu = { service = 2, discipline = 'ap', preemption = 'restart', to = 'done' })",
                   {{"a", 5}, {"b", 2}});
}

TEST(Disciplines, RoundingCostsRoundRobinNoExtraTurn) {
  expect(one("a", 0, "cpu") +
             "device.cpu = { service = 1, discipline = 'rr', quantum = 0.1, overhead = 0.5, "
             "to = 'done' }",
         {{"done.response_time", 6}, {"cpu.utilization", 1}, {"cpu.max_queue_length", 0}});
}

TEST(Devices, TheFastPathGivesTheBitsOfTheGeneralOne) {
  const auto network = [](const char* keys) {
    return fmt::format(R"toml(
      source.a = {{ interval = 'exponential(mean = 1)', to = 'cpu' }}
      source.b = {{ interval = 'integer(0, 6)', to = 'cpu' }}
      device.cpu = {{ service = {{ a = 'exponential(mean = 1)', b = 1 }}, channels = 2, to = 'on'{} }}
      by_chance.on.to = {{ cpu = 0.2, done = 0.8 }}
      run = {{ warmup = 50, duration = 2000 }})toml",
                       keys);
  };
  const Measured general = run(network(", capacity = inf"));
  for (const auto& [metric, value] : run(network(""))) {
    EXPECT_THAT(general.at(metric), testing::AnyOf(value, testing::IsNan())) << metric;
    EXPECT_EQ(std::isnan(general.at(metric)), std::isnan(value)) << metric;
  }
}

TEST(Window, CutsTimeAveragesExactlyAndCountsVisitsWhole) {
  // Arrivals at 2, 4, 6, 8, 10; services 2-5, 5-8, 8-11; the window is 5 to 10.
  expect(R"(source.a = { interval = 2, to = 'cpu' }
            device.cpu = { service = 3, to = 'done' }
            run = { warmup = 5, duration = 5 })",
         {{"a.generated", 3},
          {"done.completed", 1},
          {"done.response_time", 4},
          {"cpu.waiting_time", 1},
          {"cpu.utilization", 1},
          {"cpu.queue_length", 0.8},
          {"cpu.population", 1.8},
          {"cpu.max_queue_length", 2},
          {"system.population", 1.8},
          {"system.time", 5},
          {"other.response_time", NAN}});
}

TEST(Window, EndsAtTheLastCompletionOrWhenNothingIsLeft) {
  const std::string network = R"(source.a = { interval = 2, limit = 5, to = 'cpu' }
                                 device.cpu = { service = 1, to = 'done' }
                              )";
  expect(network + "run = { warmup = 4, completions = 2 }", {{"system.time", 3}});
  expect(network + "run = { completions = 9 }", {{"system.time", 11}, {"done.completed", 5}});
  expect(network + "run = { duration = 50 }", {{"system.time", 50}, {"cpu.utilization", 0.1}});
}

TEST(Sources, AFirstTimeOfMinusZeroIsZero) {
  expect_responses(one("b", 1, "cpu") + R"(parameters.lead = 0
    source.a = { first = '-lead', interval = 1, limit = 1, to = 'cpu' }
    device.cpu = { service = 2, to = 'done' })",
                   {{"a", 2}, {"b", 3}});
}

TEST(Sources, AGroupStartsANewRequestForEachThatEnds) {
  expect(R"(source.g = { kind = 'group', size = 2, limit = 5, to = 'cpu' }
            device.cpu = { service = 1, to = 'g' })",
         {{"g.generated", 5}, {"g.completed", 5}, {"g.response_time", 1.8}, {"system.time", 5}});
}

const std::string memory_users = one("a", 0, "core") + one("b", 1, "core") + one("c", 2, "core") +
                                 R"(device.work = { service = 10, channels = inf, to = 'free' }
    release.free = { memory = 'core', to = 'done' }
    memory.core = { volume = 10, segment = { a = 6, b = 6, c = 3 }, to = 'work')";

TEST(Memory, OnlyTheHeadMayTakeUnlessFirstFit) {
  expect_responses(memory_users + "}", {{"a", 10}, {"b", 19}, {"c", 18}});
  expect_responses(memory_users + ", first_fit = true }", {{"b", 19}, {"c", 10}});
  expect_responses(memory_users + ", discipline = 'lifo' }", {{"b", 19}, {"c", 10}});
  expect(memory_users + "}", {{"core.utilization", 0.75}, {"core.waiting_time", 17.0 / 3}});
}

TEST(Memory, AHeadThatGivesUpLetsTheNextIn) {
  expect(memory_users + ", patience = 4, on_timeout = 'other' }",
         {{"other.response_time:b", 4},
          {"done.response_time:c", 13},
          {"core.timeout_probability", 1.0 / 3}});
  expect(memory_users + ", capacity = 1 }", {{"core.loss_probability:c", 1}});
}

TEST(Memory, FirstFitTakesTheEarliestThatFitsFromALongQueue) {
  // Once `a` frees the volume at 50, 7 + 2 + 1 are taken, then 6 + 4, then 5 + 3.
  expect(one("a", 0, "core") + R"(
    source.b = { interval = 1, limit = 7, to = 'core' }
    memory.core = { volume = 10, first_fit = true, to = 'work', segment = { a = 10, b = { sequence = [7, 6, 5, 2, 4, 3, 1] } } }
    device.work = { service = 50, channels = inf, to = 'free' }
    release.free = { memory = 'core', to = 'done' })",
         {{"core.waiting_time:b", (3 * 50 + 2 * 100 + 2 * 150 - 28) / 7.0}});
}

TEST(Memory, RoundingNeitherTurnsAwayAnExactFitNorAddsUp) {
  expect(R"toml(source.g = { kind = 'group', size = 3, to = 'core' }
            memory.core = { volume = 0.3, segment = 0.1, to = 'work' }
            device.work = { service = 'exponential(mean = 1)', channels = inf, to = 'free' }
            release.free = { memory = 'core', to = 'g' }
            run.duration = 10_000)toml",
         {{"core.waiting_time", 0}, {"core.utilization", 1}});
}

TEST(Memory, MisuseIsAModelError) {
  const std::string core = "memory.core = { volume = 1, segment = 1, to = 'done' }\n";
  EXPECT_THAT(model_error(one("a", 3, "core") + core),
              AllOf(HasSubstr("time 3"), HasSubstr("a #1"), HasSubstr("'core'")));
  EXPECT_THAT(
      model_error(one("a", 0, "free") + core + "release.free = { memory = 'core', to = 'done' }"),
      HasSubstr("holds no segment"));
  EXPECT_THAT(
      model_error(one("a", 0, "core") + "memory.core = { volume = 1, segment = 2, to = 'done' }"),
      HasSubstr("larger than the volume"));
}

const std::string nested_forks = one("a", 0, "outer") + R"(
    fork.outer.to = ['x', 'inner']
    fork.inner.to = ['y', 'z']
    device.x = { service = 2, to = 'all' }
    device.y = { service = 3, to = 'all' }
    device.z = { service = 7, to = 'all' }
    )";

TEST(Join, GathersAllCopiesOfANamedForkOrTheFirstFew) {
  expect(nested_forks + "join.all = { fork = 'outer', to = 'done' }",
         {{"done.response_time", 7}, {"all.queue_length", 9.0 / 7}, {"system.population", 1}});
  expect(nested_forks + "join.all = { fork = 'outer', copies = 2, to = 'done' }",
         {{"done.response_time", 3}, {"done.completed", 1}, {"system.time", 7}});
}

TEST(Join, DiscardsTheOthersWhenACopyIsLost) {
  expect(one("a", 0, "core") + R"(
    memory.core = { volume = 1, segment = 1, to = 'both' }
    fork.both.to = ['x', 'shut']
    device.x = { service = 4, to = 'all' }
    device.shut = { service = 1, capacity = 0, to = 'all' }
    join.all.to = 'done'
    run.duration = 10)",
         {{"done.completed", 0}, {"core.utilization", 0.4}, {"system.population", 0.4}});
}

TEST(Join, MisuseIsAModelError) {
  EXPECT_THAT(model_error(one("a", 0, "all") + "join.all.to = 'done'"), HasSubstr("no copy"));
  EXPECT_THAT(model_error(nested_forks + "join.all = { fork = 'outer', copies = 4, to = 'done' }"),
              HasSubstr("made only 3"));
  EXPECT_THAT(
      model_error(nested_forks + one("b", 9, "done") + "join.all = { types = ['b'], to = 'done' }"),
      HasSubstr("'types'"));
}

TEST(IfFree, CountsAnInterruptionAsFree) {
  expect(
      one("a", 0, "ask") + one("b", 1, "ask") + one("c", 2, "ask", "abs_priority = 1") + R"(
    if_free.ask = { to = 'cpu', else = 'other' }
    device.cpu = { service = 5, discipline = 'ap', to = 'done' })",
      {{"other.completed:b", 1}, {"done.response_time:a", 10}, {"ask.else_probability", 1.0 / 3}});
}

TEST(IfFree, OneThatIsTurnedAwayDrawsNoService) {
  expect_responses(
      one("a", 0, "ask") + one("b", 1, "ask") + one("c", 3, "ask", "abs_priority = 1") + R"(
    if_free.ask = { to = 'cpu', else = 'other' }
    device.cpu = { service = { sequence = [4, 2, 7] }, discipline = 'ap', to = 'done' })",
      {{"a", 6}, {"c", 2}});
}

TEST(IfFree, TheSegmentTestedIsTheOneTaken) {
  expect(R"(source.a = { interval = 1, limit = 3, to = 'ask' }
    if_free.ask = { to = 'core', else = 'other' }
    memory.core = { volume = 10, segment = { sequence = [6, 5, 4] }, to = 'work' }
    device.work = { service = 100, channels = inf, to = 'done' }
    run = { warmup = 3, duration = 1 })",
         {{"core.utilization", 1}});
}

TEST(Modify, ChangesTheTypeAndKeepsTheBirthTime) {
  expect(one("a", 1, "x") + R"(
    device.x = { service = 2, to = 'rename' }
    modify.rename = { type = 'b', to = 'sort' }
    by_type.sort.to = { b = 'y', a = 'other' }
    device.y = { service = { b = 3 }, to = 'done' })",
         {{"done.response_time", 5}});
}

TEST(Streams, AnotherElementLeavesTheOthersNumbersAlone) {
  const std::string network = R"toml(
    source.a = { interval = 'exponential(mean = 1)', limit = 50, to = 'cpu' }
    device.cpu = { service = 'exponential(mean = 1)', to = 'done' }
    )toml";
  EXPECT_EQ(run(network).at("done.response_time"),
            run(network + "source.A = { interval = 'uniform(0, 1)', limit = 9, to = 'other' }")
                .at("done.response_time"));
}

TEST(Limits, ARunawayNamesTheElementAtFault) {
  EXPECT_THAT(model_error(R"(source.a = { interval = 1, to = 'slow' }
                             device.slow = { service = 1e9, to = 'done' }
                             run = { duration = 1000, max_requests = 100 })"),
              AllOf(HasSubstr("'slow'"), HasSubstr("max_requests")));
  EXPECT_THAT(model_error(one("a", 0, "spin") + R"(device.spin = { service = 0, to = 'spin' }
                             run = { duration = 1, max_steps_per_instant = 50_000 })"),
              AllOf(HasSubstr("'spin'"), HasSubstr("max_steps_per_instant")));
}

}  // namespace
}  // namespace qfarm::schedule
