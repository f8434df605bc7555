// SPDX-License-Identifier: GPL-2.0
// What is live and not in a set-up file, and whom removing it would cut off.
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

// What `goal` keeps though `wanted` does not name it. What is inside such an object is not listed.
std::vector<Unnamed> find_unnamed(const Setup& goal, const Setup& wanted);

// A line for each controller that the changes take a port, a subsystem or a volume from. Only our
// own transport lists its controllers, so any other port that stops serving has a line of its own.
Strings find_cut_off(const Changes& changes, const Setup& live, const std::vector<Queue>& queues,
                     bool rdma_is_ours);

}  // namespace nvmeqos
