#include <cmath>
#include <stdexcept>

#include "qfarm/kernel/model/registry.hpp"

namespace qfarm {
namespace {

class Rayleigh final : public Distribution {
 public:
  explicit Rayleigh(double scale) : scale_(scale) {}

  double draw(Stream& stream, std::uint64_t /*index*/) const override {
    return scale_ * std::sqrt(2 * stream.exponential());
  }

 private:
  double scale_;
};

Law make_rayleigh(const LawArguments& given) {
  if (given.empty() || !(given.at("scale") > 0)) {
    throw std::invalid_argument("scale must be above 0");
  }
  return Law(std::make_shared<Rayleigh>(given.at("scale")));
}

}  // namespace

void add_rayleigh(Registry& registry) {
  registry.add(LawKind{"rayleigh", {"scale"}, {}, "rayleigh(2)", make_rayleigh});
}

}  // namespace qfarm
