// SPDX-License-Identifier: GPL-2.0
#include "sys/target.h"

#include "sys/configfs.h"
#include "sys/flows.h"
#include "sys/preflight.h"
#include "sys/snapshot.h"
#include "sys/topology.h"

namespace nvmeqos {

std::vector<Queue> read_target_queues() {
    std::vector<Queue> queues = read_queues();
    std::erase_if(queues, [](const Queue& queue) { return !queue.target; });
    return queues;
}

Target read_target(const Fs& fs) {
    Target target;
    if (!read_modules(fs).target)
        return target;
    target.has_pools = target_is_0_2_or_later(fs);
    target.max_hold_ms = fs.read_int("/sys/module/nvmeqos_target/parameters/max_hold_ms", 0);
    std::vector<Kind> kinds = all_kinds();
    std::erase_if(kinds, [](Kind kind) { return kind == Kind::Host || kind == Kind::Rule; });
    target.setup = read_setup(fs, kinds);
    target.topology = read_topology(fs);
    target.volumes = locate_volumes(fs, target.topology, target.setup);
    std::erase_if(target.volumes, [&](const auto& entry) {
        return value_of(target.setup, entry.first, "enable") != "1";
    });
    target.classes = read_classes(fs);
    target.queues = read_target_queues();
    target.flows = read_flows().value_or(std::vector<Flow>());
    target.pool_states = read_pool_states().value_or(std::vector<PoolState>());
    return target;
}

}  // namespace nvmeqos
