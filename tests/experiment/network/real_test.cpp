#include "schedule.hpp"

namespace qfarm::schedule {
namespace {

const std::string three_at_once = "source.a = { first = 0, interval = 0, limit = 3, to = 'x' }\n";

TEST(Capacity, OneMoreOverflowsOrEnds) {
  expect(
      three_at_once + "device.x = { service = 1, capacity = 2, overflow = 'other', to = 'done' }",
      {{"other.completed", 1}, {"done.completed", 2}, {"x.loss_probability", 1.0 / 3}});
  expect(three_at_once + "device.x = { service = 1, capacity = 1, to = 'done' }",
         {{"done.completed", 1}, {"system.population", 1}});
}

const std::string slow_and_full =
    "device.y = { service = 4, capacity = 1, when_full = 'block', to = 'done' }\n";

TEST(Blocking, ARequestKeepsItsChannelAndItsPlace) {
  // x serves 0-1, 1-2 and 5-6, and is blocked 2-5 and 6-9.
  const std::string line = three_at_once + slow_and_full + "device.x = { service = 1, to = 'y' }\n";
  expect(line, {{"system.time", 13},
                {"x.utilization", 3.0 / 13},
                {"x.blocked", 6.0 / 13},
                {"x.residence_time", 5},
                {"x.waiting_time", 2},
                {"y.waiting_time", 0}});
  expect(line + "run = { warmup = 3, duration = 4 }", {{"x.blocked", 0.75}, {"x.population", 1.5}});
}

TEST(Blocking, ASourceStopsUntilItsRequestIsIn) {
  // Made at 1, 2 and 6; in at 1, 5 and 9.
  expect("source.a = { interval = 1, limit = 3, to = 'y' }\n" + slow_and_full,
         {{"done.response_time", 6}, {"system.time", 13}});
}

TEST(Blocking, AForkKeepsTheChannelUntilEveryCopyIsIn) {
  expect(one("a", 0, "x") + slow_and_full + R"(
    device.x = { service = 1, to = 'thrice' }
    fork.thrice.to = ['y', 'y', 'y'])",
         {{"x.residence_time", 9}, {"done.completed", 3}});
}

TEST(Blocking, ARequestCanReturnToTheFullDeviceThatItLeaves) {
  expect(R"(source.a = { first = 0, interval = 0, limit = 2, to = 'x' }
    device.x = { service = 1, capacity = 1, when_full = 'block', to = 'again' }
    by_load.again = { pick = 'round_robin', to = ['x', 'done'] })",
         {{"done.response_time", 3}});
}

TEST(Blocking, OneWhoGivesUpMakesRoom) {
  expect(three_at_once + R"(device.x = { service = 1, channels = 3, to = 'y' }
    device.y = { service = 9, capacity = 2, when_full = 'block', patience = 2, to = 'done' })",
         {{"x.residence_time", 5.0 / 3}, {"y.timeout_probability", 2.0 / 3}});
}

TEST(Blocking, ANewShiftServesWhileAnotherChannelIsBlocked) {
  expect(three_at_once + slow_and_full +
             "device.x = { service = 1, channels = { at = [0, 3], values = [1, 2] }, to = 'y' }",
         {{"x.waiting_time", 4.0 / 3}, {"system.time", 13}});
}

std::string ring(const std::string& table, const char* out) {
  return fmt::format(R"(
    {0}.east = {{ service = 1, capacity = 1, when_full = 'block', to = 'west' }}
    {0}.west = {{ service = 2, capacity = 1, when_full = 'block', to = '{1}' }}
    run.duration = 100
    )",
                     table, out);
}

TEST(Deadlock, NamesTheCycleAndTheTime) {
  EXPECT_THAT(model_error(one("a", 0, "east") + one("b", 0, "west") + ring("device", "east")),
              AllOf(HasSubstr("time 2"), HasSubstr("'west' -> 'east' -> 'west'")));
}

// a is blocked on west from 1. d from 2, and b from 3, wait for the place that c has at east.
const std::string almost_jammed =
    one("a", 0, "east") + one("b", 0, "west") + one("c", 0, "east") + one("d", 2, "east") + R"(
    run.duration = 50
    by_type.sort.to = { a = 'west', b = 'done', c = 'done', d = 'done' }
    device.west = { service = 3, capacity = 1, when_full = 'block', to = 'east' }
    [device.east]
    service = { a = 1, b = 1, c = 5, d = 1 }
    capacity = 2
    when_full = 'block'
    to = 'sort'
    )";

