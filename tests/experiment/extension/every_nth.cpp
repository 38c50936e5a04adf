// [every_nth.NAME] sends each n-th request to `to`, and the others to `else`.

#include "qfarm/kernel/engine/simulation.hpp"
#include "qfarm/kernel/network/reader.hpp"

namespace qfarm {
namespace {

struct EveryNthSpec final : ElementSpec {
  Element& build(Simulation& simulation, Wiring& wiring) const override;

  std::int64_t n = 1;
};

class EveryNth final : public Element {
 public:
  EveryNth(Simulation& simulation, const EveryNthSpec& spec, Wiring& wiring)
      : Element(simulation, spec.name), n_(spec.n) {
    wiring.link(targets_, spec.outputs);
  }

  Element* accept(Transaction& /*request*/) override { return targets_[++seen_ % n_ == 0 ? 0 : 1]; }

 private:
  std::int64_t n_;
  std::int64_t seen_ = 0;
  std::vector<Element*> targets_;
};

Element& EveryNthSpec::build(Simulation& simulation, Wiring& wiring) const {
  return simulation.add<EveryNth>(*this, wiring);
}

std::unique_ptr<ElementSpec> read_every_nth(ElementReader& reader) {
  reader.settings().allow({"n", "to", "else"});
  auto spec = std::make_unique<EveryNthSpec>();
  spec->n = reader.settings().whole("n", 1, 1'000'000);
  spec->outputs = {reader.output("to"), reader.output("else")};
  return spec;
}

}  // namespace

void add_every_nth(Registry& registry) { registry.add(ElementKind{"every_nth", read_every_nth}); }

}  // namespace qfarm
