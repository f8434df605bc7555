// SPDX-License-Identifier: GPL-2.0
// The target's volumes, classes, pools and users together, as plain data. sys/target.h reads it.
#pragma once

#include "model/pools/topology.h"
#include "model/setup/schema.h"
#include "model/usage/flow.h"

namespace nvmeqos {

struct Target {
    bool has_pools = false;  // the module is version 0.2 or later
    uint64_t max_hold_ms = 0;
    Setup setup;  // without the hosts' keys and the rules
    Topology topology;
    std::map<Id, Location> volumes;  // the namespaces and passthru subsystems that are enabled
    std::vector<Class> classes;
    std::vector<Queue> queues;  // the target's queues only
    std::vector<Flow> flows;
    std::vector<PoolState> pool_states;
};

}  // namespace nvmeqos
