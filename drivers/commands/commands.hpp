#pragma once

#include "qfarm/drivers/command_line.hpp"

namespace qfarm {

Command check_command();

inline std::vector<Command> all_commands() { return {check_command()}; }

}  // namespace qfarm
