#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "qfarm/drivers/commands/commands.hpp"
#include "qfarm/drivers/compare_answer.hpp"
#include "qfarm/drivers/doubts.hpp"
#include "qfarm/drivers/summary.hpp"
#include "qfarm/drivers/terminal.hpp"

namespace qfarm {
namespace {

constexpr std::size_t most_ranked_rows = 25;
constexpr std::size_t most_left_out_named = 5;

std::string name_of(Feasibility feasibility) {
  if (feasibility == Feasibility::met) return "met";
  return feasibility == Feasibility::unclear ? "unclear" : "violated";
}

// To three significant digits, or to a whole number if that is finer.
std::string rounded_outward(double value, bool up) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  const double unit = std::min(std::pow(10, std::floor(std::log10(value)) - 2), 1.0);
  const double steps = up ? std::ceil(value / unit - 1e-9) : std::floor(value / unit + 1e-9);
  return fmt::format("{:.9g}", steps * unit);
}

std::string distance_text(const Standing& standing) {
  const double low = standing.behind_low;
  const double high = standing.behind_high;
  if (std::isnan(high)) return "-";
  if (low == high) return fmt::format("{:.6g}", high);
  return rounded_outward(low, false) + " to " + rounded_outward(high, true);
}

class ComparisonPrinter {
 public:
  ComparisonPrinter(const Question& question, const Answer& answer, const ResultsFile& file)
      : question_(question),
        answer_(answer),
        file_(file),
        catalogue_(file.catalogue()),
        candidates_(std::ranges::count_if(
            answer.ranked, [](const RankedPoint& one) { return one.standing.may_be_best; })) {}

  void print_data(Format format) const {
    std::vector<std::string> header = point_header(catalogue_);
    header.insert(header.end(), {"metric", "estimate", "ci_low", "ci_high", "verdict",
                                 "constraints", "remark", "behind_best_low", "behind_best_high"});
    if (question_.baseline)
      header.insert(header.end(), {"difference", "difference_low", "difference_high"});
    Table table(format, header);
    const auto add = [&](const RankedPoint& one, const std::string& verdict,
                         const std::string& constraints) {
      std::vector<Table::Cell> row = point_cells(catalogue_, one.point);
      row.insert(row.end(), {question_.goal.name, one.estimate.value, one.estimate.low,
                             one.estimate.high, verdict, constraints, remark(one.point),
                             one.standing.behind_low, one.standing.behind_high});
      const auto [value, low, high] = one.from_baseline;
      if (question_.baseline) row.insert(row.end(), {value, low, high});
      table.add(row);
    };
    for (const RankedPoint& one : answer_.ranked) add(one, verdict(one), name_of(one.feasibility));
    for (const LeftOutPoint& one : answer_.left_out) {
      add({one.point, {no_value, no_value, no_value}}, "left out", "unclear");
    }
    table.finish();
  }

  void print_for_people() const {
    std::vector<std::string> texts;
    for (const Constraint& constraint : question_.constraints) texts.push_back(constraint.text());
    std::string field = counted(catalogue_.points.size(), "point");
    if (!answer_.left_out.empty()) field = fmt::format("{} of {}", answer_.ranked.size(), field);
    say(fmt::format(
        "{} {}{}{}, among {} at {:.6g}% confidence:", question_.maximize ? "Highest" : "Lowest",
        question_.goal.name, texts.empty() ? "" : " with ", fmt::join(texts, " and "), field,
        100 * catalogue_.options.confidence));
    say("");
    print_conclusion();
    if (question_.baseline) print_baseline(*question_.baseline);
    say("");
    print_ranking();
  }

 private:
  static void say(const std::string& line) { print_output(printable(line) + "\n"); }

  std::string verdict(const RankedPoint& one) const {
    if (one.feasibility == Feasibility::violated) return "infeasible";
    if (!one.standing.may_be_best) return "worse";
    return candidates_ == 1 && one.is_safe() ? "best" : "may be best";
  }

