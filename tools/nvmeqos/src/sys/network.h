// SPDX-License-Identifier: GPL-2.0
// The running kernel's interfaces, whatever the root, and their DCB and HTB settings.
#pragma once

#include "model/network.h"

namespace nvmeqos {

std::vector<Link> read_links();
// The address that the routing table would send from. Sends nothing.
std::optional<Address> source_address(const Address& peer);

// Nothing if the driver has no DCB.
std::optional<Dcb> read_dcb(const std::string& interface);
// Sets those of the DCB settings that differ.
void write_dcb(const std::string& interface, const NicSettings& wanted);

struct Qdiscs {
    NicSettings settings;  // of the HTB that nvmeqos made
    std::string foreign;   // "netem 1:", an egress qdisc that neither we nor the kernel made
};

Qdiscs read_qdiscs(const Link& link);
// Makes, changes or, where `wanted` has no total rate, removes our HTB. `wanted` is all of it.
void write_htb(const Link& link, const NicSettings& wanted);

}  // namespace nvmeqos
