#pragma once

#include <cstdint>

namespace qfarm {

/// The value that Student's t with `freedom` degrees exceeds with probability `tail`, which is at
/// most a half. NaN for no degrees. The same on every processor, and quick when asked again.
double student_critical(double tail, std::uint64_t freedom);

}  // namespace qfarm
