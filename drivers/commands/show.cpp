#include <fmt/format.h>

#include <algorithm>

#include "qfarm/drivers/commands/commands.hpp"
#include "qfarm/drivers/summary.hpp"
#include "qfarm/drivers/terminal.hpp"
#include "qfarm/experiment/errors.hpp"
#include "qfarm/experiment/study/words.hpp"

namespace qfarm {
namespace {

std::vector<std::size_t> metrics_to_show(const Catalogue& catalogue,
                                         std::vector<std::string> patterns) {
  const std::vector<std::string>& names = catalogue.metrics;
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(names, std::bind_front(loading::matches_pattern, pattern))) {
      throw Refusal(fmt::format("--metric {} matches no metric; {}", pattern,
                                hint(pattern, {names.begin(), names.end()})));
    }
  }
  if (patterns.empty()) patterns.emplace_back("*");
  std::vector<std::size_t> chosen;
  for (std::size_t metric = 0; metric < names.size(); ++metric) {
    const auto matches = [&](const auto& each) {
      return loading::matches_pattern(each, names[metric]);
    };
    if (std::ranges::any_of(patterns, matches)) chosen.push_back(metric);
  }
  return chosen;
}

int show_results(const Arguments& arguments) {
  const Format format = chosen_format(arguments);
  const ResultsFile results(arguments.operands.front());
  const Catalogue& catalogue = results.catalogue();
  const std::vector<std::size_t> metrics = metrics_to_show(catalogue, arguments.texts("metric"));

  std::vector<std::string> header = point_header(catalogue);
  header.insert(header.end(), {"metric", "estimate"});
  if (format != Format::table) header.insert(header.end(), {"ci_low", "ci_high"});
  header.emplace_back("n_replications");
  Table table(format, header);
  for (std::size_t point = 0; point < catalogue.points.size(); ++point) {
    const std::vector<Estimate> estimates = results.estimates_at(point);
    for (const std::size_t metric : metrics) {
      const Estimate& estimate = estimates[metric];
      std::vector<Table::Cell> row = point_cells(catalogue, point);
      row.emplace_back(catalogue.metrics[metric]);
      if (format == Format::table) {
        row.emplace_back(format_estimate(estimate));
      } else {
        row.insert(row.end(), {estimate.value, estimate.low, estimate.high});
      }
      row.emplace_back(static_cast<double>(estimate.replications));
      table.add(row);
    }
  }
  table.finish();
  warn_if_partial(results);
  print_doubts(results);
  return exit_done;
}

}  // namespace

Command show_command() {
  return {.name = "show",
          .operand = "FILE",
          .summary = "Print the estimates in a results file, with their intervals",
          .example = "qfarm show mmc.h5 --metric '*.response_time' --format csv",
          .options = {{"metric", "PATTERN", "only these metrics; * stands for any text", true},
                      format_option()},
          .run = show_results};
}

}  // namespace qfarm
