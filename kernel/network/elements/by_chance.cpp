#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "qfarm/kernel/engine/simulation.hpp"
#include "qfarm/kernel/network/reader.hpp"

namespace qfarm {
namespace {

struct ChanceSwitchSpec final : ElementSpec {
  Element& build(Simulation& simulation, Wiring& wiring) const override;

  // Output i is taken by the draws of 63 bits from starts[i] up to the next start.
  std::vector<std::uint64_t> starts;
};

class ChanceSwitch final : public Element {
 public:
  ChanceSwitch(Simulation& simulation, const ChanceSwitchSpec& spec, Wiring& wiring)
      : Element(simulation, spec.name),
        starts_(spec.starts),
        stream_(simulation.stream(spec.name, "to")) {
    wiring.link(targets_, spec.outputs);
    ahead_ = draw();
  }

  Element* accept(Transaction& request) override {
    // One draw ahead, so that the processor learns early where the request goes.
    Element* const to = targets_[std::exchange(ahead_, draw())];
    simulation().trace(*this, Happening::passed, &request, to);
    return to;
  }

 private:
  std::size_t draw() {
    const std::uint64_t value = stream_.bits() >> 1;
    std::size_t index = 0;
    for (std::size_t span = starts_.size(); span > 1; span -= span / 2) {
      index += (span / 2) * static_cast<std::size_t>(starts_[index + span / 2] <= value);
    }
    return index;
  }

  std::span<const std::uint64_t> starts_;
  std::vector<Element*> targets_;
  Stream stream_;
  std::size_t ahead_ = 0;
};

Element& ChanceSwitchSpec::build(Simulation& simulation, Wiring& wiring) const {
  return simulation.add<ChanceSwitch>(*this, wiring);
}

std::unique_ptr<ElementSpec> read_by_chance(ElementReader& reader) {
  constexpr double rounding = 1e-12;  // as in "1 - 0.7 - 0.3"
  const Settings& own = reader.settings();
  own.allow({"to"});
  if (own.shape("to") != Settings::Shape::table) {
    own.refuse("to", "must be a table of probabilities, such as { disk = 0.3, done = 0.7 }");
  }
  auto spec = std::make_unique<ChanceSwitchSpec>();
  const auto table = own.table("to");
  std::vector<double> chances;
  double sum = 0;
  for (const std::string& name : table->keys()) {
    spec->outputs.push_back(reader.output(*table, name, name));
    const double chance = table->number(name);
    if (chance < -rounding || chance > 1 + 1e-6) table->refuse(name, "must be from 0 to 1");
    sum += chances.emplace_back(std::max(chance, 0.0));
  }
  if (std::abs(sum - 1) > 1e-6 + rounding) {
    own.refuse("to", fmt::format("has probabilities that sum to {:.9g}; they must sum to 1", sum));
  }
  double before = 0;
  for (std::size_t i = 0; i < chances.size(); ++i) {
    spec->outputs[i].chance = chances[i] / sum;
    spec->starts.push_back(static_cast<std::uint64_t>(before / sum * 0x1p63));
    before += chances[i];
  }
  return spec;
}

}  // namespace

void add_by_chance(Registry& registry) { registry.add(ElementKind{"by_chance", read_by_chance}); }

}  // namespace qfarm
