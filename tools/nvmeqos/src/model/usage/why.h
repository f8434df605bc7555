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
    double ceiling_ns = 0, turn_ns = 0, device_ns = 0;  // for each command
    std::string ceiling;  // the attribute that its tenant is nearest to
    // The other flow that has most of its pool, and that one's part of the pool's cost.
    const Flow* neighbour = nullptr;
    double share = 0, neighbour_share = 0;
};

// The NQNs and volumes that can be asked about.
std::set<std::string> subjects_of(const Target& target);

// The uses of the subjects, busiest first. target.flows have what they counted in the interval.
std::vector<VolumeUse> explain_uses(const Target& target, const std::set<std::string>& subjects);

}  // namespace nvmeqos
