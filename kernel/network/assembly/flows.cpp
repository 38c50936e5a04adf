#include "qfarm/kernel/network/assembly/flows.hpp"

#include <algorithm>

namespace qfarm {
namespace {

bool has_a_chance(const Output& output) { return output.chance.value_or(1) > 0; }
bool carries(const Output& output, TypeId type) { return output.only_type.value_or(type) == type; }

// Finds cycles with no way out, among vertices that each stand for an element.
class TrapSearch {
 public:
  TrapSearch(std::size_t vertices, bool at_once)
      : graph_(vertices), needed_(vertices), at_once_(at_once) {}

  // `follow` gives the vertex that an output leads to, or nothing if it is not taken from here.
  template <class Follow>
  void add(Digraph::Vertex vertex, const ElementSpec& spec, const Follow& follow) {
    if (spec.may_lose) return;
    for (const Output& output : spec.outputs) {
      const std::optional<Digraph::Vertex> next =
          has_a_chance(output) ? follow(output) : std::nullopt;
      if (!next) continue;
      if (at_once_ && !output.at_once) {
        needed_[vertex] = 0;
        return;
      }
      graph_.add_arc(vertex, *next);
      needed_[vertex] = spec.sends_to_all ? needed_[vertex] + 1 : 1;
    }
  }

  std::vector<Digraph::Vertex> cycle() const {
    return graph_.cycle_outside(graph_.closure(needed_));
  }

 private:
  Digraph graph_;
  std::vector<std::uint32_t> needed_;
  bool at_once_;
};

}  // namespace

Flows::Flows(const Network::Specs& specs, Ways ways) : types_(specs.size()) {
  std::vector<std::pair<ElementId, TypeId>> fresh;
  const auto send_on = [&](const ElementSpec& spec, TypeId type) {
    for (const Output& output : spec.outputs) {
      if (!carries(output, type) || (ways != Ways::all && !has_a_chance(output))) continue;
      const TypeId sent = output.becomes.value_or(type);
      std::vector<TypeId>& known = types_[output.target];
      const auto place = std::ranges::lower_bound(known, sent);
      if (place != known.end() && *place == sent) continue;
      known.insert(place, sent);
      fresh.emplace_back(output.target, sent);
    }
  };
  for (const auto& spec : specs) {
    for (const TypeId type : spec->makes) send_on(*spec, type);
  }
  while (!fresh.empty()) {
    const auto [element, type] = fresh.back();
    fresh.pop_back();
    send_on(*specs[element], type);
  }
}

std::vector<ElementId> Flows::find_trap(const Network::Specs& specs, bool at_once) const {
  // A vertex is one type at one element.
  std::vector<Digraph::Vertex> first_vertex;
  std::vector<ElementId> element_of;
  for (ElementId id = 0; id < specs.size(); ++id) {
    first_vertex.push_back(static_cast<Digraph::Vertex>(element_of.size()));
    element_of.insert(element_of.end(), types_[id].size(), id);
  }
  TrapSearch search(element_of.size(), at_once);
  for (Digraph::Vertex vertex = 0; vertex < element_of.size(); ++vertex) {
    const ElementId id = element_of[vertex];
    const TypeId type = types_[id][vertex - first_vertex[id]];
    search.add(vertex, *specs[id], [&](const Output& output) -> std::optional<Digraph::Vertex> {
      if (!carries(output, type)) return std::nullopt;
      const std::vector<TypeId>& there = types_[output.target];
      const auto place = std::ranges::lower_bound(there, output.becomes.value_or(type));
      return first_vertex[output.target] + static_cast<Digraph::Vertex>(place - there.begin());
    });
  }
  std::vector<ElementId> cycle = search.cycle();
  for (ElementId& each : cycle) each = element_of[each];
  return cycle;
}

std::vector<ElementId> find_instant_loop(const Network::Specs& specs) {
  TrapSearch search(specs.size(), true);
  for (ElementId id = 0; id < specs.size(); ++id) {
    search.add(id, *specs[id], [](const Output& output) { return std::optional(output.target); });
  }
  return search.cycle();
}

}  // namespace qfarm