TEST(Deadlock, IsFoundWhenANewcomerFillsTheLastPlace) {
  for (const char* keys : {"channels = { at = [0, 1.5], values = [2, 1] }",
                           "patience = { a = inf, b = inf, c = 5, d = inf }"}) {
    EXPECT_THAT(model_error(almost_jammed + keys), HasSubstr("time 5: deadlock")) << keys;
  }
  expect(almost_jammed + "channels = 2", {{"done.completed", 3}});  // a goes round for ever
}

TEST(Deadlock, IsFoundWhenTheLastChannelThatCouldClearItGoesOffDuty) {
  EXPECT_THAT(model_error(almost_jammed + R"(channels = { at = [0, 4], values = [2, 1] }
    shift_end = 'interrupt')"),
              HasSubstr("time 4: deadlock"));
}

TEST(Deadlock, IsNoneWhileATimeoutCanClearIt) {
  expect(one("a", 0, "n") + one("b", 1, "n") + ring("node.n.device", "east") + R"(
    node.n.entry = 'east'
    node.n.timeout = 10
    node.n.on_timeout = 'other'
    node.n.to = 'done')",
         {{"other.completed", 2}, {"other.response_time", 10}});
}

TEST(Patience, RunsOutOnlyBeforeServiceBegins) {
  // The second starts at 2, just in time; the third gives up then.
  expect(three_at_once + "device.x = { service = 2, patience = 2, to = 'done' }",
         {{"done.completed", 2}, {"x.waiting_time", 4.0 / 3}, {"x.throughput", 0.5}});
  expect_responses(one("a", 0, "x") + one("b", 1, "x", "abs_priority = 1") +
                       "device.x = { service = 5, patience = 2, discipline = 'ap', to = 'done' }",
                   {{"a", 10}});
}

std::string breaking(const char* keys, const char* clock = "time") {
  return one("a", 2, "x") +
         fmt::format(
             "device.x = {{ service = 4, to = 'done', {}, failures = {{ uptime = "
             "{{ sequence = [3, 50] }}, repair = 2, clock = '{}' }} }}\n",
             keys, clock);
}

TEST(Failures, InterruptTheRequestAndCountAsChannelTime) {
  expect(breaking("preemption = 'resume'"), {{"done.response_time", 6},
                                             {"x.waiting_time", 2},
                                             {"x.availability", 0.75},
                                             {"x.utilization", 0.5}});
  expect(breaking("preemption = 'restart'"), {{"done.response_time", 7}});
  expect(breaking("preemption = 'restart'", "busy"), {{"done.response_time", 9}});
  expect(breaking("discipline = 'ps'"), {{"done.response_time", 6}, {"x.queue_length", 0.25}});
  expect(breaking("channels = 2"), {{"done.response_time", 4}, {"x.availability", 10.0 / 12}});
}

TEST(Failures, AChannelWornOutByItsLastJobFailsAtOnce) {
  expect(one("a", 0, "x") + R"(run.duration = 10
    device.x = { service = 3, to = 'done', failures = { uptime = 3, repair = 2, clock = 'busy' } })",
         {{"done.response_time", 3}, {"x.availability", 0.8}});
}

TEST(Failures, UnderSharingAllStartAgainWhenNoChannelWorks) {
  // Both have done 1 when it fails at 2. From 3 they need 2 and 3 again, or else 1 and 4.
  const std::string pair = one("a", 0, "x") + one("b", 0, "x") + R"([device.x]
    service = { sequence = [2, 3, 1, 4] }
    discipline = 'ps'
    failures = { uptime = { sequence = [2, 50] }, repair = 1 }
    to = 'done'
    )";
  expect(pair + "preemption = 'restart'", {{"done.response_time:a", 7},
                                           {"done.response_time:b", 8},
                                           {"x.utilization", 7.0 / 8},
                                           {"x.waiting_time", 1}});
  expect_responses(pair + "preemption = 'resample'", {{"a", 5}, {"b", 8}});
}

TEST(Failures, AServiceThatCanNeverEndIsAnErrorUnlessTheRunHasADuration) {
  const std::string doomed = one("a", 0, "x") + R"(device.x.service = 2
    device.x.failures = { uptime = 1, repair = 1 }
    device.x.preemption = 'restart'
    device.x.to = 'done'
    )";
  for (const char* keys : {"", "device.x.discipline = 'ps'"}) {
    EXPECT_THAT(model_error(doomed + keys), HasSubstr("give [run] a duration")) << keys;
  }
  expect(doomed + "run.duration = 2.2e7", {{"done.completed", 0}, {"x.utilization", 0.5}});
}

