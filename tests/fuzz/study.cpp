// Any bytes, read as a study, are refused or give points that can be resolved.

#include "qfarm/experiment/study/study.hpp"

#include <cstdlib>

#include "qfarm/experiment/study/blueprint.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace qfarm;
  static const Registry registry = standard_registry();
  const std::string text(data, data + size);
  // Made-up paths must not be opened or run. The CSV reader has a target of its own.
  for (const char* key : {"plugins", "file"}) {
    if (text.find(key) != std::string::npos) return 0;
  }
  try {
    constexpr std::size_t most_points_tried = 16;
    if (loading::Blueprint(text, {}, {}, registry).design.points() > most_points_tried) return 0;
    const Study study = Study::parse(text, "fuzz.toml", {}, registry);
    const std::size_t last = study.point_count() - 1;
    for (std::size_t factor = 0; factor < study.factors().size(); ++factor) {
      if (study.level(last, factor).index() != (study.factors()[factor].is_text ? 1 : 0))
        std::abort();
    }
    if (study.resolve(last)->columns.size() > study.metrics().size()) std::abort();
  } catch (const Refusal&) {
    return 0;
  }
  return 0;
}
