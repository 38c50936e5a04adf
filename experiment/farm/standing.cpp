#include "qfarm/experiment/farm/standing.hpp"

#include <algorithm>

#include "qfarm/experiment/farm/share.hpp"
#include "qfarm/experiment/store/output.hpp"

namespace qfarm {
namespace {

Standing standing_in(const ResultsFile& results) {
  const Catalogue& catalogue = results.catalogue();
  const farm::Share share(catalogue);
  Standing standing{results.complete() ? Standing::State::complete : Standing::State::stopped};
  for (std::size_t point = 0; point < catalogue.points.size(); ++point) {
    const PointEntry& entry = catalogue.points[point];
    const std::uint32_t least =
        entry.settled ? entry.replications
                      : std::max(entry.replications + 1, catalogue.options.replications);
    standing.progress.total += share.count(point, least);
    standing.progress.finished += results.health()[point].finished;
    standing.progress.failed += results.health()[point].failed;
  }
  standing.progress.reused = standing.progress.finished;
  return standing;
}

}  // namespace

std::optional<Standing> read_standing(const std::filesystem::path& output) {
  const WorkFolder folder(follow_link(output));
  // In this order, a run that ends meanwhile is never taken for one that was killed.
  const bool is_running = folder.in_use();
  const std::optional<Heartbeat> beat = folder.heartbeat();
  const Progress by_beat = beat.value_or(Heartbeat()).progress;
  if (is_running) return Standing{Standing::State::running, by_beat, beat};

  std::optional<Standing> standing;
  if (exists(output)) standing = standing_in(ResultsFile(output));
  if (!beat && folder.journals().empty()) return standing;
  if (standing && (by_beat.total == 0 || by_beat.finished < standing->progress.finished ||
                   (standing->state == Standing::State::complete &&
                    by_beat.total <= standing->progress.finished))) {
    return standing;
  }
  return Standing{beat && beat->ended ? Standing::State::stopped : Standing::State::killed, by_beat,
                  beat};
}

}  // namespace qfarm
