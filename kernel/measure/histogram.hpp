#pragma once

#include <cstdint>
#include <vector>

namespace qfarm {

struct Bucket {
  std::int32_t index = 0;
  std::uint64_t count = 0;

  bool operator==(const Bucket&) const = default;
};

/// The buckets that are not empty, by rising index.
using SparseHistogram = std::vector<Bucket>;

/// Counts values in buckets at most 1% wide. Bucket 0 holds zero, and those below it the
/// negative values. Memory depends on the range of the values, not on their number.
class Histogram {
 public:
  void add(double value);
  void add(const SparseHistogram& other);
  void clear();
  SparseHistogram sparse() const;

  static std::int32_t bucket_of(double value);
  static double lower_edge(std::int32_t bucket);
  static double upper_edge(std::int32_t bucket);
};

}  // namespace qfarm
