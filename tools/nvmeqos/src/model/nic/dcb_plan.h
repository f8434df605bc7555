// SPDX-License-Identifier: GPL-2.0
// Plans the DCB settings that implement the classes, and the settings that undo them.
#pragma once

#include "model/base/error.h"
#include "model/nic/network.h"

namespace nvmeqos {

// Changes only what the shares need. Lossless traffic stays lossless and strict traffic stays
// strict, or else this throws an Error that names `interface`. The first share is for all other
// traffic. `notes` gets a line for each DSCP that cannot have a traffic class of its own.
NicSettings plan_dcb(const std::string& interface, const Dcb& dcb,
                     const std::vector<DscpShare>& dscp_shares, bool pfc, Warnings& notes);

// Adds to `dcb.claimed` the priorities in the egress maps of the VLANs on top of the interface.
void claim_vlan_priorities(const std::vector<Netdev>& netdevs, const std::string& interface,
                           Dcb& dcb);

// `before` holds the settings that our changes replaced. `applied` holds all settings after our
// last change, and is empty if that change did not finish.
struct NicRecord {
    NicSettings before, applied;
};

// Returns the settings that undo our changes. A setting that someone else has changed since is left
// alone, and named in `notes`.
NicSettings plan_undo(const Dcb& dcb, const NicRecord& record, Warnings& notes);

// Returns whether the driver takes the link down for these changes, or nullopt if that is unknown.
std::optional<bool> drops_link(const Dcb& dcb, const std::vector<NicChange>& changes);

// Returns the command that moves DCBX from the firmware to the host.
std::string take_dcbx_command(const std::string& interface, const Dcb& dcb);

}  // namespace nvmeqos
