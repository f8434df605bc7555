// SPDX-License-Identifier: GPL-2.0
// Reads the target's flows and pools from the running kernel, even with --root.
#pragma once

#include "model/usage/flow.h"

namespace nvmeqos {

// Both return nullopt if the target's module is not loaded, or is too old to list them.
std::optional<std::vector<Flow>> read_flows();
std::optional<std::vector<PoolState>> read_pool_states();

}  // namespace nvmeqos