  static std::string figure(const Estimate& estimate) {
    return estimate.low == estimate.high ? fmt::format("{:.6g}", estimate.value)
                                         : format_estimate(estimate);
  }

  std::string remark(std::size_t point) const {
    if (file_.health()[point].growing) return "growing";
    return file_.health()[point].too_short ? "too short" : "";
  }

  std::string limits() const {
    return question_.constraints.size() > 1 ? "the constraints" : "the constraint";
  }

  std::string introduce(const RankedPoint& one) const {
    std::vector<std::string> figures;
    if (!question_.goal.is_factor)
      figures.push_back(question_.goal.name + " " + figure(one.estimate));
    for (const std::size_t i : constraints_to_show()) {
      figures.push_back(question_.constraints[i].quantity.name + " " + figure(one.limited[i]));
    }
    return fmt::format("{}{}{}", catalogue_.describe(one.point), figures.empty() ? "" : ", with ",
                       fmt::join(figures, " and "));
  }

  void print_close_race(const RankedPoint& safe) const {
    const RankedPoint& first = answer_.ranked.front();
    say(fmt::format("{} may be the best. The {} is {}.", counted(candidates_, "point"),
                    &safe == &first ? "likeliest" : "safe choice", introduce(safe)));
    if (std::isfinite(safe.standing.behind_high)) {
      say(fmt::format("Its {} is at most {} from that of the true best.", question_.goal.name,
                      rounded_outward(safe.standing.behind_high, true)));
    }
    if (&safe == &first) return;
    const std::string name = catalogue_.describe(first.point);
    say(first.unsteady
            ? fmt::format("The estimate of {} is no worse, but its population keeps growing.", name)
            : fmt::format("It is unclear whether {} meets {}.", name, limits()));
  }

  void print_conclusion() const {
    if (candidates_ == 0) {
      say(fmt::format("No point meets {}.", limits()));
      return;
    }
    const auto first = answer_.ranked.begin();
    const auto last = first + candidates_;
    const auto safe = std::ranges::find_if(first, last, &RankedPoint::is_safe);
    const RankedPoint& chosen = safe == last ? *first : *safe;
    if (safe == last) {
      say(fmt::format("No point is sure to meet {}{}. The best that may is {}.", limits(),
                      chosen.unsteady ? " in a steady state" : "", introduce(chosen)));
    } else if (candidates_ == 1) {
      say(fmt::format("The best is {}.", introduce(chosen)));
    } else if (chosen.standing.behind_high == 0) {
      say(fmt::format("The best is {}; {} can at most tie with it.", introduce(chosen),
                      counted(candidates_ - 1, "other point")));
    } else {
      print_close_race(chosen);
    }
    if (safe == last || chosen.standing.behind_high > 0) {
      say(file_.health()[chosen.point].finished < 2
              ? "One replication gives no intervals; run more."
              : "More replications or longer runs would narrow this down.");
    }
    if (file_.health()[chosen.point].growing) {
      say(fmt::format("Beware: the population of point {} keeps growing, so it may be overloaded.",
                      chosen.point));
    }
  }

  void print_baseline(std::size_t baseline) const {
    std::size_t lower = 0;
    std::size_t higher = 0;
    for (const RankedPoint& one : answer_.ranked) {
      lower += one.from_baseline.high < 0 ? 1 : 0;
      higher += one.from_baseline.low > 0 ? 1 : 0;
    }
    say(fmt::format("Against {}, {} is lower at {}, higher at {}, and not clearly different at {}.",
                    catalogue_.describe(baseline), question_.goal.name, counted(lower, "point"),
                    higher, answer_.ranked.size() - 1 - lower - higher));
  }

  // Each metric that a constraint limits, once, unless the table has it already.
  std::vector<std::size_t> constraints_to_show() const {
    std::vector<std::size_t> shown;
    std::vector<std::string> names = {question_.goal.name};
    for (std::size_t i = 0; i < question_.constraints.size(); ++i) {
      const Quantity& quantity = question_.constraints[i].quantity;
      if (quantity.is_factor || std::ranges::find(names, quantity.name) != names.end()) continue;
      names.push_back(quantity.name);
      shown.push_back(i);
    }
    return shown;
  }

