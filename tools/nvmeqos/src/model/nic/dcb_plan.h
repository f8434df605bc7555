// SPDX-License-Identifier: GPL-2.0
// The DCB settings that the classes call for, and those that take them back.
#pragma once

#include "model/base/error.h"
#include "model/nic/network.h"

namespace nvmeqos {

// Changes only what the lanes need, and leaves lossless and strict traffic so, or else refuses,
// naming `interface`. The first lane is the one for all the rest. `notes` gets each lane that
// cannot have a share of its own.
NicSettings plan_dcb(const std::string& interface, const Dcb& dcb,
                     const std::vector<DscpShare>& dscp_shares, bool pfc, Warnings& notes);

// Adds to `dcb.claimed` the priorities that the VLANs above the interface tag with.
void claim_vlan_priorities(const std::vector<Netdev>& netdevs, const std::string& interface,
                           Dcb& dcb);

// What our changes replaced, and the whole of what the last one left. The second is empty if that
// change did not finish.
struct NicRecord {
    NicSettings before, applied;
};

// The settings that take our changes back. What someone else has changed since is theirs now: it
// is left out, and named in `notes`.
NicSettings plan_undo(const Dcb& dcb, const NicRecord& record, Warnings& notes);

// Whether the driver takes the link down for these changes; nothing if that is not known.
std::optional<bool> drops_link(const Dcb& dcb, const std::vector<NicChange>& changes);

// The command that takes DCBX from the firmware.
std::string take_dcbx_command(const std::string& interface, const Dcb& dcb);

}  // namespace nvmeqos
