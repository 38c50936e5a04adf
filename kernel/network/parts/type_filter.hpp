#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "qfarm/kernel/network/reader.hpp"

namespace qfarm {

/// The key `types`: those that an element acts on, by default all.
class TypeFilter {
 public:
  TypeFilter() = default;

  /// For `ElementSpec::finish`.
  explicit TypeFilter(const ElementReader& reader) {
    const Settings& own = reader.settings();
    if (!own.has("types")) return;
    listed_.emplace();
    for (const std::string& name : own.texts("types")) {
      listed_->push_back(reader.known_type(own, "types", name));
    }
    std::ranges::sort(*listed_);
  }

  bool passes(TypeId type) const { return !listed_ || std::ranges::binary_search(*listed_, type); }

 private:
  std::optional<std::vector<TypeId>> listed_;
};

}  // namespace qfarm
