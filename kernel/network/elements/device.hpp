#pragma once

#include "qfarm/kernel/discipline/discipline.hpp"
#include "qfarm/kernel/network/parts/timetable.hpp"
#include "qfarm/kernel/network/station/facility_spec.hpp"

namespace qfarm {

struct FailureSpec {
  Law uptime;
  Law repair;
  bool by_work = false;
};

struct DeviceSpec final : FacilitySpec {
  enum class Preemption : std::uint8_t { resume, restart, resample };

  void finish(ElementReader& reader) override;
  Element& build(Simulation& simulation, Wiring& wiring) const override;

  std::int64_t channels = 1;  ///< the most that it ever has; may be `unlimited`
  Discipline::Manner manner;
  Preemption preemption = Preemption::resume;
  std::optional<Timetable> shifts;
  bool shift_end_interrupts = false;
  std::optional<FailureSpec> failures;
  bool trace_service = false;  ///< a request from a trace brings its own service time
  bool has_service = true;     ///< false if only those can come
};

}  // namespace qfarm