TEST(Failures, UnderSharingEachRequestWearsOneChannel) {
  expect(breaking("discipline = 'ps'", "busy"),
         {{"done.response_time", 6}, {"x.availability", 0.75}});
  // Alone, it wears out the first channel at 5, and goes on with the second.
  expect(breaking("discipline = 'ps', channels = 2, preemption = 'restart'", "busy"),
         {{"done.response_time", 4}, {"x.availability", 11.0 / 12}});
}

std::string closing(const char* keys) {
  return three_at_once +
         fmt::format(
             "device.x = {{ service = 3, to = 'done', {}, channels = {{ at = [0, 2], "
             "values = [2, 0], period = 10 }} }}\n",
             keys);
}

TEST(Shifts, FinishOrInterruptWhatIsInProgress) {
  // Channel-time: 2 x 3, then 2 x 2 and 1 of overtime.
  expect(closing("shift_end = 'finish'"),
         {{"done.response_time", 19.0 / 3}, {"x.utilization", 9.0 / 11}});
  expect(closing("shift_end = 'interrupt'"), {{"done.response_time", 44.0 / 3}});
  expect(closing("discipline = 'ps'"), {{"done.response_time", 20.5}, {"x.waiting_time", 16}});
}

TEST(Shifts, ThatEndAsSharedWorkDoesInterruptNobody) {
  for (int jobs = 2; jobs <= 12; ++jobs) {
    for (int service = 2; service <= 9; ++service) {
      const int work = jobs * service;
      const std::string study = fmt::format(
          R"(source.a = {{ interval = 1, first = 0, limit = {}, to = 'x' }}
          [device.x]
          service = {}
          discipline = 'ps'
          preemption = 'restart'
          channels = {{ at = [0, {}, 500], values = [1, 0, 1] }}
          to = 'done')",
          jobs, service, work);
      expect(study, {{"system.time", work}});
    }
  }
}

TEST(Shifts, InterruptWhomTheDisciplineWould) {
  const std::string pair =
      one("a", 0, "x", "abs_priority = 2") + one("b", 1, "x", "abs_priority = 1") + R"([device.x]
    service = { a = 3, b = 5 }
    channels = { at = [0, 2], values = [2, 1] }
    shift_end = 'interrupt'
    preemption = 'restart'
    to = 'done'
    discipline = )";
  expect_responses(pair + "'ap'", {{"a", 9}, {"b", 5}});
  expect_responses(pair + "'srpt'", {{"a", 3}, {"b", 7}});
  expect_responses(pair + "'fifo'", {{"a", 3}, {"b", 7}});
}

TEST(Shifts, NoneStartsUntilFewerAreBusyThanOnDuty) {
  expect(
      three_at_once +
          R"(device.x = { service = { sequence = [3, 5, 1] }, to = 'done', channels = { at = [0, 1], values = [2, 1] } })",
      {{"system.time", 6}, {"x.utilization", 9.0 / 9}});
}

TEST(Shifts, ARunEndsWhenNoOneWillComeOnDutyAgain) {
  expect(one("a", 2, "x") + R"(
    device.x = { service = 1, to = 'done', channels = { at = [0, 1], values = [1, 0] } }
    device.idle = { service = 1, to = 'done', failures = { uptime = 3, repair = 1 } })",
         {{"system.time", 2}, {"done.completed", 0}});
}

TEST(Sources, BatchesStopAtTheLimit) {
  expect("source.a = { interval = 1, batch = { sequence = [2, 0, 5] }, limit = 4, to = 'done' }",
         {{"a.generated", 4}, {"system.time", 3}});
}

