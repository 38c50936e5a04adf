#include "qfarm/kernel/scheme/scheme.hpp"

#include <fmt/core.h>

#include "qfarm/kernel/scheme/blueprint.hpp"

namespace qfarm {

Stage& Scheme::stage() const { return blueprint_.stage(); }

std::vector<Position> Scheme::place(std::string_view name, std::optional<std::int64_t> count,
                                    Role role, const std::type_info& type) {
  return blueprint_.place(node_, name, count, role, type);
}

void Scheme::enrol(ScriptedElement& element) { blueprint_.enrol(element); }

TransactionComponent& Scheme::add_transactions(std::string_view name,
                                               const TransactionOptions& options) {
  return blueprint_.add_transactions(name, options);
}

Scheme& Scheme::inside(const DeviceRef& node) {
  blueprint_.check_open();
  if (node.device().component().role != Role::node) {
    blueprint_.refuse(fmt::format("'{}' is not a node, so it holds no elements", node.name()));
  }
  return blueprint_.scope(&node.device());
}

DeviceRef Scheme::add_group(const std::vector<DeviceRef>& devices) {
  blueprint_.check_open();
  if (devices.empty()) blueprint_.refuse("represent() needs at least one device");
  std::vector<ScriptedDevice*> members;
  members.reserve(devices.size());
  for (const DeviceRef& device : devices) members.push_back(&device.device());
  members.front()->represent(members);
  return devices.front();
}

void Scheme::activate(const GeneratorRef& generator, double time) {
  blueprint_.check_open();
  if (!(time >= 0)) {
    blueprint_.refuse(fmt::format("'{}' cannot be activated at time {}", generator.name(), time));
  }
  generator.generator().activate_at_start(time);
}

void Scheme::order_ties_like_networks() {
  blueprint_.check_open();
  stage().order_ties_like_networks();
}

void Scheme::declare_flow(const ElementRef& from, const DeviceRef& to,
                          const TransactionKind& kind) {
  blueprint_.check_open();
  blueprint_.add_flow(
      {&from.element(), to == outside ? nullptr : &to.device(), kind.component().type()});
}

OwnMeasure& Scheme::add_measure(const ElementRef* owner, std::string_view name, Metric::Kind kind) {
  blueprint_.check_open();
  blueprint_.check_name(name);
  return stage().simulation().add<OwnMeasure>(owner != nullptr
                                                  ? fmt::format("{}.{}", owner->name(), name)
                                                  : blueprint_.name_in(node_, name),
                                              kind);
}

TallyRef Scheme::tally(std::string_view name) {
  return TallyRef(add_measure(nullptr, name, Metric::Kind::mean));
}

TallyRef Scheme::tally(const ElementRef& owner, std::string_view name) {
  return TallyRef(add_measure(&owner, name, Metric::Kind::mean));
}

TimeAverageRef Scheme::time_average(std::string_view name) {
  return TimeAverageRef(add_measure(nullptr, name, Metric::Kind::level));
}

TimeAverageRef Scheme::time_average(const ElementRef& owner, std::string_view name) {
  return TimeAverageRef(add_measure(&owner, name, Metric::Kind::level));
}

CounterRef Scheme::counter(std::string_view name) {
  return CounterRef(add_measure(nullptr, name, Metric::Kind::count));
}

CounterRef Scheme::counter(const ElementRef& owner, std::string_view name) {
  return CounterRef(add_measure(&owner, name, Metric::Kind::count));
}

}  // namespace qfarm
