#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "qfarm/kernel/discipline/discipline.hpp"
#include "qfarm/kernel/engine/attributes.hpp"
#include "qfarm/kernel/engine/simulation.hpp"
#include "qfarm/kernel/engine/transaction_heap.hpp"
#include "qfarm/kernel/engine/transaction_list.hpp"
#include "qfarm/kernel/model/registry.hpp"

namespace qfarm {

/// What a discipline may know of a transaction.
class Candidate {
 public:
  Candidate(const Simulation& simulation, const Transaction& transaction)
      : simulation_(&simulation), transaction_(&transaction) {}

  double now() const { return simulation_->now(); }
  const std::string& type() const { return simulation_->type_names()[transaction_->type]; }
  double birth() const { return transaction_->birth; }
  /// At the device or queue where it is.
  double arrival() const { return transaction_->arrival; }
  int abs_priority() const { return transaction_->abs_priority; }
  int rel_priority() const { return transaction_->rel_priority; }
  int priority() const { return transaction_->gate_priority; }
  std::int64_t volume() const { return transaction_->volume; }

  /// The service that it drew at a device of a network, and what is left of it. A scripted device
  /// draws none, so there these are model errors.
  double service() const;
  double remaining() const;

  template <class Attributes>
  const Attributes& attributes() const {
    return attributes_of<Attributes>(*simulation_, *transaction_);
  }

 private:
  const Simulation* simulation_;
  const Transaction* transaction_;
};

/// What the two bases of a model's own disciplines share.
class CustomDiscipline : public Discipline {
 public:
  void attach(const Element& device) final;

 protected:
  /// A stream that only this device's discipline draws from.
  Stream& random() { return *stream_; }

  const Element* device_ = nullptr;

 private:
  std::optional<Stream> stream_;
};

/// Serves the least rank first, and equals in order of arrival. A choice takes logarithmic time.
class RankingDiscipline : public CustomDiscipline {
 public:
  /// Asked as a transaction joins the queue, and of those in service when one might be interrupted.
  virtual double rank(const Candidate& candidate) = 0;
  /// If so, a lower rank takes the channel of the highest rank in service.
  virtual bool interrupts() const { return false; }

  Manner manner() const override { return {.interrupts = interrupts(), .weighs_service = true}; }
  void add(Transaction& newcomer) final { waiting_.push(newcomer, checked_rank(newcomer)); }
  void remove(Transaction& waiting) final { waiting_.remove(waiting); }
  Transaction& first() final { return waiting_.top(); }
  Transaction* first_where(const Test& test) final { return waiting_.find(test); }
  void started(Transaction& serving) final { serving_.push_back(&serving); }
  void stopped(Transaction& serving) final { std::erase(serving_, &serving); }
  Transaction* victim_for(const Transaction& waiting) final;
  double claim_of(const Transaction& serving) final { return -checked_rank(serving); }

 private:
  double checked_rank(const Transaction& transaction);

  TransactionHeap waiting_;
  std::vector<Transaction*> serving_;
};

/// Looks at all who wait for every choice, which takes linear time. For orders that change as time
/// passes.
class ChoosingDiscipline : public CustomDiscipline {
 public:
  /// The index of the one to serve. There is at least one, and they are in order of arrival.
  virtual std::size_t choose(std::span<const Candidate> candidates) = 0;

  Manner manner() const override { return {.weighs_service = true}; }
  void add(Transaction& newcomer) final { waiting_.push_back(newcomer); }
  void put_back(Transaction& returning) final { waiting_.insert_in_order(returning); }
  void remove(Transaction& waiting) final { waiting_.remove(waiting); }
  Transaction& first() final;
  Transaction* first_where(const Test& test) final;

 private:
  TransactionList waiting_;
  std::vector<Candidate> candidates_;
  std::vector<Transaction*> offered_;
};

namespace disciplines {

/// Least first, by a member of the transactions' attributes: `by(&Job::deadline)`.
template <class Attributes, class Value>
DisciplineMaker by(Value Attributes::*member) {
  struct ByAttribute final : RankingDiscipline {
    explicit ByAttribute(Value Attributes::*key) : key(key) {}
    double rank(const Candidate& candidate) override {
      return static_cast<double>(candidate.attributes<Attributes>().*key);
    }
    Value Attributes::*key;
  };
  return [member] { return std::make_unique<ByAttribute>(member); };
}

}  // namespace disciplines
}  // namespace qfarm
