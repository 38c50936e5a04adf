#pragma once

#include <memory>

#include "qfarm/kernel/discipline/discipline.hpp"
#include "qfarm/kernel/model/registry.hpp"

namespace qfarm {

namespace disciplines {
std::unique_ptr<Discipline> fifo();
std::unique_ptr<Discipline> lifo();
std::unique_ptr<Discipline> random();
std::unique_ptr<Discipline> relative_priority();
std::unique_ptr<Discipline> absolute_priority();
std::unique_ptr<Discipline> both_priorities();
std::unique_ptr<Discipline> shortest_job();
std::unique_ptr<Discipline> shortest_remaining();
std::unique_ptr<Discipline> processor_sharing();
}  // namespace disciplines

/// A discipline that has no keys of its own.
inline DisciplineKind plain_discipline(std::string name, DisciplineMaker make) {
  return {std::move(name), {}, [make = std::move(make)](const Settings&) { return make; }};
}

}  // namespace qfarm
