#pragma once

#include "qfarm/kernel/model/registry.hpp"

namespace qfarm::models {

void mm1(Scheme& model);

/// `registry`, and the C++ models that come with the command.
inline Registry added_to(Registry registry) {
  registry.add(ModelKind{"mm1", mm1});
  return registry;
}

}  // namespace qfarm::models
