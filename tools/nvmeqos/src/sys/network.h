// SPDX-License-Identifier: GPL-2.0
// The running kernel's interfaces, whatever the root, and their DCB and HTB settings.
#pragma once

#include "model/nic/network.h"

namespace nvmeqos {

std::vector<Netdev> read_netdevs();
// The address that the routing table would send from. Sends nothing.
std::optional<Address> source_address(const Address& peer);

// Each is empty where the driver does not say.
struct NicDriver {
    std::string name, version, firmware;
};

NicDriver read_nic_driver(const std::string& interface);
std::map<std::string, uint64_t> read_nic_statistics(const std::string& interface);

// Nothing if the driver has no DCB.
std::optional<Dcb> read_dcb(const std::string& interface);
// Sets those of the DCB settings that differ. Some drivers reset one setting when another changes,
// so `wanted` should have the tables that are to stay as well.
void write_dcb(const std::string& interface, const NicSettings& wanted);

struct Qdiscs {
    NicSettings settings;  // of the HTB that nvmeqos made
    std::string foreign;   // "netem 1:", an egress qdisc that neither we nor the kernel made
};

Qdiscs read_qdiscs(const Netdev& netdev);
// Makes, changes or, where `wanted` has no total rate, removes our HTB. `wanted` is all of it.
void write_htb(const Netdev& netdev, const NicSettings& wanted);

}  // namespace nvmeqos
