#pragma once

#include <vector>

#include "qfarm/kernel/network/assembly/flows.hpp"

// Finds the parts of a network that would keep an instant, or a run, from ending.

namespace qfarm {

/// A cycle that some request would never leave. With `at_once`, only one that takes no time.
std::vector<ElementId> find_trap(const Network::Specs& specs, const Flows& flows, bool at_once);

/// As `find_trap` with `at_once`, but whether any request comes there or not.
std::vector<ElementId> find_instant_loop(const Network::Specs& specs);

/// A dependent or group source that its own requests can start again without limit, or
/// `no_element`.
ElementId find_endless_renewal(const Network::Specs& specs, const Flows& flows);

}  // namespace qfarm
