#include "qfarm/kernel/engine/element.hpp"

#include "qfarm/kernel/engine/simulation.hpp"

namespace qfarm {

Element::Element(Simulation& simulation, std::string name)
    : simulation_(simulation),
      index_(static_cast<std::uint32_t>(simulation.elements().size())),
      name_(std::move(name)) {}

Element* Element::accept(Transaction& transaction) {
  simulation_.fail(this, &transaction, "nothing can be sent to this element");
}

void Element::withdraw(Transaction& transaction) {
  simulation_.fail(this, &transaction, "nothing can be taken out of this element");
}

}  // namespace qfarm
