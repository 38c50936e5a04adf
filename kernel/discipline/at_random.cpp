#include <algorithm>
#include <optional>

#include "qfarm/kernel/discipline/standard.hpp"
#include "qfarm/kernel/engine/simulation.hpp"

namespace qfarm {
namespace disciplines {
namespace {

class AtRandom final : public Discipline {
 public:
  void attach(const Element& device) override {
    stream_ = device.simulation().stream(device.name(), "discipline");
  }

  void add(Transaction& newcomer) override {
    newcomer.seat.position = static_cast<std::uint32_t>(waiting_.size());
    waiting_.push_back(&newcomer);
    chosen_ = nullptr;
  }

  void remove(Transaction& waiting) override {
    waiting_.back()->seat.position = waiting.seat.position;
    waiting_[waiting.seat.position] = waiting_.back();
    waiting_.pop_back();
    chosen_ = nullptr;
  }

  // The choice stands until the queue changes, so that looking and then taking agree.
  Transaction& first() override {
    if (chosen_ == nullptr) chosen_ = waiting_[stream_->below(waiting_.size())];
    return *chosen_;
  }

  bool would_be_first(Transaction& /*newcomer*/) override { return waiting_.empty(); }

  Transaction* first_where(const Test& test) override {
    const auto passes = [&](const Transaction* each) { return test(*each); };
    const auto passing = std::ranges::count_if(waiting_, passes);
    if (passing == 0) return nullptr;
    std::uint64_t skipped = stream_->below(static_cast<std::uint64_t>(passing));
    return *std::ranges::find_if(
        waiting_, [&](const Transaction* each) { return passes(each) && skipped-- == 0; });
  }

 private:
  std::vector<Transaction*> waiting_;
  Transaction* chosen_ = nullptr;
  std::optional<Stream> stream_;
};

}  // namespace

std::unique_ptr<Discipline> random() { return std::make_unique<AtRandom>(); }

}  // namespace disciplines

void add_at_random(Registry& registry) {
  registry.add(plain_discipline("random", disciplines::random));
}

}  // namespace qfarm
