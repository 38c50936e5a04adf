#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "qfarm/kernel/random/law.hpp"

/// What the standard laws are built from.
namespace qfarm::laws::detail {

/// Throws "`argument` must be `rule`, not `value`" unless the rule `holds`.
void require(bool holds, std::string_view argument, std::string_view rule, double value);
void require_finite(std::string_view argument, double value);
void require_positive(std::string_view argument, double value);
void require_at_least(std::string_view argument, double least, double value);
void require_range(double min, double max);

bool is_whole(double value);

/// The law whose values `draw(stream)` gives.
template <class Draw>
Law drawn_by(const LawFacts& facts, Draw draw) {
  class Drawn final : public Distribution {
   public:
    Drawn(const LawFacts& facts, Draw draw) : facts_(facts), draw_(std::move(draw)) {}
    double draw(Stream& stream, std::uint64_t /*index*/) const override { return draw_(stream); }
    LawFacts facts() const override { return facts_; }

    std::span<double> draw_ahead(Stream& stream, std::uint64_t /*index*/,
                                 std::span<double> room) const override {
      if (!(facts_.least >= 0)) room = room.first(1);
      for (auto value = room.rbegin(); value != room.rend(); ++value) *value = draw_(stream);
      return room;
    }

   private:
    LawFacts facts_;
    Draw draw_;
  };
  return Law(std::make_shared<const Drawn>(facts, std::move(draw)));
}

}  // namespace qfarm::laws::detail
