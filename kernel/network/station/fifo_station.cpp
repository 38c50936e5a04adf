#include "qfarm/kernel/network/station/fifo_station.hpp"

#include "qfarm/kernel/network/station/station.hpp"

namespace qfarm {

FifoStation::FifoStation(Simulation& simulation, const DeviceSpec& spec, Wiring& wiring)
    : Element(simulation, spec.name),
      free_(spec.channels),
      service_(spec.demand, *this),
      ledger_(spec.types),
      channels_(spec.channels) {
  wiring.link(to_, spec.outputs[0].target);
}

[[gnu::always_inline]] inline void FifoStation::serve(Transaction& request) {
  const double now = simulation().now();
  --free_;
  request.state = State::serving;
  request.since = now;
  simulation().calendar().schedule(now + request.work, Phase::service,
                                   call<&FifoStation::finish>(*this, request));
  simulation().trace(*this, Happening::started, &request, nullptr, request.work);
}

Element* FifoStation::accept(Transaction& request) {
  request.place = index();
  request.arrival = simulation().now();
  request.work = service_(request.type);
  simulation().trace(*this, Happening::arrived, &request);
  if (free_ > 0 && queue_.empty()) {
    serve(request);
  } else {
    request.state = State::waiting_start;
    queue_.push_back(request);
    ledger_.join_queue(request.arrival, request.type);
  }
  return nullptr;
}

void FifoStation::finish(Transaction& request) {
  const double now = simulation().now();
  ledger_
      .end_visit(request.type, request.since - request.arrival, now - request.arrival,
                 Outcome::done)
      .served += now - request.since;
  ++free_;
  request.state = State::moving;
  simulation().trace(*this, Happening::finished, &request, to_);
  simulation().send(request, to_);
  if (free_ > 0 && !queue_.empty()) {
    Transaction& next = queue_.pop_front();
    ledger_.leave_queue(now, next.type);
    serve(next);
  }
}

void FifoStation::open_window() { ledger_.restart(simulation().now()); }

void FifoStation::count_unfinished(const Transaction& request, double sign) {
  const double now = simulation().now();
  const double began = request.state == State::serving ? request.since : now;
  ledger_.count_unfinished(request.type, sign, began - request.arrival, now - request.arrival,
                           now - began);
}

void FifoStation::report(Report& report) {
  report_device(report, ledger_, channel_time(channels_, report));
}

}  // namespace qfarm
