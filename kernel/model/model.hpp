#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace qfarm {

class Simulation;

struct Metric {
  enum class Kind : std::uint8_t {
    count,  ///< grows with the length of the window
    rate,   ///< a count over that length
    level,  ///< the time average of a number of requests, or of a model's own quantity
    share,  ///< from 0 to 1
    mean,   ///< of single observations, such as waits; only these can keep a histogram
    maximum,
  };

  std::string name;
  Kind kind = Kind::count;

  bool operator==(const Metric&) const = default;
};

/// When a replication ends, and what makes it fail.
struct RunLength {
  double warmup = 0;
  double duration = std::numeric_limits<double>::infinity();
  std::uint64_t completions = 0;  ///< 0 for no such end
  std::uint64_t max_requests = 10'000'000;
  std::uint64_t max_steps_per_instant = 100'000'000;
};

/// A system with all its parameters fixed. It never changes, so all threads can share it.
class Model {
 public:
  virtual ~Model() = default;

  /// Adds the elements of one replication to an empty simulation.
  virtual void build(Simulation& simulation) const = 0;
};

/// Everything that the model measures, in the order in which a replication gives the values.
std::vector<Metric> list_metrics(const Model& model);

}  // namespace qfarm