TEST(Sources, AChangingRateMakesNoneWhileItIsZero) {
  const std::string flow =
      "source.a = { rate = { at = [0, 1, 9], values = [0, 500, 0], period = 10 }, to = 'done' }\n";
  expect(flow + "run = { warmup = 29, duration = 2 }", {{"a.generated", 0}});
  EXPECT_NEAR(run(flow + "run.duration = 100").at("a.generated"), 40'000, 4 * 200);
  const std::string rare =
      "source.a = { rate = { at = [0, 1], values = [0.01, 0], period = 2 }, to = 'done' }\n";
  EXPECT_NEAR(run(rare + "run.duration = 2e6").at("a.generated"), 10'000, 4 * 100);
}

TEST(Versions, StandInSeriesOrInParallel) {
  expect(three_at_once + "device.x = { count = 3, arrange = 'series', service = 1, to = 'done' }",
         {{"system.time", 5}, {"x[0].waiting_time", 1}, {"x.waiting_time", 1.0 / 3}});
  expect(three_at_once + "device.x = { count = 2, pick = 'round_robin', service = 1, to = 'done' }",
         {{"x[0].utilization", 1}, {"x[1].utilization", 0.5}, {"x.utilization", 0.75}});
}

TEST(Balancer, PicksTheShortestAndBreaksTiesEvenly) {
  expect(
      "source.a = { first = 0, interval = 0, limit = 70, to = 'x' }\n"
      "device.x = { count = 7, pick = 'shortest', service = 1, to = 'done' }",
      {{"system.time", 10}});
  const Measured idle = run(R"(source.a = { interval = 2, limit = 4000, to = 'pick' }
    by_load.pick.to = ['x', 'y']
    device.x = { service = 1, to = 'done' }
    device.y = { service = 1, to = 'other' })");
  EXPECT_NEAR(idle.at("done.completed"), 2000, 4 * 32);
}

const std::string site = three_at_once + R"(
    node.x.entry = 'core'
    node.x.to = 'done'
    node.x.memory.core = { volume = 3, segment = 1, to = 'cpu' }
    node.x.device.cpu = { service = 2, to = 'free' }
    node.x.release.free = { memory = 'core', to = 'exit' }
    )";

TEST(Nodes, QueueAtTheEntryBeyondTheirCapacity) {
  expect(site + "node.x.capacity = 2", {{"x.population", 10.0 / 6},
                                        {"x.queue_length", 2.0 / 6},
                                        {"x.residence_time", 4},
                                        {"x.cpu.residence_time", 10.0 / 3}});
}

TEST(Nodes, ATimeoutWithdrawsTheWorkOrLeavesItToRun) {
  const std::string timed = site + "node.x.timeout = 3\nnode.x.on_timeout = 'other'\n";
  const std::string window = "run.duration = 10\n";
  expect(timed + window, {{"other.completed", 2},
                          {"x.timeout_probability", 2.0 / 3},
                          {"x.cpu.utilization", 0.3},
                          {"x.cpu.throughput", 0.1},
                          {"x.core.utilization", 8.0 / 30}});
  expect(timed + window + "node.x.cancel = false", {{"done.completed", 1},
                                                    {"x.cpu.utilization", 0.6},
                                                    {"x.core.utilization", 0.4},
                                                    {"system.population", 0.8}});
}

TEST(Nodes, ACopyThatTimesOutCanStillBeJoined) {
  expect(one("a", 0, "both") + R"(
    fork.both.to = ['all', 'n']
    node.n = { entry = 'x', to = 'all', timeout = 3, on_timeout = 'all', cancel = false, device.x = { service = 9, to = 'exit' } }
    join.all.to = 'done')",
         {{"done.response_time", 3}, {"done.completed", 1}});
}

TEST(Retry, BacksOffLongerEachTimeAndThenGivesUp) {
  expect(one("a", 0, "x") + R"(
    device.x = { service = 1, capacity = 0, overflow = 'again', to = 'done' }
    retry.again = { attempts = 3, backoff = 1, growth = 2, to = 'x', else = 'other' })",
         {{"other.response_time", 7}, {"again.else_probability", 0.25}});
}

TEST(Sinks, GoodputCountsThoseWithinTheDeadline) {
  expect(three_at_once + "device.x = { service = 2, to = 'end' }\nsink.end.deadline = 4",
         {{"end.goodput", 2.0 / 6}, {"end.throughput", 0.5}});
}

TEST(Sinks, RoundingMakesNoRequestLate) {
  const std::string line = R"(source.a = { interval = 1, limit = 100, to = 'x' }
    device.x = { service = 0.3, to = 'end' }
    run.duration = 200
    sink.end.deadline = )";
  expect(line + "0.3", {{"end.goodput", 0.5}});
  expect(line + "0.299999999", {{"end.goodput", 0}});
}

TEST(Nodes, ATimeoutInTheEntryQueueLeavesNoWorkBehind) {
  // The second is inside from 2, and goes on until 4. The third is still at the entry at 3.
  expect(three_at_once + R"([node.x]
    entry = 'y'
    to = 'done'
    capacity = 1
    timeout = 3
    cancel = false
    device.y = { service = 2, to = 'exit' })",
         {{"system.time", 4}, {"x.timeout_probability", 2.0 / 3}});
}

}  // namespace
}  // namespace qfarm::schedule
