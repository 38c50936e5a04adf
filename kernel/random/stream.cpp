#include "qfarm/kernel/random/stream.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "qfarm/kernel/random/math.hpp"
#include "qfarm/kernel/random/philox.hpp"

namespace qfarm {

Stream::Stream(const StreamSeed& seed, std::string_view element, std::string_view purpose)
    : mirror_(seed.sampling == Sampling::mirrored_inversion ? ~std::uint64_t{0} : 0),
      inverts_(seed.sampling == Sampling::fastest ? 0 : ~std::uint64_t{0}) {
  // Philox is a permutation of its counter, so under one seed two addresses never share a state.
  state_ = philox({seed.replication, seed.point, XXH3_64bits(element.data(), element.size()),
                   XXH3_64bits(purpose.data(), purpose.size())},
                  {seed.seed, seed.pilot ? 1U : 0U});
}

double Stream::finish_exponential(std::uint64_t word) {
  if (inverts()) return -repeatable::log(1 - to_uniform(word ^ mirror_));

  const detail::Ziggurat& table = detail::exponential_ziggurat;
  double passed = 0;
  for (;; word = next()) {
    const std::size_t i = word % detail::Ziggurat::layers;
    const double x = static_cast<double>(word >> 11) * table.layer[i].scale;
    if ((word >> 11) < table.layer[i].inner) return passed + x;
    if (i == 0) {
      passed += table.width[1];  // the tail is the same law again, moved along
      continue;
    }
    // The curve lies between its tangent and its chord, which settle nearly all cases.
    const double rise = table.height[i + 1] - table.height[i];
    const double up = uniform();
    const double left = table.width[i] - x;
    if (up * (table.width[i] - table.width[i + 1]) > left) continue;
    if (up * rise < table.height[i] * left || table.height[i] + up * rise < repeatable::exp(-x)) {
      return passed + x;
    }
  }
}

void Stream::fill_backwards_with_exponentials(std::span<double> values, double mean) {
  if (inverts()) {
    std::generate(values.rbegin(), values.rend(), [&] { return mean * exponential(); });
    return;
  }
  Stream quick(state_);  // never has its address taken, so it can live in registers
  const auto& layers = detail::exponential_ziggurat.layer;
#pragma GCC unroll 4
  for (double* value = values.data() + values.size(); value != values.data();) {
    const std::uint64_t word = quick.next();
    const auto& layer = layers[word % detail::Ziggurat::layers];
    const std::uint64_t position = word >> 11;
    if (position < layer.inner) [[likely]] {
      *--value = mean * (static_cast<double>(static_cast<std::int64_t>(position)) * layer.scale);
    } else {
      state_ = quick.state_;
      *--value = mean * finish_exponential(word);
      quick.state_ = state_;
    }
  }
  state_ = quick.state_;
}

double Stream::normal() {
  if (inverts()) return repeatable::normal_quantile(uniform());

  const detail::Ziggurat& table = detail::normal_ziggurat;
  for (;;) {
    const std::uint64_t word = next();
    const std::size_t i = word % detail::Ziggurat::layers;
    const double sign = static_cast<double>((word >> 7) & 2) - 1;
    const double x = static_cast<double>(word >> 11) * table.layer[i].scale;
    if ((word >> 11) < table.layer[i].inner) return sign * x;
    if (i == 0) {
      for (;;) {
        const double beyond = exponential() / table.width[1];
        if (beyond * beyond < 2 * exponential()) return sign * (table.width[1] + beyond);
      }
    }
    const double height = table.height[i] + uniform() * (table.height[i + 1] - table.height[i]);
    if (height < repeatable::exp(-x * x / 2)) return sign * x;
  }
}

}  // namespace qfarm
