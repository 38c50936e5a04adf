#pragma once

#include <vector>

#include "qfarm/kernel/network/assembly/digraph.hpp"
#include "qfarm/kernel/network/network.hpp"

namespace qfarm {

/// Which types can come to which elements.
class Flows {
 public:
  enum class Ways : bool { all, with_a_chance };

  Flows() = default;
  Flows(const Network::Specs& specs, Ways ways);

  /// Sorted.
  const std::vector<TypeId>& types_at(ElementId element) const { return types_[element]; }

  /// A cycle that some request would never leave. With `at_once`, only one that takes no time.
  std::vector<ElementId> find_trap(const Network::Specs& specs, bool at_once) const;
  /// A dependent or group source that its own requests can start again without limit, or
  /// `no_element`.
  ElementId find_endless_renewal(const Network::Specs& specs) const;

 private:
  std::vector<std::vector<TypeId>> types_;
};

/// As `Flows::find_trap` with `at_once`, but whether any request comes there or not.
std::vector<ElementId> find_instant_loop(const Network::Specs& specs);

}  // namespace qfarm
