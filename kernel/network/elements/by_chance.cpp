#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "qfarm/kernel/engine/simulation.hpp"
#include "qfarm/kernel/network/parts/signpost.hpp"
#include "qfarm/kernel/network/reader.hpp"

namespace qfarm {
namespace {

struct ChanceSwitchSpec final : ElementSpec {
  Element& build(Simulation& simulation, Wiring& wiring) const override;

  // Output i is taken by the draws of 63 bits from starts[i] up to the next start.
  std::vector<std::uint64_t> starts;
};

class ChanceSwitch final : public SignpostedElement {
 public:
  ChanceSwitch(Simulation& simulation, const ChanceSwitchSpec& spec, Wiring& wiring)
      : SignpostedElement(simulation, spec.name),
        starts_(spec.starts),
        stream_(simulation.stream(spec.name, "to")) {
    wiring.link(targets_, spec.outputs);
  }

  Element* accept(Transaction& request) override {
    if (!signpost_.knows()) draw_ahead();
    Element* const to = signpost_.take();
    simulation().trace(*this, Happening::passed, &request, to);
    return to;
  }

  Signpost& signpost() override { return signpost_; }

 private:
  static constexpr std::size_t batch = 32;

  // A binary search for each draw, all in step, so that none waits for another.
  [[gnu::noinline]] void draw_ahead() {
    std::array<std::uint64_t, batch> values;
    std::array<std::size_t, batch> indices{};
    Stream stream = stream_;
    for (std::uint64_t& value : values) value = stream.bits() >> 1;
    stream_ = stream;
    for (std::size_t span = starts_.size(); span > 1; span -= span / 2) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < batch; ++i) {
        const std::size_t middle = indices[i] + span / 2;
        indices[i] = starts_[middle] <= values[i] ? middle : indices[i];
      }
    }
    std::ranges::transform(indices, ahead_.begin(), [&](std::size_t i) { return targets_[i]; });
    signpost_ = Signpost::listed(ahead_.data());
  }

  std::array<Element*, batch + 1> ahead_{};
  Signpost signpost_ = Signpost::listed(ahead_.data());
  std::span<const std::uint64_t> starts_;
  std::vector<Element*> targets_;
  Stream stream_;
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
