#pragma once

#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "qfarm/kernel/model/make_model.hpp"

namespace qfarm {

using ParameterValue =
    std::variant<double, bool, std::string, Law, DisciplineMaker, std::vector<double>>;

/// What a model's build function asked of the study in a dry run. Replications get the same
/// answers from here, so they never touch the study.
struct ParameterValues {
  /// By name and by index in the variant, since one may be read as both a number and a law.
  std::map<std::pair<std::string, std::size_t>, ParameterValue> values;
};

/// The dry run's side.
struct ParameterSource {
  const Settings* settings = nullptr;
  const Registry* registry = nullptr;
  ParameterValues found;
  std::vector<ModelParameter> declared;
  std::set<std::string> other_keys;  ///< that an element's table may have, besides those
  std::vector<std::string> missing;  ///< that it must have
};

/// Runs `build`, and turns what a model may throw at it into a refusal of `settings`.
void refuse_on_failure(const Settings& settings, std::string_view what,
                       const std::function<void()>& build);

}  // namespace qfarm
