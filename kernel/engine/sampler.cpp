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
}

double Sampler::draw() {
  if (family_ != LawFacts::Family::other) {
    if (family_ == LawFacts::Family::exponential) {
      stream_.fill_backwards_with_exponentials(ahead_, mean_);
    } else {
      ahead_.fill(mean_);
    }
    left_ = ahead_.size() - 1;
    return ahead_.back();
  }
  const double value = distribution_->draw(stream_, draws_++);
  if (!(value >= 0)) {
    element_->simulation().fail(
        element_, nullptr, fmt::format("a law gave {}, where a value must be at least 0", value));
  }
  return value;
}

}  // namespace qfarm
