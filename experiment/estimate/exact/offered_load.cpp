#include "qfarm/experiment/estimate/exact/offered_load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "qfarm/experiment/study/metric_names.hpp"
#include "qfarm/kernel/network/elements/device.hpp"

namespace qfarm {
namespace exact {
namespace {

struct DeviceLoad {
  double load = 0;
  Doubts doubts;
  bool sheds = false;
};

// NaN if unknown. Failures by time worked take the same share from a channel that is never idle.
double working_channels(const DeviceSpec& device, const RunLength& length) {
  const double on_duty =
      device.shifts ? mean_value(*device.shifts, length.warmup, length.warmup + length.duration)
                    : static_cast<double>(device.channels);
  if (!device.failures) return on_duty;
  return on_duty /
         (1 + device.failures->repair.facts().mean / device.failures->uptime.facts().mean);
}

LawFacts service_of_flow(const DeviceSpec& device, const NominalFlows::Flow& flow) {
  if (device.trace_service && flow.traced_service) return {.mean = *flow.traced_service};
  return device.has_service ? device.demand.of(flow.type).facts() : LawFacts();
}

// The mean time on a channel. Under round robin, with the fewest turns that the mean allows.
double channel_time(const LawFacts& service, const Discipline::Manner& manner) {
  if (manner.overhead == 0) return service.mean;
  double turns = service.mean / manner.quantum;
  if (service.variance == 0) turns = std::ceil(turns - 1e-9);
  if (service.family == LawFacts::Family::exponential) turns = -1 / std::expm1(-1 / turns);
  return service.mean + manner.overhead * std::max(turns, 1.0);
}

Doubts doubts_of_device(const DeviceSpec& device, ElementId id, const LawFacts& service) {
  Doubts doubts;
  const Discipline::Manner& manner = device.manner;
  if (device.may_be_blocked) doubts.add({.more = {"the blocking of", id}});
  if (manner.overhead > 0 && std::isfinite(manner.quantum) && service.variance != 0 &&
      service.family != LawFacts::Family::exponential) {
    doubts.add({.more = {"the number of turns at", id}});
  }
  const bool interrupts = device.failures || manner.interrupts ||
                          (device.shifts && (device.shift_end_interrupts || manner.shares));
  if (interrupts && device.preemption != DeviceSpec::Preemption::resume) {
    const Doubt doubt{"the interruptions at", id};
    doubts.add({.more = doubt});
    if (device.preemption == DeviceSpec::Preemption::resample) doubts.add({.less = doubt});
  }
  if (device.shifts && !is_steady(*device.shifts)) {
    doubts.varies = {"the channels of", id};
    if (!device.shift_end_interrupts && !manner.shares) {
      doubts.add({.less = {"the work past the end of a shift at", id}});
    }
  }
  return doubts;
}

void add_offered_work(DeviceLoad& sum, const DeviceSpec& device, const NominalFlows::Flow& flow,
                      const RunLength& length) {
  sum.sheds |= turns_requests_away(device, flow.type);
  sum.doubts.add({.more = flow.doubts.more});
  if (flow.rate == 0) return;
  const LawFacts service = service_of_flow(device, flow);
  const double time = channel_time(service, device.manner);
  const double load = time == 0 ? 0 : flow.rate * time / working_channels(device, length);
  if (std::isnan(load)) {
    sum.doubts.add({.more = {"a law with no known mean at", flow.element}});
    return;
  }
  sum.load += load;
  sum.doubts.add(flow.doubts);
  sum.doubts.add(doubts_of_device(device, flow.element, service));
}

std::vector<DeviceLoad> loads_by_element(const Network& network, const RunLength& length,
                                         TraceParts& traces) {
  std::vector<DeviceLoad> loads(network.specs().size());
  try {
    for (const NominalFlows nominal(network, length, traces); const auto& flow : nominal.flows) {
      if (const auto* device = dynamic_cast<const DeviceSpec*>(&*network.specs()[flow.element])) {
        add_offered_work(loads[flow.element], *device, flow, length);
      }
    }
  } catch (const Obstacle&) {
    for (ElementId id = 0; id < loads.size(); ++id) {
      loads[id].doubts.more = {"more routes than can be followed to", id};
    }
  }
  return loads;
}

}  // namespace
}  // namespace exact

std::vector<OfferedLoad> LoadGauge::loads_at(const Point& point) {
  const auto* network = dynamic_cast<const Network*>(point.model.get());
  if (network == nullptr) return {};
  const auto tell = [&](std::string& text, const exact::Doubt& doubt) {
    if (!doubt || !text.empty()) return;
    text =
        fmt::format("{} '{}'", doubt.what, without_versions(network->specs()[doubt.element]->name));
  };
  const auto by_element = exact::loads_by_element(*network, point.length, traces_);
  std::vector<OfferedLoad> loads;
  std::unordered_map<std::string, std::size_t> places;
  for (ElementId id = 0; id < by_element.size(); ++id) {
    const auto* device = dynamic_cast<const DeviceSpec*>(network->specs()[id].get());
    if (device == nullptr || device->channels == unlimited) continue;
    const auto [place, is_new] = places.try_emplace(without_versions(device->name), loads.size());
    if (is_new) loads.push_back({place->first});
    OfferedLoad& all = loads[place->second];
    const exact::DeviceLoad& one = by_element[id];
    if (is_new || one.load > all.load * (1 + 1e-9)) {
      all.load = one.load;
      all.may_be_less.clear();
      tell(all.may_be_less, one.doubts.less);
    }
    tell(all.may_be_more, one.doubts.more);
    tell(all.varies, one.doubts.varies);
    all.sheds |= one.sheds;
    all.blocks = device->blocks && device->capacity != unlimited;
  }
  return loads;
}

}  // namespace qfarm
