// Runs a study with one thread in each rank, and prints what it cost rank 0 to feed them.

#include <cstdio>

#include "qfarm/experiment/farm/run.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: coordinator STUDY\n", stderr);
    return 2;
  }
  const std::filesystem::path file = argv[1];
  const qfarm::RunOutcome outcome =
      qfarm::run_study(qfarm::Study::load(file, {}, qfarm::standard_registry()),
                       {.output = file.string() + ".h5", .threads = 1});
  if (!outcome.is_leader) return 0;
  const auto messages = static_cast<double>(outcome.messages);
  const auto replications = static_cast<double>(outcome.progress.finished);
  std::printf(
      "%.0f messages of %.0f replications; %.1f us a message, %.2f us a replication; "
      "busy %.2f%% of the time\n",
      messages, replications / messages, 1e6 * outcome.coordinator_seconds / messages,
      1e6 * outcome.coordinator_seconds / replications,
      100 * outcome.coordinator_seconds / outcome.progress.seconds);
}
