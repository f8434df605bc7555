// SPDX-License-Identifier: GPL-2.0
// Interfaces, their addresses, and how they are stacked.
#include <netdb.h>
#include <netinet/in.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/link/geneve.h>
#include <netlink/route/link/vlan.h>
#include <netlink/route/link/vxlan.h>

#include <cstring>

#include "sys/fd.h"
#include "sys/libnl.h"
#include "sys/network.h"
#include "sys/owned.h"

namespace nvmeqos {
namespace {

std::optional<Address> ip_address(const nl_addr* raw) {
    const unsigned length = raw != nullptr ? nl_addr_get_len(raw) : 0;
    if (length != sizeof(in_addr) && length != sizeof(in6_addr))
        return std::nullopt;
    Address address{.v6 = length == sizeof(in6_addr)};
    std::memcpy(address.bytes.data(), nl_addr_get_binary_addr(raw), length);
    return address;
}

Netdev describe_netdev(rtnl_link* raw) {
    const char* kind = rtnl_link_get_type(raw);
    Netdev netdev{.name = rtnl_link_get_name(raw),
                  .index = rtnl_link_get_ifindex(raw),
                  .kind = kind != nullptr ? kind : "",
                  .mtu = rtnl_link_get_mtu(raw)};
    if (netdev.kind == "vxlan") {
        netdev.tunnel_tos = std::max(rtnl_link_vxlan_get_tos(raw), 0);
    } else if (netdev.kind == "geneve") {
        netdev.tunnel_tos = std::max(rtnl_link_geneve_get_tos(raw), 0);
    } else if (netdev.kind == "vlan") {
        int count = 0;
        const vlan_map* map = rtnl_link_vlan_get_egress_map(raw, &count);
        for (int i = 0; map != nullptr && i < count; i++)
            netdev.egress_map[map[i].vm_from] = map[i].vm_to;
    }
    netdev.dcb = read_dcb(netdev.name);
    return netdev;
}

// Returns the ifindex of the lower interface, or 0. Members of a bond or bridge are found through
// their own IFLA_MASTER instead.
int parent_of(rtnl_link* raw, const Netdev& netdev, const std::vector<Netdev>& netdevs) {
    int32_t other_namespace = 0;
    if (rtnl_link_get_link_netnsid(raw, &other_namespace) == 0 || netdev.kind == "veth")
        return 0;
    if (!netdev.tunnel_tos)
        return rtnl_link_get_link(raw);

    uint32_t bound = 0;
    nl_addr* remote = nullptr;
    if (netdev.kind == "geneve")
        rtnl_link_geneve_get_remote(raw, &remote);
    else if (rtnl_link_vxlan_get_link(raw, &bound) != 0 || bound == 0)
        rtnl_link_vxlan_get_group(raw, &remote);
    const Nl<nl_addr> owner(remote, nl_addr_put);
    const auto peer = ip_address(remote);
    const auto source = peer ? source_address(*peer) : std::nullopt;
    const Netdev* underlay = source ? netdev_with_address(netdevs, *source) : nullptr;
    return underlay != nullptr ? underlay->index : static_cast<int>(bound);
}

}  // namespace

std::vector<Netdev> read_netdevs() {
    const Nl<nl_sock> socket = open_rtnetlink();
    const Dump<rtnl_link> raw_netdevs("the interfaces", [&](nl_cache** out) {
        return rtnl_link_alloc_cache(socket.get(), AF_UNSPEC, out);
    });
    const Dump<rtnl_addr> addresses(
        "the addresses", [&](nl_cache** out) { return rtnl_addr_alloc_cache(socket.get(), out); });

    std::vector<Netdev> netdevs;
    std::map<int, size_t> position;
    for (rtnl_link* raw : raw_netdevs) {
        position[rtnl_link_get_ifindex(raw)] = netdevs.size();
        netdevs.push_back(describe_netdev(raw));
    }
    for (rtnl_addr* raw : addresses) {
        const auto address = ip_address(rtnl_addr_get_local(raw));
        if (const int index = rtnl_addr_get_ifindex(raw); address && position.contains(index))
            netdevs[position[index]].addresses.push_back(*address);
    }
    for (rtnl_link* raw : raw_netdevs) {
        Netdev& netdev = netdevs[position[rtnl_link_get_ifindex(raw)]];
        if (const int parent = parent_of(raw, netdev, netdevs);
            parent != netdev.index && position.contains(parent))
            netdev.lowers.push_back(netdevs[position[parent]].name);
        if (const int master = rtnl_link_get_master(raw); position.contains(master))
            netdevs[position[master]].lowers.push_back(netdev.name);
    }
    return netdevs;
}

std::optional<Address> source_address(const Address& peer) {
    const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(peer.text().c_str(), "4791", &hints, &found) != 0)
        return std::nullopt;
    const Owned<addrinfo, freeaddrinfo> owner(found);

    // Connecting a datagram socket only looks up the route.
    const Fd probe(socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    sockaddr_storage storage{};
    auto* own = reinterpret_cast<sockaddr*>(&storage);
    socklen_t length = sizeof(storage);
    std::array<char, NI_MAXHOST> text{};
    if (connect(probe.get(), found->ai_addr, found->ai_addrlen) != 0 ||
        getsockname(probe.get(), own, &length) != 0 ||
        getnameinfo(own, length, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) != 0)
        return std::nullopt;
    return to_address(text.data());
}

}  // namespace nvmeqos
