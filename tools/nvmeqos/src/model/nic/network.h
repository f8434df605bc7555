// SPDX-License-Identifier: GPL-2.0
// Network interfaces, as plain data. sys/network.h reads them.
#pragma once

#include "model/base/address.h"
#include "model/nic/nic.h"

namespace nvmeqos {

inline constexpr int kTosInherit = 1;  // a tunnel's TOS for `tos inherit`

struct Netdev {
    std::string name;
    int index = 0;
    std::string kind;  // "vlan", "vxlan", "bond"; empty for a NIC
    unsigned mtu = 0;
    std::vector<Address> addresses;
    Strings lowers;  // its parent, its members, or a tunnel's underlay
    std::optional<int> tunnel_tos;
    std::map<unsigned, unsigned> egress_map;  // of a VLAN: socket priority to VLAN priority
    std::optional<Dcb> dcb;
};

// Both return nullptr if there is no such interface.
inline const Netdev* netdev_named(const std::vector<Netdev>& netdevs, const std::string& name) {
    for (const Netdev& netdev : netdevs) {
        if (netdev.name == name)
            return &netdev;
    }
    return nullptr;
}

inline const Netdev* netdev_with_address(const std::vector<Netdev>& netdevs,
                                         const Address& address) {
    for (const Netdev& netdev : netdevs) {
        const bool in_scope = address.scope.empty() || address.scope == netdev.name ||
                              address.scope == std::to_string(netdev.index);
        for (const Address& own : netdev.addresses) {
            if (in_scope && own.same_ip(address))
                return &netdev;
        }
    }
    return nullptr;
}

// Returns the lowest interfaces under the named one. It stops at a tunnel.
inline std::vector<Netdev> nics_below(const std::vector<Netdev>& netdevs, const std::string& name) {
    std::vector<Netdev> nics;
    Strings names = {name};
    for (size_t i = 0; i < names.size(); i++) {
        const Netdev* netdev = netdev_named(netdevs, names[i]);
        if (netdev == nullptr || netdev->tunnel_tos)
            continue;
        if (netdev->lowers.empty())
            nics.push_back(*netdev);
        for (const std::string& lower : netdev->lowers) {
            if (!contains(names, lower))
                names.push_back(lower);
        }
    }
    return nics;
}

}  // namespace nvmeqos
