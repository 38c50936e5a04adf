#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "qfarm/kernel/engine/action.hpp"
#include "qfarm/kernel/engine/transaction.hpp"

namespace qfarm {

/// The order of events that fall on one instant.
enum class Phase : std::uint8_t { service, channels, timeout, arrival };

/// Pending events, by time, then phase, then the order in which they were scheduled.
///
/// A tournament tree over slots: every change replays one path from a leaf to the root, in
/// logarithmic time and with no branch that depends on the data. Times are at least +0, so they
/// compare as integers.
class Calendar {
 public:
  Calendar() { reset(); }

  /// Empties it, and keeps the memory.
  void reset();

  std::size_t size() const { return slots_ - free_.size(); }

  /// The bits of the earliest time, or more than those of any time if there is no event.
  std::int64_t first_time_bits() const { return static_cast<std::int64_t>(tree_[1].time); }

  double time_of(EventId event) const { return std::bit_cast<double>(tree_[slots_ + event].time); }

  /// The id is valid until the event begins to run or is cancelled.
  [[gnu::always_inline]] EventId schedule(double time, Phase phase, const Action& action) {
    // Most events schedule another, which then saves a replay by taking over the slot.
    const EventId slot = running_ != no_event ? running_ : take_slot();
    running_ = no_event;
    actions_[slot] = action;
    sequence_ += std::uint64_t{1} << slot_bits;
    replay(slot, {std::bit_cast<std::uint64_t>(time),
                  (static_cast<std::uint64_t>(phase) << phase_shift) | sequence_ | slot});
    return slot;
  }

  void cancel(EventId event) {
    replay(event, vacant);
    free_.push_back(event);
  }

  /// The earliest event's action. Run it, and then call `finish_event`.
  const Action& begin_event() {
    if (slots_ >= slots_beyond_cache) [[unlikely]] {
      prefetch_coming_events();
    }
    running_ = static_cast<EventId>(tree_[1].tag & slot_mask);
    return actions_[running_];
  }

  void finish_event() {
    if (running_ == no_event) return;
    cancel(running_);
    running_ = no_event;
  }

  /// Between events, at least once in every 2^32 calls of `schedule`.
  void keep_sequence_in_range() {
    if ((sequence_ >> (phase_shift - 1)) != 0) renumber();
  }

  /// Numbers the pending events afresh, in the same order.
  void renumber();

 private:
  // The tag holds the phase, the sequence number and the slot, from the top down.
  struct Key {
    std::uint64_t time;
    std::uint64_t tag;
  };

  static constexpr std::size_t slots_beyond_cache = 4096;
  static constexpr int slot_bits = 28;
  static constexpr int phase_shift = 62;
  static constexpr std::uint64_t slot_mask = (std::uint64_t{1} << slot_bits) - 1;
  static constexpr Key vacant{std::numeric_limits<std::int64_t>::max(), 0};

  static Key earlier(Key key, const Key& rival) {
#if defined(__x86_64__)
    // Compilers turn this choice into a branch, which would be mispredicted half of the time.
    std::uint64_t scratch = rival.time;
    asm("cmp %[tag], %[rival_tag]\n\t"
        "sbb %[time], %[scratch]\n\t"
        "cmovb %[rival_time], %[time]\n\t"
        "cmovb %[rival_tag], %[tag]"
        : [time] "+&r"(key.time), [tag] "+&r"(key.tag), [scratch] "+&r"(scratch)
        : [rival_time] "m"(rival.time), [rival_tag] "m"(rival.tag)
        : "cc");
    return key;
#else
    return rival.time < key.time || (rival.time == key.time && rival.tag < key.tag) ? rival : key;
#endif
  }

  [[gnu::always_inline]] void replay(EventId slot, Key key) {
    // In bytes, which spares each step the scaling of two indices.
    auto* const tree = reinterpret_cast<std::byte*>(tree_.data());
    const auto node_at = [&](std::size_t offset) -> Key& {
      return *reinterpret_cast<Key*>(tree + offset);
    };
    std::size_t offset = (slots_ + slot) * sizeof(Key);
    do {
      node_at(offset) = key;
      key = earlier(key, node_at(offset ^ sizeof(Key)));
      offset = (offset / 2) & ~(sizeof(Key) - 1);
    } while (offset > sizeof(Key));
    node_at(sizeof(Key)) = key;
  }

  EventId take_slot() {
    if (free_.empty()) [[unlikely]] {
      grow();
    }
    const EventId slot = free_.back();
    free_.pop_back();
    return slot;
  }

  void grow();
  void prefetch_coming_events();
  void replay_all();

  std::vector<Key> tree_;
  std::vector<Action> actions_;
  std::vector<EventId> free_;
  std::size_t slots_ = 0;
  std::uint64_t sequence_ = 0;
  EventId running_ = no_event;
  std::size_t last_leaf_ = 0;  // of the event before, in a large calendar
};

}  // namespace qfarm
