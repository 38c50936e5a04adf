#include "qfarm/experiment/estimate/estimator.hpp"

#include <cmath>

namespace qfarm {

Estimator::Estimator(const RunOptions& options, const std::vector<Column>& columns)
    : Estimator(options, columns, {}) {
  tracked_.reserve(columns.size());
  for (std::uint32_t column = 0; column < columns.size(); ++column) track(columns, column);
}

Estimator::Estimator(const RunOptions& options, const std::vector<Column>& columns,
                     const std::vector<std::uint32_t>& chosen)
    : confidence_(options.confidence),
      antithetic_(options.antithetic),
      ignore_errors_(options.ignore_errors) {
  for (const std::uint32_t column : chosen) track(columns, column);
}

void Estimator::track(const std::vector<Column>& columns, std::uint32_t column) {
  Tracked& tracked = tracked_.emplace_back(Tracked{.column = column});
  if (columns[column].source != Column::Source::quantile) return;
  tracked.probability = columns[column].probability;
  // The quantiles of one metric stand together, and share a pool.
  if (pools_.empty() || pools_.back().histogram != columns[column].index) {
    pools_.push_back({.histogram = columns[column].index});
  }
  tracked.pool = static_cast<std::uint32_t>(pools_.size() - 1);
}

void Estimator::add(const Record& record) {
  if (record.status != Status::done) {
    failed_ = failed_ || (record.status != Status::not_run && !ignore_errors_);
    return;
  }
  growth_.add(record.trend);
  for (Tracked& tracked : tracked_) tracked.singles.add(record.values[tracked.column]);
  if (!antithetic_) {
    for (Pool& pool : pools_) pool.values.add(record.histograms[pool.histogram]);
  } else if (first_of_pair_.status != Status::done) {
    first_of_pair_ = record;
  } else if (first_of_pair_.replication / 2 == record.replication / 2) {
    add_pair(first_of_pair_, &record);
    first_of_pair_.status = Status::not_run;
  } else {
    add_pair(first_of_pair_, nullptr);
    first_of_pair_ = record;
  }
}

// A replication without its partner is still independent of all others, so it counts alone.
void Estimator::add_pair(const Record& first, const Record* second) {
  for (Tracked& tracked : tracked_) {
    tracked.pairs.add(mean_of_pair(first.values[tracked.column],
                                   second != nullptr ? second->values[tracked.column] : no_value));
  }
  for (auto& [histogram, values] : pools_) {
    values.add(second != nullptr ? pool(first.histograms[histogram], second->histograms[histogram])
                                 : first.histograms[histogram]);
  }
}

PointEstimates Estimator::finish() const {
  if (first_of_pair_.status != Status::done) return estimates();
  Estimator closed = *this;
  closed.add_pair(first_of_pair_, nullptr);
  return closed.estimates();
}

PointEstimates Estimator::estimates() const {
  PointEstimates result{.growing = growth_.growing()};
  result.columns.reserve(tracked_.size());
  for (const Tracked& tracked : tracked_) {
    Estimate& estimate = result.columns.emplace_back(
        Estimate{no_value, no_value, no_value, no_value, tracked.singles.count()});
    if (failed_) continue;
    estimate.std_dev = std::sqrt(tracked.singles.variance());
    if (tracked.pool) {
      const QuantileEstimate quantile =
          pools_[*tracked.pool].values.estimate(tracked.probability, confidence_);
      estimate.value = quantile.value;
      estimate.low = quantile.low;
      estimate.high = quantile.high;
      estimate.thin_tail = quantile.thin_tail;
    } else {
      const Moments& independent = antithetic_ ? tracked.pairs : tracked.singles;
      const double half_width = independent.margin((1 - confidence_) / 2);
      estimate.value = independent.mean();
      estimate.low = estimate.value - half_width;
      estimate.high = estimate.value + half_width;
    }
  }
  return result;
}

}  // namespace qfarm
