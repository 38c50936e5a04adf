#pragma once

#include <cstdint>
#include <string_view>

#include "qfarm/kernel/engine/element.hpp"
#include "qfarm/kernel/random/law.hpp"

namespace qfarm {

/// A law on a stream of its own, giving values that are at least 0.
class Sampler {
 public:
  /// The law must outlive it.
  Sampler(const Law& law, const Element& element, std::string_view purpose);

  [[gnu::always_inline]] double operator()() {
    if (family_ == LawFacts::Family::exponential) [[likely]] {
      // One draw ahead, so that the event in hand never waits for the generator.
      const double value = ahead_;
      ahead_ = mean_ * stream_.exponential();
      return value;
    }
    return family_ == LawFacts::Family::constant ? mean_ : draw_checked();
  }

 private:
  double draw_checked();

  LawFacts::Family family_;
  double ahead_ = 0;
  double mean_;
  Stream stream_;
  const Distribution* distribution_;
  std::uint64_t draws_ = 0;
  const Element* element_;
};

}  // namespace qfarm
