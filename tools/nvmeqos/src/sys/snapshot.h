// SPDX-License-Identifier: GPL-2.0
// Reads the kernel's state. What is not loaded reads as empty; the require_ calls say why.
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
// From the running kernel over generic netlink, whatever the root: the target's, then the host's.
std::vector<Queue> read_queues();
// The same, with what each QP reports read as its driver means it.
std::vector<Queue> read_queues(const Fs& fs);
Snapshot read_snapshot(const Fs& fs);

// Each throws an Error that says what is missing and what to run.
void require_configfs(const Modules& modules);
void require_nvmet(const Modules& modules);
void require_target(const Modules& modules);
void require_host(const Modules& modules);

}  // namespace nvmeqos
