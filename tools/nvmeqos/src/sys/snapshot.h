// SPDX-License-Identifier: GPL-2.0
// Reads the kernel's state. A module that is not loaded reads as empty, and the require_ functions
// explain why.
#pragma once

#include "model/state/snapshot.h"
#include "sys/fs.h"

namespace nvmeqos {

Modules read_modules(const Fs& fs);
std::vector<Port> read_ports(const Fs& fs);
std::vector<Class> read_classes(const Fs& fs);
std::vector<Pool> read_pools(const Fs& fs);
std::vector<Rule> read_rules(const Fs& fs);
std::vector<Controller> read_controllers(const Fs& fs);
// Lists the target's queues and then the host's, from the running kernel over generic netlink, even
// with --root.
std::vector<Queue> read_queues();
// Does the same, and interprets each QP's reported mark according to its driver.
std::vector<Queue> read_queues(const Fs& fs);
Snapshot read_snapshot(const Fs& fs);

// Each throws an Error that says what is missing and what to run.
void require_configfs(const Modules& modules);
void require_nvmet(const Modules& modules);
void require_target(const Modules& modules);
void require_host(const Modules& modules);

}  // namespace nvmeqos
