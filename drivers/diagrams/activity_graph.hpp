#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace qfarm::diagrams {

enum class Passage : std::uint8_t { at_once, takes_time, out_of_wait, timeout };

inline constexpr std::string_view waiting_state = "(waiting)";  // no activity can be named so

/// The activity graph of one component.
struct Process {
  /// Of signals: whether they are sent, the activity at this end, and the other component.
  using Channel = std::tuple<bool, std::string, std::string>;

  void meet(std::string_view activity) {
    if (std::ranges::find(activities, activity) == activities.end()) {
      activities.emplace_back(activity);
    }
  }

  void link(std::string_view from, std::string_view to, Passage passage, std::string text = {}) {
    meet(from);
    meet(to);
    Passage& known = arcs[{std::string(from), std::string(to), std::move(text)}];
    known = std::max(known, passage);
  }

  std::string path;
  std::vector<std::string> activities;
  std::set<std::string> firsts;
  std::set<std::string> lasts;
  std::map<std::tuple<std::string, std::string, std::string>, Passage> arcs;
  std::map<Channel, std::set<std::string>> signals;
  std::string running;
  std::string interrupted;  // by a last activity
};

/// By the components' paths.
using ActivityGraphs = std::map<std::string, Process>;

std::string to_dot(const ActivityGraphs& graphs);

}  // namespace qfarm::diagrams
