// SPDX-License-Identifier: GPL-2.0
// Which class a host's use of a volume is in, and what holds it back.
#pragma once

#include "model/state/match.h"

namespace nvmeqos {

// One host's use of one volume. While nothing is connected, the host or the volume is empty.
struct VolumeUse {
    std::string host, volume, pool;
    Match match;
    Counters counters;  // over the interval

    std::string held_by = "nothing";  // or "ceiling", "turn", "device": where most of its time went
    double ceiling_ns = 0, turn_ns = 0, device_ns = 0;  // means for one command
    std::string ceiling;  // the ceiling that its tenant is closest to reaching
    // The neighbour is the busiest other flow in the pool. Both shares are fractions of the pool's
    // cost.
    const Flow* neighbour = nullptr;
    double share = 0, neighbour_share = 0;
};

// Returns the NQNs and volumes that `why` accepts.
std::set<std::string> subjects_of(const Target& target);

// Returns the subjects' uses, busiest first. target.flows must hold the counters' increase over the
// interval.
std::vector<VolumeUse> explain_uses(const Target& target, const std::set<std::string>& subjects);

}  // namespace nvmeqos
