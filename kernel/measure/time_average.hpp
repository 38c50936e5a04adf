#pragma once

namespace qfarm {

/// The area under a level that changes in steps.
class TimeAverage {
 public:
  void set(double now, double level) {
    area_ = area(now);
    since_ = now;
    level_ = level;
  }

  void change(double now, double by) { set(now, level_ + by); }

  /// Forgets the area, and keeps the level.
  void restart(double now) {
    area_ = 0;
    since_ = now;
  }

  double level() const { return level_; }
  double area(double now) const { return area_ + level_ * (now - since_); }

 private:
  double area_ = 0;
  double since_ = 0;
  double level_ = 0;
};

}  // namespace qfarm
