#include "qfarm/kernel/modelling.hpp"

namespace qfarm {

struct LongestJob final : RankingDiscipline {
  double rank(const Candidate& request) override { return -request.service(); }
};

void add_longest_job(Registry& registry) {
  registry.add(plain_discipline("ljf", std::make_unique<LongestJob>));
}

}  // namespace qfarm
