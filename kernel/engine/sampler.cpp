#include "qfarm/kernel/engine/sampler.hpp"

#include <fmt/core.h>

#include "qfarm/kernel/engine/simulation.hpp"

namespace qfarm {

Sampler::Sampler(const Law& law, const Element& element, std::string_view purpose)
    : stream_(element.simulation().stream(element.name(), purpose)),
      distribution_(&law.distribution()),
      element_(&element) {
  const LawFacts facts = law.facts();
  family_ = facts.mean >= 0 ? facts.family : LawFacts::Family::other;
  mean_ = facts.mean;
  if (family_ == LawFacts::Family::exponential) ahead_ = mean_ * stream_.exponential();
}

double Sampler::draw_checked() {
  const double value = distribution_->draw(stream_, draws_++);
  if (!(value >= 0)) {
    element_->simulation().fail(
        element_, nullptr, fmt::format("a law gave {}, where a value must be at least 0", value));
  }
  return value;
}

}  // namespace qfarm
