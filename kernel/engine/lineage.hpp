#pragma once

#include "qfarm/kernel/engine/fork_tree.hpp"
#include "qfarm/kernel/engine/pool.hpp"
#include "qfarm/kernel/engine/ties.hpp"

namespace qfarm {

/// Makes, shares and undoes transactions' ties. However a copy ends, it ends through `cut`, so
/// nothing is freed twice or never.
class Lineage {
 public:
  explicit Lineage(Simulation& simulation) : simulation_(simulation), forks_(simulation) {}

  void reset();

  ForkTree& forks() { return forks_; }

  Ties& ties(Transaction& copy) {
    if (copy.ties == nullptr) {
      copy.ties = &ties_.take();
      *copy.ties = Ties();
    }
    return *copy.ties;
  }

  /// Ties a new copy to all that the original is tied to, but for forks.
  void share(Transaction& original, Transaction& twin);

  /// Undoes all of a copy's ties. Returns whether that was the last copy of a request.
  bool cut(Transaction& copy, Ending ending);

  /// How often the copy has come to `element`.
  std::uint32_t& tries(Transaction& copy, const Element& element);

  void add_holding(Transaction& copy, Holding::Lender& lender, std::int64_t units,
                   std::uint32_t type_slot);
  /// Gives back the request's oldest holding from `lender`, if it has any.
  bool give_back_holding(Transaction& copy, const Holding::Lender& lender);

  NodeVisit& enter_node(Transaction& copy, NodeVisit::Host& host, bool timed);
  /// Takes the copy out of its innermost node.
  void leave_node(Transaction& copy, Ending ending);

  /// A new copy of the request of a timed visit, outside that node and as it was on entry. The
  /// copies inside become abandoned work, which owns the memory that they took there.
  Transaction& split_off(NodeVisit& visit);

 private:
  Family& family(Transaction& copy);
  bool leave_family(Transaction& copy, Ending ending);
  void give_back(Holding& holding);
  void release(NodeVisit* visit);

  Simulation& simulation_;
  ForkTree forks_;
  Pool<Ties> ties_;
  Pool<Family> families_;
  Pool<Holding> holdings_;
  Pool<Tries> tries_;
  Pool<NodeVisit> visits_;
};

}  // namespace qfarm
