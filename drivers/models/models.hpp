#pragma once

#include "qfarm/kernel/model/registry.hpp"

// Each model's file includes only what a plugin can, so that it can be copied into one.

namespace mm1 {
void build(qfarm::Scheme& model);
}
namespace time_shared {
void build(qfarm::Scheme& model);
}
namespace production_line {
void build(qfarm::Scheme& model);
}
namespace computing_centre {
void build(qfarm::Scheme& model);
}

namespace qfarm::models {

/// `registry`, and the C++ models that come with the command.
inline Registry added_to(Registry registry) {
  registry.add(ModelKind{"mm1", mm1::build});
  registry.add(ModelKind{"time_shared", time_shared::build});
  registry.add(ModelKind{"production_line", production_line::build});
  registry.add(ModelKind{"computing_centre", computing_centre::build});
  return registry;
}

}  // namespace qfarm::models
