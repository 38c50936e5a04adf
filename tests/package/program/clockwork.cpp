// A job comes every 4 and is served for 3. Prints the metrics of one replication.

#include <cstdio>
#include <qfarm/kernel/model/make_model.hpp>
#include <qfarm/kernel/model/replicator.hpp>
#include <qfarm/kernel/modelling.hpp>

namespace {
using namespace qfarm::modelling;

struct Door {
  Transactions<> jobs;
  DeviceRef machine;

  NextTick<Door> start(Context& c) const {
    c.send(c.create(jobs), machine);
    return after<&Door::start>(4);
  }
};

struct Machine {
  Next<Machine> start(Visit& /*v*/) const { return after<&Machine::done>(3); }
  Next<Machine> done(Visit& /*v*/) const { return leave(); }
};

}  // namespace

int main() {
  const auto model = qfarm::make_model([](Scheme& scheme) {
    const auto machine = scheme.server("machine", Machine{});
    scheme.activate(scheme.generator("door", Door{scheme.transactions("job"), machine}));
  });
  qfarm::Replicator replicator;
  const auto& values = replicator.run(*model, {.length = {.duration = 40}}).values;
  const auto metrics = qfarm::list_metrics(*model);
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    std::printf("%s = %g\n", metrics[i].name.c_str(), values.at(i));
  }
}
