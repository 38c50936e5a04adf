#include "qfarm/experiment/study/plugins.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "qfarm/experiment/study/input_file.hpp"
#include "qfarm/kernel/version.hpp"

namespace qfarm::loading {
namespace {

Fingerprint hash_of_plugin(const std::filesystem::path& file) {
  try {
    if (std::filesystem::exists(file) && !std::filesystem::is_regular_file(file)) {
      throw std::invalid_argument("is not a file");
    }
    Digest digest;
    InputFile input(file);
    for (std::string_view piece = input.next(); !piece.empty(); piece = input.next()) {
      digest.part(hash_bytes(std::as_bytes(std::span(piece))));
    }
    return digest.finish();
  } catch (const std::system_error& error) {
    throw std::invalid_argument(unreadable_input(file, error.code()));
  }
}

// The library is never closed: models and exceptions that it made may outlive the study.
void register_plugin(const std::filesystem::path& file, Registry& registry) {
  // Binding at once finds a missing symbol now, not in the middle of a run.
  void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw std::invalid_argument(
        fmt::format("cannot be loaded: {}; build it as a shared library against qfarm {}",
                    dlerror(), qfarm_version));  // NOLINT(concurrency-mt-unsafe)
  }
  const auto version = reinterpret_cast<const char* (*)()>(dlsym(library, "qfarm_plugin_version"));
  const auto add_names =
      reinterpret_cast<void (*)(Registry&)>(dlsym(library, "qfarm_plugin_register"));
  if (version == nullptr || add_names == nullptr) {
    throw std::invalid_argument("is not a qfarm plugin: it has no QFARM_PLUGIN(registry) { ... }");
  }
  if (std::string_view(version()) != qfarm_version) {
    throw std::invalid_argument(
        fmt::format("was built for qfarm version {}, and this is {}; build it again", version(),
                    qfarm_version));
  }
  try {
    add_names(registry);
  } catch (const std::exception& error) {
    throw std::invalid_argument(fmt::format("failed to register: {}", error.what()));
  } catch (...) {
    throw std::invalid_argument("failed to register: it threw something that is no std::exception");
  }
}

}  // namespace

std::vector<Fingerprint> load_plugins(const TableSettings& study) {
  std::vector<Fingerprint> hashes;
  if (!study.has("plugins")) return hashes;
  Sources& sources = study.reading().sources;
  for (const std::string& name : study.texts("plugins")) {
    try {
      const std::filesystem::path file = sources.locate(name);
      const Fingerprint hash = hash_of_plugin(file);
      if (std::ranges::count(hashes, hash) != 0) continue;
      hashes.push_back(hash);
      register_plugin(file, sources.registry);
    } catch (const std::invalid_argument& problem) {
      study.refuse("plugins", fmt::format("has {}, which {}", excerpt(name), problem.what()));
    }
  }
  std::ranges::sort(hashes);
  return hashes;
}

}  // namespace qfarm::loading
