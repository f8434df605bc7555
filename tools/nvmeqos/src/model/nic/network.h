// SPDX-License-Identifier: GPL-2.0
// Network interfaces, as plain data. sys/network.h reads them.
#pragma once

#include "model/base/address.h"
#include "model/nic/nic.h"

namespace nvmeqos {

inline constexpr int kTosInherit = 1;  // as a tunnel's TOS

struct Link {
    std::string name;
    int index = 0;
    std::string kind;  // "vlan", "vxlan", "bond"; empty for a NIC
    unsigned mtu = 0;
    std::vector<Address> addresses;
    Strings lowers;  // what it sends through: its parent, its members, or a tunnel's underlay
    std::optional<int> tunnel_tos;
    std::map<unsigned, unsigned> egress_map;  // of a VLAN: socket priority to VLAN priority
    std::optional<Dcb> dcb;
};

// Each gives null if there is none.
inline const Link* link_named(const std::vector<Link>& links, const std::string& name) {
    for (const Link& link : links) {
        if (link.name == name)
            return &link;
    }
    return nullptr;
}

inline const Link* link_holding(const std::vector<Link>& links, const Address& address) {
    for (const Link& link : links) {
        const bool in_scope = address.scope.empty() || address.scope == link.name ||
                              address.scope == std::to_string(link.index);
        for (const Address& own : link.addresses) {
            if (in_scope && own.same_ip(address))
                return &link;
        }
    }
    return nullptr;
}

// The interfaces at the bottom of the named one's stack. It does not look through a tunnel.
inline std::vector<Link> nics_below(const std::vector<Link>& links, const std::string& name) {
    std::vector<Link> nics;
    Strings names = {name};
    for (size_t i = 0; i < names.size(); i++) {
        const Link* link = link_named(links, names[i]);
        if (link == nullptr || link->tunnel_tos)
            continue;
        if (link->lowers.empty())
            nics.push_back(*link);
        for (const std::string& lower : link->lowers) {
            if (!contains(names, lower))
                names.push_back(lower);
        }
    }
    return nics;
}

}  // namespace nvmeqos
