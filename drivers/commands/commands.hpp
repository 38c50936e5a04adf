#pragma once

#include "qfarm/drivers/command_line.hpp"

namespace qfarm {

inline std::vector<Command> all_commands() { return {}; }

}  // namespace qfarm
