#include <algorithm>

#include "qfarm/kernel/discipline/standard.hpp"
#include "qfarm/kernel/engine/transaction_heap.hpp"
#include "qfarm/kernel/engine/transaction_list.hpp"

namespace qfarm {
namespace disciplines {
namespace {

using LevelKey = std::uint64_t;

LevelKey relative_level(const Transaction& request) { return priority_rank(request.rel_priority); }
LevelKey absolute_level(const Transaction& request) { return priority_rank(request.abs_priority); }

LevelKey combined_level(const Transaction& request) {
  return absolute_level(request) << 17 | LevelKey{!request.begun} << 16 | relative_level(request);
}

// A list for each priority that has been seen: a model has few, however long its queues are.
template <LevelKey (*LevelOf)(const Transaction&)>
class ByPriority : public Discipline {
 public:
  void add(Transaction& newcomer) final { list_of(newcomer).push_back(newcomer); }
  void put_back(Transaction& returning) final { list_of(returning).insert_in_order(returning); }
  void remove(Transaction& waiting) final { list_of(waiting).remove(waiting); }
  Transaction& first() final { return *best_list().front(); }
  Transaction& take_first() final { return best_list().pop_front(); }

  Transaction* first_where(const Test& test) final {
    for (const Level& level : levels_) {
      if (Transaction* found = level.waiting.find(test)) return found;
    }
    return nullptr;
  }

 private:
  struct Level {
    LevelKey key;
    TransactionList waiting;
  };

  [[gnu::always_inline]] TransactionList& list_of(const Transaction& request) {
    const LevelKey key = LevelOf(request);
    // A binary search whose choices compile to conditional moves.
    std::size_t index = 0;
    for (std::size_t span = levels_.size(); span > 1; span -= span / 2) {
      index += levels_[index + span / 2].key <= key ? span / 2 : 0;
    }
    if (levels_.empty() || levels_[index].key != key) [[unlikely]] {
      index = add_level(key);
    }
    best_ = std::min(best_, index);
    return levels_[index].waiting;
  }

  [[gnu::cold]] std::size_t add_level(LevelKey key) {
    const auto place = std::ranges::lower_bound(levels_, key, {}, &Level::key);
    const auto index = static_cast<std::size_t>(place - levels_.begin());
    levels_.insert(place, {key, {}});
    return index;
  }

  TransactionList& best_list() {
    while (levels_[best_].waiting.empty()) ++best_;
    return levels_[best_].waiting;
  }

  std::vector<Level> levels_;
  std::size_t best_ = 0;  // all before it are empty
};

template <LevelKey (*LevelOf)(const Transaction&)>
class ByAbsolutePriority final : public ByPriority<LevelOf> {
 public:
  Discipline::Manner manner() const override { return {.interrupts = true}; }

  void started(Transaction& serving) override {
    serving_.push(serving, -static_cast<double>(absolute_level(serving)));
  }

  void stopped(Transaction& serving) override { serving_.remove(serving); }

  Transaction* victim_for(const Transaction& waiting) override {
    if (serving_.empty()) return nullptr;
    return absolute_level(waiting) < absolute_level(serving_.top()) ? &serving_.top() : nullptr;
  }

  double claim_of(const Transaction& serving) override { return serving_.rank_of(serving); }

 private:
  TransactionHeap serving_{TransactionHeap::Ties::latest_first};
};

}  // namespace

std::unique_ptr<Discipline> relative_priority() {
  return std::make_unique<ByPriority<relative_level>>();
}

std::unique_ptr<Discipline> absolute_priority() {
  return std::make_unique<ByAbsolutePriority<absolute_level>>();
}

std::unique_ptr<Discipline> both_priorities() {
  return std::make_unique<ByAbsolutePriority<combined_level>>();
}

}  // namespace disciplines

void add_by_priority(Registry& registry) {
  registry.add(plain_discipline("rp", disciplines::relative_priority));
  registry.add(plain_discipline("ap", disciplines::absolute_priority));
  registry.add(plain_discipline("arp", disciplines::both_priorities));
}

}  // namespace qfarm
