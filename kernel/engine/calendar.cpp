#include "qfarm/kernel/engine/calendar.hpp"

#include <algorithm>
#include <stdexcept>

namespace qfarm {

void Calendar::reset() {
  slots_ = 2;
  tree_.assign(2 * slots_, vacant);
  actions_.resize(slots_);
  free_.assign({1, 0});
  sequence_ = 0;
  running_ = no_event;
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
