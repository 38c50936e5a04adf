#include "qfarm/kernel/network/network.hpp"

#include <algorithm>

#include "qfarm/kernel/engine/simulation.hpp"

namespace qfarm {

Network::Network(Specs specs, std::vector<std::string> type_names)
    : specs_(std::move(specs)), type_names_(std::move(type_names)) {
  if (std::ranges::any_of(specs_, [](const auto& spec) { return spec->versions > 0; })) {
    means_ = VersionMeans(list_metrics(*this));
  }
}

void Network::build(Simulation& simulation) const {
  simulation.name_types(type_names_);
  Wiring wiring;
  std::vector<Element*> built;
  built.reserve(specs_.size());
  for (const auto& spec : specs_) built.push_back(&spec->build(simulation, wiring));
  wiring.complete(built);
  means_.add_to(simulation);
}

}  // namespace qfarm
