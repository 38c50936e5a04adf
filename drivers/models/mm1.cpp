// The M/M/1 queue, written out with a generator, a queue and a server.

#include "qfarm/kernel/modelling.hpp"

namespace mm1 {
using namespace qfarm::modelling;

struct Door {
  Law interval;
  Transactions<> customers;
  DeviceRef line;

  NextTick<Door> start(Context& c) const { return after<&Door::arrive>(c.draw(interval)); }
  NextTick<Door> arrive(Context& c) const {
    c.send(c.create(customers), line);
    return after<&Door::arrive>(c.draw(interval));
  }
};

struct Teller {
  Law service;

  Next<Teller> start(Visit& v) const { return after<&Teller::done>(v.draw(service)); }
  Next<Teller> done(Visit& /*v*/) const { return leave(); }
};

void build(Scheme& model) {
  const Law interval = laws::exponential(1 / model.positive("arrival_rate", 0.8));
  const Law service = laws::exponential(1 / model.positive("service_rate", 1));
  const auto teller = model.server("teller", Teller{service});
  const auto line = model.queue("line", Forward{teller}, {.capacity = unlimited});
  model.activate(model.generator("door", Door{interval, model.transactions("customer"), line}));
}

}  // namespace mm1
