#pragma once

#include <cstdint>
#include <vector>

#include "qfarm/kernel/model/model.hpp"

namespace qfarm {

/// The metrics that give the mean of an element's versions: `disk.utilization` beside
/// `disk[0].utilization`, and both `site[0].disk.x` and `site.disk.x` beside `site[0].disk[1].x`.
class VersionMeans {
 public:
  VersionMeans() = default;
  explicit VersionMeans(const std::vector<Metric>& metrics);

  /// After the elements that gave the metrics. This object must outlive the replication.
  void add_to(Simulation& simulation) const;

  struct Mean {
    Metric metric;
    std::vector<std::uint32_t> members;
  };

  const std::vector<Mean>& means() const { return means_; }

 private:
  std::vector<Mean> means_;
};

}  // namespace qfarm
