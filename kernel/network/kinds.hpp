#pragma once

#include <memory>
#include <vector>

#include "qfarm/kernel/model/registry.hpp"
#include "qfarm/kernel/network/spec.hpp"

namespace qfarm {

using ReadElement = std::unique_ptr<ElementSpec>(ElementReader&);

ReadElement read_by_chance, read_by_load, read_by_type, read_device, read_fork, read_if_free,
    read_join, read_memory, read_modify, read_node, read_release, read_retry, read_sink,
    read_source;

/// For the elements that a study implies: the exit of a node, and the choice among versions.
ReadElement read_exit, read_pick;

inline std::vector<ElementKind> standard_elements() {
  return {
      {"by_chance", read_by_chance}, {"by_load", read_by_load}, {"by_type", read_by_type},
      {"device", read_device},       {"fork", read_fork},       {"if_free", read_if_free},
      {"join", read_join},           {"memory", read_memory},   {"modify", read_modify},
      {"node", read_node},           {"release", read_release}, {"retry", read_retry},
      {"sink", read_sink},           {"source", read_source},
  };
}

}  // namespace qfarm
