// One of each thing that a plugin can add: a discipline, a kind of element, a law and a model.

#include <algorithm>
#include <stdexcept>

#include "qfarm/kernel/modelling.hpp"

namespace example {
using namespace qfarm::modelling;

// A discipline. A request is due at its birth plus `slack` times its service.

struct EarliestDeadline : RankingDiscipline {
  EarliestDeadline(double slack, bool preempts) : slack(slack), preempts(preempts) {}

  double rank(const Candidate& request) override {
    return request.birth() + slack * request.service();
  }
  bool interrupts() const override { return preempts; }

  double slack;
  bool preempts;
};

DisciplineMaker read_earliest_deadline(const Settings& device) {
  const double slack = device.amount("slack");
  const bool preempts = device.has("preempts") && device.flag("preempts");
  return [=] { return std::make_unique<EarliestDeadline>(slack, preempts); };
}

// A kind of element. A request that finds a token takes it and goes on; others go to `else`.

struct TokenBucket {
  double rate;
  double burst;
  DeviceRef passed;
  DeviceRef refused;
  CounterRef refusals;
  double tokens = burst;
  double counted_at = 0;

  Next<TokenBucket> start(Visit& v) {
    tokens = std::min(burst, tokens + rate * (v.now() - counted_at));
    counted_at = v.now();
    if (tokens < 1) {
      refusals.add();
      return move_to(refused);
    }
    tokens -= 1;
    return move_to(passed);
  }
};

void token_bucket(Part& part) {
  part.require("rate");
  const TokenBucket bucket{.rate = part.positive("rate", 1),
                           .burst = part.positive("burst", 1),
                           .passed = part.output("to"),
                           .refused = part.has("else") ? part.output("else") : outside,
                           .refusals = part.counter("refused")};
  part.entry(part.server("", bucket, {.capacity = unlimited}));
}

// A law: shifted_exponential(min, mean = ...).

struct ShiftedExponential : Distribution {
  ShiftedExponential(double min, double mean) : min(min), mean(mean) {}

  double draw(Stream& stream, std::uint64_t /*index*/) const override {
    return min + (mean - min) * stream.exponential();
  }
  LawFacts facts() const override { return {mean, (mean - min) * (mean - min), min}; }

  double min;
  double mean;
};

Law shifted_exponential(const LawArguments& given) {
  if (given.size() != 2 || !(0 <= given.at("min") && given.at("min") < given.at("mean"))) {
    throw std::invalid_argument("needs min and mean, with 0 <= min < mean");
  }
  return Law(std::make_shared<ShiftedExponential>(given.at("min"), given.at("mean")));
}

// A whole model: a machine that works and is repaired by turns.

struct Machine {
  Law uptime;
  Law repair_time;
  TimeAverageRef up;

  NextTick<Machine> start(Context& c) const {
    up.set(1);
    return after<&Machine::fail>(c.draw(uptime));
  }

  NextTick<Machine> fail(Context& c) const {
    up.set(0);
    return after<&Machine::start>(c.draw(repair_time, "repair"));
  }
};

void up_and_down(Scheme& model) {
  const Machine machine{model.law("uptime", 9), model.law("repair_time", 1),
                        model.time_average("availability")};
  model.activate(model.generator("machine", machine));
}

}  // namespace example

QFARM_PLUGIN(registry) {
  using namespace example;
  registry.add(DisciplineKind{"edf", {"slack", "preempts"}, read_earliest_deadline});
  registry.add(element_kind("token_bucket", token_bucket));
  registry.add(LawKind{.name = "shifted_exponential",
                       .positional = {"min"},
                       .named = {"mean"},
                       .example = "shifted_exponential(0.2, mean = 1)",
                       .make = shifted_exponential});
  registry.add(ModelKind{"up_and_down", up_and_down});
}
