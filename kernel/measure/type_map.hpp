#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "qfarm/kernel/engine/transaction.hpp"

namespace qfarm {

/// Numbers the types that can reach one element from 0, for its measures by type.
class TypeMap {
 public:
  TypeMap() = default;

  explicit TypeMap(std::vector<TypeId> types) : types_(std::move(types)) {
    std::ranges::sort(types_);
    // A table by type id would take too much memory if there were thousands of types.
    if (!several() || types_.back() > 64 + 8 * types_.size()) return;
    table_.resize(types_.back() + 1);
    for (std::uint32_t slot = 0; slot < types_.size(); ++slot) table_[types_[slot]] = slot;
  }

  const std::vector<TypeId>& types() const { return types_; }
  bool contains(TypeId type) const { return std::ranges::binary_search(types_, type); }
  bool several() const { return types_.size() > 1; }
  /// At least 1, even where nothing can come.
  std::size_t slots() const { return std::max<std::size_t>(types_.size(), 1); }

  /// For a type that it contains.
  std::uint32_t slot(TypeId type) const { return table_.empty() ? search(type) : table_[type]; }
  /// The slots by type, or null if they must be searched for.
  const std::uint32_t* table() const { return table_.empty() ? nullptr : table_.data(); }

 private:
  [[gnu::noinline, gnu::pure]] std::uint32_t search(TypeId type) const {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(types_, type) - types_.begin());
  }

  std::vector<TypeId> types_;
  std::vector<std::uint32_t> table_;
};

/// One `T` for each type that can reach an element. The map must outlive it.
template <class T>
class ByType {
 public:
  explicit ByType(const TypeMap& map)
      : rest_(map.several() ? std::make_unique<T[]>(map.slots()) : nullptr),
        table_(map.table()),
        map_(map) {}

  bool several() const { return __builtin_expect(rest_ != nullptr, 0); }
  const TypeMap& map() const { return map_; }
  std::uint32_t slot(TypeId type) const {
    if (!several()) return 0;
    return __builtin_expect(table_ != nullptr, 1) ? table_[type] : map_.slot(type);
  }

  T& operator[](TypeId type) { return several() ? rest_[slot(type)] : only_; }
  T& at_slot(std::size_t slot) { return begin()[slot]; }
  T* begin() { return several() ? rest_.get() : &only_; }
  T* end() { return begin() + map_.slots(); }

 private:
  std::unique_ptr<T[]> rest_;
  const std::uint32_t* table_;
  T only_{};  // the usual case, kept next to its element's other data
  const TypeMap& map_;
};

}  // namespace qfarm
