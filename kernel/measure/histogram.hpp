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
  /// NaN is not counted.
  void add(double value);
  void add(const SparseHistogram& other);
  void clear();
  SparseHistogram sparse() const;

  static std::int32_t bucket_of(double value);
  static double lower_edge(std::int32_t bucket);
  static double upper_edge(std::int32_t bucket);
  /// The number with 8 significant bits that the bucket's values round to, such as 5 or 0.25.
  static double middle(std::int32_t bucket);

 private:
  /// The counts of a run of buckets of one sign, by the size of their index.
  struct Side {
    std::int32_t first = 0;
    std::vector<std::uint64_t> counts;

    void widen_to(std::int32_t index);
  };

  std::uint64_t& count_of(std::int32_t bucket);

  Side positive_;
  Side negative_;
  std::uint64_t zeros_ = 0;
};

}  // namespace qfarm
