#pragma once

#include "qfarm/kernel/model/registry.hpp"
#include "qfarm/kernel/version.hpp"

/// Begins the function that a plugin adds its names in:
///
///     QFARM_PLUGIN(registry) { registry.add(...); }
// NOLINTBEGIN(bugprone-macro-parentheses)
#define QFARM_PLUGIN(registry)                                                   \
  extern "C" [[gnu::visibility("default")]] const char* qfarm_plugin_version() { \
    return qfarm::qfarm_version;                                                 \
  }                                                                              \
  extern "C" [[gnu::visibility("default")]] void qfarm_plugin_register(qfarm::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
