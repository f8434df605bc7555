// SPDX-License-Identifier: GPL-2.0
// Finds the live objects that a set-up file does not name, and the hosts that removing them would
// disconnect.
#pragma once

#include "model/setup/changes.h"
#include "model/state/snapshot.h"

namespace nvmeqos {

// An object, or one of our attributes that is not at its default.
struct Unnamed {
    Id id;
    std::string attribute, value;  // empty for a whole object

    std::string text() const;
};

// Returns what `goal` keeps though `wanted` does not name it. The objects inside such an object are
// not listed.
std::vector<Unnamed> find_unnamed(const Setup& goal, const Setup& wanted);

// Returns a line for each controller that loses a port, a subsystem or a volume. Only our transport
// can list its controllers, so any other affected port gets one line for all of its hosts.
Strings find_cut_off(const Changes& changes, const Setup& live, const std::vector<Queue>& queues,
                     bool rdma_is_ours);

}  // namespace nvmeqos
