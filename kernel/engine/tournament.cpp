#include "qfarm/kernel/engine/tournament.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "qfarm/kernel/engine/fast_path.hpp"
#include "qfarm/kernel/engine/transaction.hpp"

namespace qfarm {

void Tournament::reset() {
  first_leaf_ = sizeof(Key);
  first_ = vacant;
  tree_.assign(2, vacant);
  actions_.resize(1);
  free_.assign(1, 0);
  free_count_ = 1;
  sequence_ = 0;
  running_ = none;
  last_leaf_ = 0;
}

void Tournament::climb(Slot slot, Key key) {
  for (std::size_t node = slots() + slot; node > 1; node /= 2) {
    if (!precedes(key, tree_[node])) return;
    tree_[node] = key;
  }
  first_ = std::min(first_, key, precedes);
}

void Tournament::grow() {
  const std::size_t old = slots();
  if (old > slot_mask) throw std::length_error("more than 268 million events are pending");
  tree_[1] = first_;
  first_leaf_ *= 2;
  tree_.resize(2 * slots(), vacant);
  std::copy_n(&tree_[old], old, &tree_[slots()]);
  actions_.resize(slots());
  free_.resize(slots());
  for (std::size_t slot = slots(); slot > old; --slot) {
    free_[free_count_++] = static_cast<Slot>(slot - 1);
  }
  replay_all();
}

void Tournament::replay_all() {
  for (std::size_t node = slots() - 1; node > 0; --node) {
    tree_[node] = std::min(tree_[2 * node], tree_[2 * node + 1], precedes);
  }
  first_ = tree_[1];
}

// The last action's path has new winners. The one at depth d runs about 2^d actions from now, which
// is time enough to fetch first the action and its path, and then what the action works on.
void Tournament::prefetch_coming_actions() {
  constexpr int far = 4;
  constexpr int near = 2;
  constexpr std::size_t cached_nodes = 1024;
  constexpr std::size_t line = 64;
  const int depth = std::countr_zero(slots());
  const std::size_t leaf = std::exchange(last_leaf_, slots() + (first_.tag & slot_mask));

  const std::size_t later = tree_[leaf >> (depth - far)].tag & slot_mask;
  __builtin_prefetch(&actions_[later]);
  for (std::size_t node = slots() + later; node >= cached_nodes; node /= 2) {
    __builtin_prefetch(&tree_[node]);
  }
  const Action& sooner = actions_[tree_[leaf >> (depth - near)].tag & slot_mask];
  if (sooner.subject == nullptr) return;
  for (const std::size_t offset : {std::size_t{0}, line, sizeof(Transaction) - 1}) {
    __builtin_prefetch(static_cast<const char*>(sooner.subject) + offset);
  }
  prefetch_element(sooner.owner);
}

void Tournament::renumber() {
  tree_[1] = first_;
  std::vector<std::uint64_t> tags;
  for (std::size_t leaf = slots(); leaf < 2 * slots(); ++leaf) {
    if (tree_[leaf].time != vacant.time) tags.push_back(tree_[leaf].tag);
  }
  std::ranges::sort(tags);
  sequence_ = 0;
  for (const std::uint64_t tag : tags) {
    const auto slot = static_cast<Slot>(tag & slot_mask);
    tree_[slots() + slot] = next_key(time_of(slot), tag >> rank_shift, slot);
  }
  replay_all();
}

}  // namespace qfarm
