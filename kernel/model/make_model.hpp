#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "qfarm/kernel/model/model.hpp"
#include "qfarm/kernel/model/registry.hpp"
#include "qfarm/kernel/model/settings.hpp"

namespace qfarm {

/// Reads and checks the network in `study`: every key of it that names a kind of element in the
/// registry. Of the study's other keys only `run` is touched, as the place to blame when the
/// network would never reach the end that `length` asks for.
std::shared_ptr<const Model> make_network(const Settings& study, const Registry& registry,
                                          const RunLength& length);

/// A C++ model, with the parameters that `parameters` has and its own defaults for the others.
std::shared_ptr<const Model> make_model(const ModelKind& kind, const Settings& parameters,
                                        const Registry& registry);

/// A C++ model with all its defaults, for a program that has no study. What is wrong with the
/// model throws std::logic_error or ModelError.
std::shared_ptr<const Model> make_model(const std::function<void(Scheme&)>& build,
                                        const Registry& registry = standard_registry());

struct ModelParameter {
  std::string name;
  std::variant<double, bool, std::string, Law, std::vector<double>> default_value;
};

/// The parameters that a C++ model asks for when it is built with all its defaults.
std::vector<ModelParameter> declared_parameters(const ModelKind& kind, const Registry& registry);

}  // namespace qfarm
