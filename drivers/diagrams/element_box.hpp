#pragma once

#include "qfarm/drivers/diagrams/flow_graph.hpp"
#include "qfarm/kernel/network/spec.hpp"

namespace qfarm::diagrams {

/// The figure of a network's element, with notes of how it differs from the plainest of its kind.
FlowGraph::Box box_of_element(const ElementSpec& spec);

}  // namespace qfarm::diagrams
