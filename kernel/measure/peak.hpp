#pragma once

#include <algorithm>
#include <cstdint>

namespace qfarm {

/// A count, and the most that it has been for any length of time. A level that is passed through
/// within one instant, as when a request joins a queue just as another leaves it, sets no record.
class Peak {
 public:
  void raise(double now, std::int64_t by = 1) {
    if (level_ + by > most_) [[unlikely]] {
      confirm(now);
    }
    level_ += by;
  }

  void lower(double now, std::int64_t by = 1) {
    if (level_ > most_) [[unlikely]] {
      confirm(now);
    }
    level_ -= by;
  }

  void restart(double now) {
    most_ = 0;
    since_ = now;
  }

  std::int64_t level() const { return level_; }
  double most() const { return static_cast<double>(std::max(most_, level_)); }

 private:
  void confirm(double now) {
    if (now > since_) most_ = std::max(most_, level_);
    since_ = now;
  }

  std::int64_t level_ = 0;
  std::int64_t most_ = 0;
  double since_ = 0;  // of the last change, whenever the level is above the record
};

}  // namespace qfarm
