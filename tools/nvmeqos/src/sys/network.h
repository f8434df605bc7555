// SPDX-License-Identifier: GPL-2.0
// Reads the running kernel's interfaces, even with --root, and reads and writes their DCB and HTB
// settings.
#pragma once

#include "model/nic/network.h"

namespace nvmeqos {

std::vector<Netdev> read_netdevs();
// Returns the source address that the routing table chooses. It sends no packet.
std::optional<Address> source_address(const Address& peer);

// A field is empty if the driver does not report it.
struct NicDriver {
    std::string name, version, firmware;
};

NicDriver read_nic_driver(const std::string& interface);
std::map<std::string, uint64_t> read_nic_statistics(const std::string& interface);

// Returns nullopt if the driver has no DCB.
std::optional<Dcb> read_dcb(const std::string& interface);
// Writes the DCB settings that differ. Some drivers reset one setting when another changes, so
// `wanted` should also hold the tables that must not change.
void write_dcb(const std::string& interface, const NicSettings& wanted);

struct Qdiscs {
    NicSettings settings;  // of the HTB that nvmeqos made
    std::string foreign;   // "netem 1:", an egress qdisc that neither we nor the kernel made
};

Qdiscs read_qdiscs(const Netdev& netdev);
// Creates or changes our HTB, or removes it if `wanted` has no total rate. `wanted` must describe
// the whole HTB.
void write_htb(const Netdev& netdev, const NicSettings& wanted);

}  // namespace nvmeqos