  std::vector<Table::Cell> ranking_row(const RankedPoint& one,
                                       const std::vector<std::size_t>& limited) const {
    std::vector<Table::Cell> row = point_cells(catalogue_, one.point);
    if (!question_.goal.is_factor) row.emplace_back(figure(one.estimate));
    for (const std::size_t i : limited) row.emplace_back(figure(one.limited[i]));
    row.emplace_back(distance_text(one.standing));
    const auto [value, low, high] = one.from_baseline;
    if (question_.baseline) {
      row.emplace_back(one.point == question_.baseline ? "baseline" : figure({value, low, high}));
    }
    row.emplace_back(verdict(one) +
                     (one.feasibility == Feasibility::unclear ? ", may be infeasible" : "") +
                     (remark(one.point).empty() ? "" : ", " + remark(one.point)));
    return row;
  }

  void print_ranking() const {
    const std::vector<std::size_t> limited = constraints_to_show();
    std::vector<std::string> header = point_header(catalogue_);
    if (!question_.goal.is_factor) header.push_back(question_.goal.name);
    for (const std::size_t i : limited) header.push_back(question_.constraints[i].quantity.name);
    header.emplace_back("behind the best");
    if (question_.baseline) header.push_back(fmt::format("minus point {}", *question_.baseline));
    header.emplace_back("verdict");
    Table table(Format::table, header);
    const std::size_t rows = std::min(answer_.ranked.size(), most_ranked_rows);
    for (std::size_t i = 0; i < rows; ++i) table.add(ranking_row(answer_.ranked[i], limited));
    table.finish();
    if (rows < answer_.ranked.size()) {
      say(fmt::format("... and {} more; --format csv lists them all.",
                      answer_.ranked.size() - rows));
    }
  }

  const Question& question_;
  const Answer& answer_;
  const ResultsFile& file_;
  const Catalogue& catalogue_;
  std::ptrdiff_t candidates_;
};

void warn_of_limits(const Answer& answer, const ResultsFile& file) {
  const std::size_t named = std::min(answer.left_out.size(), most_left_out_named);
  for (std::size_t i = 0; i < named; ++i) {
    print_warning(fmt::format("{} is left out, since {}",
                              file.catalogue().describe(answer.left_out[i].point),
                              answer.left_out[i].reason));
  }
  if (named < answer.left_out.size()) {
    print_warning(fmt::format("{} more are left out", answer.left_out.size() - named));
  }
  if (!file.has_observations()) {
    print_warning(
        "the study has keep_observations = false, so replications cannot be paired and "
        "the intervals are wider than they need be");
  }
  warn_if_partial(file);
  print_doubts(file);
}

int compare_points(const Arguments& arguments) {
  const Format format = chosen_format(arguments);
  const ResultsFile file(arguments.operands.front());
  const Question question = Question::read(arguments, file.catalogue());
  const Answer answer = answer_question(question, file);
  const ComparisonPrinter printer(question, answer, file);
  if (format == Format::table) {
    printer.print_for_people();
  } else {
    printer.print_data(format);
  }
  warn_of_limits(answer, file);
  return exit_done;
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .operand = "FILE",
      .summary = "Find the points that may be the best",
      .example =
          "qfarm compare capacity.h5 --minimize cost --subject-to 'done.response_time.p99 < 0.2'",
      .options = {{"minimize", "METRIC", "the best has the least of this metric or factor"},
                  {"maximize", "METRIC", "the best has the most of it"},
                  {"subject-to", "LIMIT",
                   "a limit such as 'cpu.utilization <= 0.8'; may be repeated", true},
                  {"baseline", "POINT",
                   "also give differences from this point: its number, or levels such as "
                   "servers=2,load=0.5"},
                  format_option()},
      .run = compare_points};
}

}  // namespace qfarm
