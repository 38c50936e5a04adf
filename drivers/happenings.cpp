#include "qfarm/drivers/happenings.hpp"

#include <utility>

namespace qfarm {
namespace {

std::pair<std::string_view, std::string_view> words_for_happening(Happening what) {
  // clang-format off
  switch (what) {
    case Happening::created: return {"created", ""};
    case Happening::copied: return {"copied", "original"};
    case Happening::arrived: return {"arrived", ""};
    case Happening::passed: return {"passed", ""};
    case Happening::started: return {"started", "work"};
    case Happening::interrupted: return {"interrupted", "work"};
    case Happening::finished: return {"finished", ""};
    case Happening::blocked: return {"blocked", ""};
    case Happening::dropped: return {"dropped", ""};
    case Happening::timed_out: return {"timed_out", "original"};
    case Happening::backed_off: return {"backed_off", "delay"};
    case Happening::withdrawn: return {"withdrawn", ""};
    case Happening::abandoned: return {"abandoned", ""};
    case Happening::completed: return {"completed", "response"};
    case Happening::lost: return {"lost", ""};
    case Happening::discarded: return {"discarded", ""};
    case Happening::took: return {"took", "segment"};
    case Happening::freed: return {"freed", "segment"};
    case Happening::failed: return {"failed", "channel"};
    case Happening::repaired: return {"repaired", "channel"};
    case Happening::shift: return {"shift", "channels"};
    case Happening::ran: return {"ran", ""};
    case Happening::ran_last: return {"ran_last", ""};
    case Happening::scheduled: return {"scheduled", "delay"};
    case Happening::waits: return {"waits", "limit"};
    case Happening::left: return {"left", ""};
    case Happening::went_down: return {"went_down", ""};
    case Happening::came_up: return {"came_up", ""};
    case Happening::suspended: return {"suspended", ""};
    case Happening::ended_run: return {"ended_run", ""};
    case Happening::sent: return {"send", ""};
    case Happening::activated: return {"activate", "at"};
    case Happening::passivated: return {"passivate", ""};
    case Happening::delayed: return {"delay", ""};
    case Happening::released: return {"release", "at"};
    case Happening::excluded: return {"exclude", ""};
    case Happening::destroyed: return {"destroy", ""};
    case Happening::changed: return {"set", "to"};
  }
  // clang-format on
  return {};
}

}  // namespace

std::string_view name_of(Happening what) { return words_for_happening(what).first; }
std::string_view name_of_value(Happening what) { return words_for_happening(what).second; }

}  // namespace qfarm
