#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "qfarm/drivers/commands/commands.hpp"
#include "qfarm/drivers/job_folder.hpp"
#include "qfarm/drivers/progress_bar.hpp"
#include "qfarm/drivers/summary.hpp"
#include "qfarm/drivers/terminal.hpp"
#include "qfarm/experiment/errors.hpp"
#include "qfarm/experiment/farm/standing.hpp"

namespace qfarm {
namespace {

using State = Standing::State;
using Standings = std::vector<std::pair<std::filesystem::path, Standing>>;

std::string name_of(State state) {
  constexpr std::array names{"running", "stopped", "killed", "complete"};
  return names.at(static_cast<std::size_t>(state));
}

/// The output and, for as long as they have more to tell, the shards of its job array.
Standings read_standings(const std::filesystem::path& output) {
  Standings all;
  for (const std::filesystem::path& shard : JobFolder(output).shards()) {
    if (const auto standing = read_standing(shard)) all.emplace_back(shard, *standing);
  }
  if (const auto whole = read_standing(output)) {
    const auto is_complete = [](const auto& each) { return each.second.state == State::complete; };
    if (whole->state == State::complete && std::ranges::all_of(all, is_complete)) all.clear();
    all.emplace_back(output, *whole);
  }
  if (all.empty()) {
    throw IoError(fmt::format(
        "there is no {}, and no run has begun it{}", output.string(),
        exists(JobFolder(output).path()) ? "; squeue shows whether its job still waits" : ""));
  }
  return all;
}

std::string describe_standing(const Standing& standing) {
  std::string line = name_of(standing.state);
  if (standing.state == State::running && standing.last_run) {
    line +=
        fmt::format(" as process {} on {}", standing.last_run->process, standing.last_run->host);
  }
  if (standing.progress.total > 0) line += ", " + describe_progress(standing.progress);
  if (const auto left = standing.progress.seconds_left()) {
    line += fmt::format(", {} left on {}", format_duration(*left),
                        counted(standing.progress.workers, "thread"));
  }
  return line;
}

void print_for_people(const Standings& all) {
  for (const auto& [path, standing] : all) {
    print_output(printable(path.string() + ": " + describe_standing(standing)) + '\n');
    if (standing.state != State::running && standing.progress.failed > 0 && exists(path)) {
      print_failures(ResultsFile(path));
    }
  }
  if (std::ranges::any_of(all, [](const auto& each) {
        return each.second.state == State::stopped || each.second.state == State::killed;
      })) {
    print_output("The same command continues.\n");
  }
}

void print_for_programs(const Standings& all, Format format) {
  Table table(format, {"file", "state", "finished", "total", "failed", "seconds_left"});
  for (const auto& [path, standing] : all) {
    const Progress& progress = standing.progress;
    table.add({path.string(), name_of(standing.state), static_cast<double>(progress.finished),
               static_cast<double>(progress.total), static_cast<double>(progress.failed),
               standing.state == State::complete ? 0 : progress.seconds_left().value_or(NAN)});
  }
  table.finish();
}

int print_status(const Arguments& arguments) {
  const Format format = chosen_format(arguments);
  const Standings all = read_standings(arguments.operands.front());
  if (format == Format::table) {
    print_for_people(all);
  } else {
    print_for_programs(all, format);
  }
  return exit_done;
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .operand = "FILE",
          .summary = "Print the progress, failures and time left of a run",
          .example = "qfarm status mmc.h5",
          .options = {format_option()},
          .run = print_status};
}

}  // namespace qfarm
