#pragma once

#include <array>
#include <cstdint>

namespace qfarm {

/// Philox4x64-10 (Salmon, Moraes, Dror and Shaw, 2011): for each key, a permutation of 256 bits.
constexpr std::array<std::uint64_t, 4> philox(std::array<std::uint64_t, 4> words,
                                              std::array<std::uint64_t, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const __uint128_t first = __uint128_t{words[0]} * 0xd2e7470ee14c6c93;
    const __uint128_t second = __uint128_t{words[2]} * 0xca5a826395121157;
    words = {static_cast<std::uint64_t>(second >> 64) ^ words[1] ^ key[0],
             static_cast<std::uint64_t>(second),
             static_cast<std::uint64_t>(first >> 64) ^ words[3] ^ key[1],
             static_cast<std::uint64_t>(first)};
    key = {key[0] + 0x9e3779b97f4a7c15, key[1] + 0xbb67ae8584caa73b};
  }
  return words;
}

}  // namespace qfarm
