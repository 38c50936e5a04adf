#pragma once

#include "qfarm/kernel/random/law.hpp"

namespace qfarm::laws {

/// Whether the law picks from a list of values, so that each of them comes up again and again.
bool is_listed(const Law& law);

}  // namespace qfarm::laws
