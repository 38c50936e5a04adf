#include "qfarm/kernel/engine/calendar.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace qfarm {

void Calendar::reset() {
  slots_ = 2;
  tree_.assign(2 * slots_, vacant);
  actions_.resize(slots_);
  free_.assign({1, 0});
  sequence_ = 0;
  running_ = no_event;
  last_leaf_ = 0;
}

void Calendar::grow() {
  if (slots_ > slot_mask) throw std::length_error("more than 268 million events are pending");
  const std::size_t old = slots_;
  slots_ *= 2;
  tree_.resize(2 * slots_, vacant);
  std::copy_n(&tree_[old], old, &tree_[slots_]);
  actions_.resize(slots_);
  for (std::size_t slot = slots_; slot > old; --slot) {
    free_.push_back(static_cast<EventId>(slot - 1));
  }
  replay_all();
}

void Calendar::replay_all() {
  for (std::size_t node = slots_ - 1; node > 0; --node) {
    tree_[node] = earlier(tree_[2 * node], tree_[2 * node + 1]);
  }
}

// The last event's path has new winners. The one at depth d runs about 2^d events from now, which
// is time enough to fetch first its action and its path, and then what the action works on.
void Calendar::prefetch_coming_events() {
  constexpr int far = 4;
  constexpr int near = 2;
  constexpr std::size_t cached_nodes = 1024;
  constexpr std::size_t line = 64;
  const int depth = std::countr_zero(slots_);
  const std::size_t leaf = std::exchange(last_leaf_, slots_ + (tree_[1].tag & slot_mask));

  const std::size_t later = tree_[leaf >> (depth - far)].tag & slot_mask;
  __builtin_prefetch(&actions_[later]);
  for (std::size_t node = slots_ + later; node >= cached_nodes; node /= 2) {
    __builtin_prefetch(&tree_[node]);
  }
  const Action& sooner = actions_[tree_[leaf >> (depth - near)].tag & slot_mask];
  if (sooner.subject == nullptr) return;
  for (const std::size_t offset : {std::size_t{0}, line, sizeof(Transaction) - 1}) {
    __builtin_prefetch(static_cast<const char*>(sooner.subject) + offset);
  }
  for (std::size_t offset = 0; offset < 6 * line; offset += line) {
    __builtin_prefetch(static_cast<const char*>(sooner.owner) + offset);
  }
}

void Calendar::renumber() {
  std::vector<std::uint64_t> tags;
  for (std::size_t leaf = slots_; leaf < 2 * slots_; ++leaf) {
    if (tree_[leaf].time != vacant.time) tags.push_back(tree_[leaf].tag);
  }
  std::ranges::sort(tags);
  sequence_ = 0;
  for (const std::uint64_t tag : tags) {
    sequence_ += std::uint64_t{1} << slot_bits;
    const std::uint64_t slot = tag & slot_mask;
    tree_[slots_ + slot].tag = (tag >> phase_shift << phase_shift) | sequence_ | slot;
  }
  replay_all();
}

}  // namespace qfarm
