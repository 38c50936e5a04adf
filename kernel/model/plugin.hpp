#pragma once

#include <cstddef>

#include "qfarm/kernel/model/registry.hpp"
#include "qfarm/kernel/version.hpp"

namespace qfarm {

/// A hash of the source of the kernel that this program or plugin is linked with. A plugin has a
/// copy of the kernel that works on the command's objects, so the two must be the same.
[[gnu::visibility("hidden")]] const char* kernel_digest();

/// Differs between standard libraries, and between the modes of one, whose objects cannot be mixed.
inline constexpr std::size_t library_layout = sizeof(Registry) * 1000 + sizeof(DisciplineKind);

}  // namespace qfarm

/// Begins the function that a plugin adds its names in:
///
///     QFARM_PLUGIN(registry) { registry.add(...); }
// NOLINTBEGIN(bugprone-macro-parentheses)
#define QFARM_PLUGIN(registry)                                                   \
  extern "C" [[gnu::visibility("default")]] const char* qfarm_plugin_version() { \
    return qfarm::qfarm_version;                                                 \
  }                                                                              \
  extern "C" [[gnu::visibility("default")]] const char* qfarm_plugin_kernel() {  \
    return qfarm::kernel_digest();                                               \
  }                                                                              \
  extern "C" [[gnu::visibility("default")]] std::size_t qfarm_plugin_layout() {  \
    return qfarm::library_layout;                                                \
  }                                                                              \
  extern "C" [[gnu::visibility("default")]] void qfarm_plugin_register(qfarm::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
