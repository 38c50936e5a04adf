#pragma once

// The one header that a model or a plugin needs.

#include "qfarm/kernel/discipline/custom.hpp"
#include "qfarm/kernel/discipline/standard.hpp"
#include "qfarm/kernel/model/plugin.hpp"
#include "qfarm/kernel/random/law.hpp"
#include "qfarm/kernel/scheme/part.hpp"
#include "qfarm/kernel/scheme/scheme.hpp"
