// SPDX-License-Identifier: GPL-2.0
// Computes the mark that a port gives a queue, as kmod/target/rdma/policy.h does.
#pragma once

#include "model/state/snapshot.h"

namespace nvmeqos {

// `host` is not set if the fabric does not show the host's mark to the target.
inline Mark effective_mark(const Port& port, Mark host) {
    const bool hosts_own = !port.tos.is_set() || (port.tos_policy == "fallback" && host.dscp() > 0);
    return hosts_own ? host : port.tos;
}

}  // namespace nvmeqos
