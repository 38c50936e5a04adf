#include "qfarm/kernel/measure/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace qfarm {
namespace {

// A bucket's index is the value's exponent and first 7 bits of fraction, rounded: no logarithm.
constexpr int bits_below_bucket = 45;
constexpr std::int32_t buckets_per_octave = 128;
constexpr std::uint64_t half_bucket = std::uint64_t{1} << (bits_below_bucket - 1);

std::uint64_t bits_of_middle(std::int32_t bucket) {
  return static_cast<std::uint64_t>(bucket) << bits_below_bucket;
}

}  // namespace

void Histogram::Side::widen_to(std::int32_t index) {
  const std::int32_t start = index - index % buckets_per_octave;
  if (counts.empty()) first = start;
  if (index < first) {
    counts.insert(counts.begin(), first - start, 0);
    first = start;
  } else {
    counts.resize(start + buckets_per_octave - first);
  }
}

inline std::uint64_t& Histogram::count_of(std::int32_t bucket) {
  if (bucket == 0) return zeros_;
  Side& side = bucket > 0 ? positive_ : negative_;
  const std::int32_t index = std::abs(bucket);
  if (static_cast<std::size_t>(index - side.first) >= side.counts.size()) [[unlikely]] {
    side.widen_to(index);
  }
  return side.counts[index - side.first];
}

void Histogram::add(double value) {
  if (!std::isnan(value)) ++count_of(bucket_of(value));
}

void Histogram::add(const SparseHistogram& other) {
  for (const Bucket& bucket : other) count_of(bucket.index) += bucket.count;
}

void Histogram::clear() {
  std::ranges::fill(positive_.counts, 0);
  std::ranges::fill(negative_.counts, 0);
  zeros_ = 0;
}

SparseHistogram Histogram::sparse() const {
  SparseHistogram buckets;
  const auto append = [&](const Side& side, std::int32_t sign) {
    std::int32_t index = side.first;
    for (const std::uint64_t count : side.counts) {
      if (count > 0) buckets.push_back({sign * index, count});
      ++index;
    }
  };
  append(negative_, -1);
  std::ranges::reverse(buckets);
  if (zeros_ > 0) buckets.push_back({0, zeros_});
  append(positive_, 1);
  return buckets;
}

std::int32_t Histogram::bucket_of(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
  const auto index = static_cast<std::int32_t>((bits + half_bucket) >> bits_below_bucket);
  return value < 0 ? -index : index;
}

double Histogram::middle(std::int32_t bucket) {
  return std::copysign(std::bit_cast<double>(bits_of_middle(std::abs(bucket))), bucket);
}

double Histogram::lower_edge(std::int32_t bucket) {
  if (bucket == 0) return 0;
  if (bucket < 0) return -upper_edge(-bucket);
  return std::bit_cast<double>(bits_of_middle(bucket) - half_bucket);
}

double Histogram::upper_edge(std::int32_t bucket) {
  if (bucket == 0) return 0;
  if (bucket < 0) return -lower_edge(-bucket);
  if (std::isinf(middle(bucket))) return std::numeric_limits<double>::infinity();
  return std::bit_cast<double>(bits_of_middle(bucket) + half_bucket);
}

}  // namespace qfarm
