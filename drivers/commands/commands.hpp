#pragma once

#include "qfarm/drivers/command_line.hpp"

namespace qfarm {

Command check_command();
Command graph_command();
Command trace_command();

inline std::vector<Command> all_commands() {
  return {check_command(), trace_command(), graph_command()};
}

}  // namespace qfarm
