// Machines in a row with finite buffers between them. A machine that cannot pass its part on keeps
// it, and stands; so one departure at the end can set the whole line moving at one instant.

#include "qfarm/kernel/modelling.hpp"

namespace production_line {
using namespace qfarm::modelling;

/// Never runs out: it gives the first machine a part whenever that is empty.
struct Supply {
  Transactions<> parts;
  DeviceRef first;

  NextTick<Supply> start(Context& c) const {
    c.send(c.create(parts), first);
    return suspend<&Supply::start>();
  }
};

/// Added as a queue, so its `queue_length` is the share of the time that it is blocked.
struct Machine {
  Law cycle_time;
  DeviceRef next = outside;
  GeneratorRef supply = {};

  Next<Machine> start(Visit& v) const { return after<&Machine::done>(v.draw(cycle_time)); }
  Next<Machine> done(Visit& /*v*/) const { return move_to(next); }

  void leaving(Visit& v) const {
    if (v.number() == 0) v.activate(supply);
  }
};

void build(Scheme& model) {
  const auto count = model.whole("machines", 5, 2);
  const auto places = model.whole("buffer", 2);
  const Law cycle_time = model.law("cycle_time", laws::exponential(1));

  const auto machines = model.queues("machine", count, Machine{cycle_time});
  for (std::size_t i = 1; i < machines.size(); ++i) machines[i - 1]->next = machines[i];
  if (places > 0) {
    for (const auto& buffer : model.queues("buffer", count - 1, Forward{}, {.capacity = places})) {
      buffer->to = machines[buffer.number() + 1];
      machines[buffer.number()]->next = buffer;
    }
  }
  machines[0]->supply = model.generator("supply", Supply{model.transactions("part"), machines[0]});
  model.activate(machines[0]->supply);
}

}  // namespace production_line
