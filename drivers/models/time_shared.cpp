// The time-shared computer of Law and Kelton: terminals that think and then wait for their job,
// and one processor that gives the jobs turns.

#include <algorithm>

#include "qfarm/kernel/modelling.hpp"

namespace time_shared {
using namespace qfarm::modelling;

struct Job {
  double work_left = 0;
  GeneratorRef terminal;
};

struct Terminal {
  Law think_time;
  Law demand;
  Transactions<Job> jobs;
  DeviceRef ready;
  GeneratorRef self = {};

  NextTick<Terminal> start(Context& c) const {
    return after<&Terminal::submit>(c.draw(think_time));
  }

  NextTick<Terminal> submit(Context& c) const {
    c.send(c.create(jobs, {c.draw(demand, "demand"), self}), ready);
    return suspend<&Terminal::start>();
  }
};

struct Processor {
  double quantum;
  double swap;
  DeviceRef ready = {};

  Next<Processor> start(Visit& /*v*/, Job& job) const {
    const double turn = std::min(quantum, job.work_left);
    job.work_left -= turn;
    return after<&Processor::end_turn>(turn + swap);
  }

  Next<Processor> end_turn(Visit& v, const Job& job) const {
    if (job.work_left > 0) return move_to(ready);
    v.activate(job.terminal);
    return leave();
  }
};

void build(Scheme& model) {
  const auto terminals = model.whole("terminals", 40, 1);
  const Law think_time = model.law("think_time", laws::exponential(25));
  const Law demand = model.law("demand", laws::exponential(0.8));
  const double quantum = model.number("quantum", 0.1);
  const double swap = model.number("swap", 0.015);
  if (quantum <= 0) model.refuse("quantum", "must be above 0");
  if (swap < 0 || swap == never) model.refuse("swap", "must be a finite number, at least 0");

  const auto cpu = model.server("cpu", Processor{quantum, swap});
  cpu->ready = model.queue("ready", Forward{cpu}, {.capacity = unlimited});
  const Terminal terminal{think_time, demand, model.transactions<Job>("job"), cpu->ready};
  for (const auto& each : model.generators("terminal", terminals, terminal)) {
    each->self = each;
    model.activate(each);
  }
}

}  // namespace time_shared
