#pragma once

#include <type_traits>

#include "qfarm/kernel/scheme/activity.hpp"

// The ways for an activity to end. Each is a value that does nothing until it is returned.

namespace qfarm {

/// What all synchronisations are made of.
class [[nodiscard]] Synchronisation {
 public:
  explicit Synchronisation(const Step& step) : step_(step) {}
  const Step& step() const { return step_; }

 private:
  Step step_;
};

/// One that any device's activity may return.
struct [[nodiscard]] EndOfVisit : Synchronisation {
  using Synchronisation::Synchronisation;
};

/// One that any activity may return.
struct [[nodiscard]] EndOfReplication : Synchronisation {
  using Synchronisation::Synchronisation;
};

// NOLINTBEGIN(google-explicit-constructor): `return leave();` needs these to convert

/// What an activity of the device component `Process` returns.
template <class Process>
class [[nodiscard]] Next : public Synchronisation {
 public:
  using Synchronisation::Synchronisation;
  Next(const EndOfVisit& end) : Synchronisation(end) {}
  Next(const EndOfReplication& end) : Synchronisation(end) {}
};

/// What an activity of the generator component `Process` returns.
template <class Process>
class [[nodiscard]] NextTick : public Synchronisation {
 public:
  using Synchronisation::Synchronisation;
  NextTick(const EndOfReplication& end) : Synchronisation(end) {}
};

// NOLINTEND(google-explicit-constructor)

template <auto Method>
concept DeviceActivity = std::is_same_v<ResultOf<Method>, Next<ProcessOf<Method>>>;

struct [[nodiscard]] EndOfService : EndOfVisit {
  using EndOfVisit::EndOfVisit;

  /// Limits the wait in a queue. If it is still there after `limit`, the activity `OnTimeout` runs.
  template <auto OnTimeout>
  requires DeviceActivity<OnTimeout> ResultOf<OnTimeout> within(double limit)
  const {
    return ResultOf<OnTimeout>(Step{step().kind, &activity_of<OnTimeout>, limit, step().target});
  }
};

/// Goes on at `Method` once `delay` has passed.
template <auto Method>
ResultOf<Method> after(double delay) {
  return ResultOf<Method>(Step{Step::Kind::after, &activity_of<Method>, delay});
}

/// Goes on at `Method` when the transaction is released, or the generator activated.
template <auto Method>
ResultOf<Method> suspend() {
  return ResultOf<Method>(Step{Step::Kind::suspend, &activity_of<Method>});
}

/// Finishes service in the direction that has been set, which by default is this device again.
inline EndOfService finish() { return EndOfService({Step::Kind::finish}); }

/// Sets the direction, and finishes service.
inline EndOfService move_to(const DeviceRef& direction) {
  return EndOfService({Step::Kind::move, nullptr, 0, direction});
}

/// Finishes service directed outside, which completes the transaction.
inline EndOfVisit leave() { return EndOfVisit({Step::Kind::leave}); }

/// Starts the transaction on a device inside this node. `Method` runs when it comes back up.
template <auto Method>
requires DeviceActivity<Method> ResultOf<Method> go_down(const DeviceRef& inner) {
  return ResultOf<Method>(Step{Step::Kind::down, &activity_of<Method>, 0, inner});
}

/// Takes the transaction off its devices, and keeps it for the model to send again.
inline EndOfVisit exclude() { return EndOfVisit({Step::Kind::exclude}); }

/// Ends the transaction without counting it as completed.
inline EndOfVisit destroy() { return EndOfVisit({Step::Kind::destroy}); }

inline EndOfReplication end_replication() { return EndOfReplication({Step::Kind::end}); }

/// A component that only finishes service at once. As a queue, it is a plain waiting line.
struct Forward {
  DeviceRef to;

  Next<Forward> start(Visit& /*visit*/) const { return move_to(to); }
};

}  // namespace qfarm
