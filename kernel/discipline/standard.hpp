#pragma once

#include <memory>
#include <vector>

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
DisciplineMaker read_round_robin(const Settings& device);
}  // namespace disciplines

/// A discipline that has no keys of its own.
inline DisciplineKind plain_discipline(std::string name, DisciplineMaker make) {
  return {std::move(name), {}, [make = std::move(make)](const Settings&) { return make; }};
}

inline std::vector<DisciplineKind> standard_disciplines() {
  return {
      plain_discipline("fifo", disciplines::fifo),
      plain_discipline("lifo", disciplines::lifo),
      plain_discipline("random", disciplines::random),
      plain_discipline("rp", disciplines::relative_priority),
      plain_discipline("ap", disciplines::absolute_priority),
      plain_discipline("arp", disciplines::both_priorities),
      plain_discipline("sjf", disciplines::shortest_job),
      plain_discipline("srpt", disciplines::shortest_remaining),
      plain_discipline("ps", disciplines::processor_sharing),
      {"rr", {"quantum", "overhead"}, disciplines::read_round_robin},
  };
}

}  // namespace qfarm
