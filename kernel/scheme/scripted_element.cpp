#include "qfarm/kernel/scheme/scripted_element.hpp"

#include <fmt/core.h>

namespace qfarm {

Dice& ScriptedElement::dice(std::string_view purpose) {
  if (purpose == dice_.purpose()) return dice_;
  for (Dice& each : other_dice_) {
    if (purpose == each.purpose()) return each;
  }
  return other_dice_.emplace_front(*this, purpose);
}

void ScriptedElement::end_replication(const Transaction* transaction) const {
  trace(Happening::ended_run, transaction, nullptr);
  simulation().halt();
}

void ScriptedElement::fail_for_delay(double delay, const Transaction* transaction) const {
  fail(transaction, fmt::format("a delay or time limit must be at least 0, not {}", delay));
}

}  // namespace qfarm
