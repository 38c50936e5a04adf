#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "qfarm/drivers/commands/commands.hpp"
#include "qfarm/drivers/happenings.hpp"
#include "qfarm/drivers/replay_options.hpp"
#include "qfarm/drivers/study_options.hpp"
#include "qfarm/experiment/errors.hpp"
#include "qfarm/experiment/plan/runner.hpp"
#include "qfarm/kernel/engine/simulation.hpp"

namespace qfarm {
namespace {

std::string trace_cell(std::string_view text) {
  // A spreadsheet would run a cell that begins like a formula.
  const bool like_formula = text.find_first_of("=+-@\t\r") == 0;
  if (!like_formula && text.find_first_of(",\"\r\n") == std::string_view::npos) {
    return std::string(text);
  }
  std::string cell = like_formula ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

/// The word that leads to the other element in a line of text.
std::string_view word_before_other(Happening what) {
  if (what == Happening::came_up || what == Happening::blocked) return "from";
  if (what == Happening::waits) return "for";
  return what > Happening::sent ? "on" : "to";
}

class TracePrinter final : public Tracer {
 public:
  TracePrinter(const Arguments& arguments, const Model& model)
      : filter_(arguments, model),
        from_(arguments.amount("from").value_or(0)),
        to_(arguments.amount("to").value_or(never)),
        serial_(arguments.whole("transaction", 1, std::numeric_limits<std::uint32_t>::max())),
        csv_(arguments.choice("format", {"text", "csv"}) == "csv") {
    if (from_ > to_) throw Refusal(fmt::format("--from {} is after --to {}", from_, to_));
  }

  void print_header() const {
    if (csv_) {
      fmt::print("time,element,transaction,type,event,other,detail,value\n");
    } else {
      fmt::print("{:>15}  {:20}  {:14}  event\n", "time", "element", "transaction");
    }
  }

  bool is_past_the_end() const { return latest_ > to_; }

  void record(const Simulation& simulation, const TraceEvent& event) override {
    latest_ = simulation.now();
    if (latest_ < from_ || latest_ > to_) return;
    if (serial_ && (event.transaction == nullptr || event.transaction->serial != *serial_)) return;
    const bool is_signal = event.what >= Happening::sent && event.other != nullptr;
    if (!shows(*event.element) && !(is_signal && shows(*event.other))) return;
    const std::string_view type = event.transaction != nullptr
                                      ? simulation.type_names()[event.transaction->type].c_str()
                                      : "";
    csv_ ? print_row(event, type) : print_line(event, type);
  }

 private:
  bool shows(const Element& element) {
    if (element.index() >= shown_.size()) shown_.resize(element.index() + 1);
    std::optional<bool>& shown = shown_[element.index()];
    if (!shown) shown = filter_.accepts(element.name());
    return *shown;
  }

  void print_row(const TraceEvent& event, std::string_view type) const {
    fmt::print("{},{},{},{},{},{},{},{}\n", latest_, trace_cell(event.element->name()),
               event.transaction != nullptr ? fmt::to_string(event.transaction->serial) : "",
               trace_cell(type), name_of(event.what),
               event.other != nullptr ? trace_cell(event.other->name()) : "",
               trace_cell(event.detail),
               std::isnan(event.value) ? "" : fmt::to_string(event.value));
  }

  void print_line(const TraceEvent& event, std::string_view type) const {
    std::string what(name_of(event.what));
    const bool is_subject = event.what == Happening::ran || event.what == Happening::ran_last ||
                            event.what == Happening::scheduled || event.what == Happening::changed;
    if (is_subject) what += fmt::format(" {}", event.detail);
    if (event.other != nullptr) {
      what += fmt::format(" {} {}", word_before_other(event.what), event.other->name());
    } else if (event.what == Happening::left) {
      what += " to outside";
    }
    if (!is_subject && !event.detail.empty()) what += fmt::format(" (next: {})", event.detail);
    if (!std::isnan(event.value)) {
      what += fmt::format(", {} {:.10g}", name_of_value(event.what), event.value);
    }
    fmt::print(
        "{:15.6f}  {:20}  {:14}  {}\n", latest_, event.element->name(),
        event.transaction != nullptr ? fmt::format("{} #{}", type, event.transaction->serial) : "",
        what);
  }

  ElementFilter filter_;
  double from_;
  double to_;
  std::optional<std::uint64_t> serial_;
  bool csv_;
  double latest_ = 0;
  std::vector<std::optional<bool>> shown_;
};

int trace_replication(const Arguments& arguments) {
  const Study study = load_study(arguments);
  const std::size_t index = chosen_point(arguments, study);
  const auto replication = static_cast<std::uint32_t>(
      arguments.whole("replication", 0, std::numeric_limits<std::int32_t>::max()).value_or(0));
  const auto point = study.resolve(index);
  TracePrinter printer(arguments, *point->model);

  ReplicationOrder order{.length = point->length,
                         .seed = stream_seed(study.options(), *point, replication),
                         .should_stop = [&] { return printer.is_past_the_end(); },
                         .tracer = &printer};
  if (study.options().automatic_warmup) {
    Runner runner(study.options(), [] { return false; });
    order.length.warmup = runner.choose_warmup(*point).value().warmup;
  }
  const std::string levels = study.describe(index);
  fmt::print(stderr, "point {}{}, replication {}, warm-up {}\n", index,
             levels.empty() ? "" : " (" + levels + ")", replication, order.length.warmup);

  printer.print_header();
  Replicator replicator;
  const ReplicationResult& result = replicator.run(*point->model, order);
  if (result.ending != ReplicationResult::Ending::model_error || printer.is_past_the_end()) {
    return exit_done;
  }
  std::fflush(stdout);  // so that the error follows the last event
  fmt::print(stderr, "model error {}\n", result.error);
  return exit_model_errors;
}

}  // namespace

Command trace_command() {
  return {"trace",
          "STUDY",
          "Replay one replication exactly, and print its events",
          "qfarm trace configs/computing_centre.toml --point 1 --replication 7 --to 20",
          with_study_options({
              {"point", "P", "the point, from 0 (default 0)"},
              {"replication", "R", "the replication, from 0 (default 0)"},
              {"from", "TIME", "leave out events before this model time"},
              {"to", "TIME", "stop after this model time"},
              {"element", "PATTERN", "only these elements; * is a wildcard", true},
              {"transaction", "N", "only the transaction or request of this number"},
              {"format", "text|csv", "text by default"},
          }),
          trace_replication};
}

}  // namespace qfarm
