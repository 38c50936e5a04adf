#include "qfarm/experiment/farm/coordinator.hpp"

#include <fmt/core.h>

#include <ctime>
#include <utility>

#include "qfarm/experiment/errors.hpp"
#include "qfarm/experiment/farm/signals.hpp"

namespace qfarm::farm {
namespace {

using std::chrono::microseconds;

constexpr microseconds time_between_ticks{100'000};
// MPI has no wait that does not spin. So ranks poll: often after a message, then ever less.
constexpr microseconds shortest_nap{50};
constexpr microseconds longest_nap{1000};
constexpr microseconds nap_while_all_work{20'000};

double thread_cpu_seconds() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

void Coordinator::run(const std::function<bool()>& go_on) {
  attempt([&] { serve(go_on); });
  // A launcher may kill us a second after its signal, so what we have goes to the journal first.
  attempt([&] { archive_.flush(); });
  dismiss();
  if (failure_) std::rethrow_exception(failure_);
}

void Coordinator::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
  }
}

void Coordinator::serve(const std::function<bool()>& go_on) {
  auto next_tick = std::chrono::steady_clock::now();
  microseconds nap = shortest_nap;
  while (!was_signalled_ && !failure_ && !scheduler_.is_finished()) {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_tick) {
      next_tick = now + time_between_ticks;
      archive_.flush();
      if (!go_on()) return;
    }
    crew_.wait(ranks_.size() > 1 ? nap : time_between_ticks);
    const double start = thread_cpu_seconds();
    if (take_parcels()) {
      feed();
      load_.busy_seconds += thread_cpu_seconds() - start;
      nap = shortest_nap;
    } else {
      nap = std::min(2 * nap, longest_nap);
    }
  }
}

bool Coordinator::take_parcels() {
  const std::uint64_t before = load_.parcels;
  if (const Parcel own = crew_.collect(); !own.is_empty()) take(0, own);
  for (int count = 0; count < ranks_.size(); ++count) {
    const std::optional<Ranks::Message> message = ranks_.try_receive();
    if (!message) break;
    take(message->from, Parcel::decode(message->bytes));
  }
  return load_.parcels > before;
}

void Coordinator::take(int rank, const Parcel& parcel) {
  ++load_.parcels;
  ranks_gone_ += parcel.is_last ? 1 : 0;
  was_signalled_ = was_signalled_ || parcel.was_signalled;
  if (!parcel.failure.empty() && !failure_) {
    failure_ = std::make_exception_ptr(
        IoError(rank == 0 ? parcel.failure : fmt::format("rank {}: {}", rank, parcel.failure)));
  }
  scheduler_.give_back(parcel.unstarted);
  for (const Request& request : parcel.requests) waiting_.push_back({rank, request});
  for (std::string_view rest = parcel.entries; !rest.empty();) {
    const JournalEntry entry = JournalEntry::trust(rest);
    scheduler_.accept(entry);
    rest.remove_prefix(entry.bytes().size());
  }
}

void Coordinator::feed() {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const auto [rank, request] = waiting_.front();
    Order order{request.thread, scheduler_.take(request.size)};
    if (order.batch.empty()) return;
    if (rank == 0) {
      crew_.deliver(std::move(order));
    } else {
      ranks_.send(rank, order.encode());
    }
  }
}

void Coordinator::dismiss() {
  for (int rank = 1; rank < ranks_.size(); ++rank) ranks_.send(rank, Order().encode());
  crew_.stop();
  attempt([&] { take(0, crew_.collect()); });
  while (ranks_gone_ < ranks_.size() - 1) {
    attempt([&] { archive_.flush(); });
    const Ranks::Message message = ranks_.receive();
    attempt([&] { take(message.from, Parcel::decode(message.bytes)); });
  }
  attempt([&] { archive_.sync(); });
}

void follow_coordinator(Ranks& ranks, Crew& crew) {
  std::size_t unanswered = 0;
  bool has_told_of_signal = false;
  microseconds nap = shortest_nap;
  while (true) {
    crew.wait(unanswered > 0 || ranks.is_sending() ? nap : nap_while_all_work);
    nap = std::min(2 * nap, longest_nap);
    Parcel parcel = crew.collect();
    parcel.was_signalled = stop_was_signalled() && !std::exchange(has_told_of_signal, true);
    if (!parcel.is_empty()) {
      unanswered += parcel.requests.size();
      ranks.send(0, parcel.encode());
      nap = shortest_nap;
    }
    while (const std::optional<Ranks::Message> message = ranks.try_receive()) {
      Order order = Order::decode(message->bytes);
      if (order.batch.empty()) {
        crew.stop();
        parcel = crew.collect();
        parcel.is_last = true;
        ranks.send(0, parcel.encode());
        return;
      }
      --unanswered;
      crew.deliver(std::move(order));
    }
  }
}

}  // namespace qfarm::farm
