#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace qfarm {

/// Records that never move, and are used again once given back. `T` has a `T* next`, which links
/// the free ones. A record comes as it was left, so that any buffers in it are used again too.
template <class T>
class Pool {
 public:
  bool has_spare() const { return free_ != nullptr; }
  /// How many records were taken since the reset, each counted once.
  std::size_t used() const { return used_; }

  T& take() {
    if (free_ == nullptr) [[unlikely]] {
      return take_unused();
    }
    T& record = *free_;
    free_ = record.next;
    return record;
  }

  void give_back(T& record) {
    record.next = free_;
    free_ = &record;
  }

  /// Takes all records back, and keeps the memory.
  void reset() {
    free_ = nullptr;
    used_ = 0;
  }

  /// Visits every record taken since the reset, the free ones too, in a repeatable order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t i = 0; i < used_; ++i) visit(chunks_[i / chunk_size][i % chunk_size]);
  }

 private:
  static constexpr std::size_t chunk_size = 64;

  [[gnu::noinline]] T& take_unused() {
    if (used_ == chunks_.size() * chunk_size) chunks_.push_back(std::make_unique<T[]>(chunk_size));
    const std::size_t index = used_++;
    return chunks_[index / chunk_size][index % chunk_size];
  }

  T* free_ = nullptr;
  std::size_t used_ = 0;
  std::vector<std::unique_ptr<T[]>> chunks_;
};

}  // namespace qfarm
