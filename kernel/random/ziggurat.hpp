#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace qfarm::detail {

/// Layers of equal area that cover a falling density whose height at 0 is 1. Layer 0 is the
/// lowest, and stands for the tail too. A position in a layer is a 53-bit number.
struct Ziggurat {
  static constexpr std::size_t layers = 256;

  struct Layer {
    std::uint64_t inner = 0;  ///< positions below this are wholly under the curve
    double scale = 0;         ///< from a position to a value
  };

  std::array<Layer, layers> layer{};
  std::array<double, layers + 1> width{};
  std::array<double, layers + 1> height{};  ///< the density at `width`
};

extern const Ziggurat exponential_ziggurat;
extern const Ziggurat normal_ziggurat;

}  // namespace qfarm::detail
