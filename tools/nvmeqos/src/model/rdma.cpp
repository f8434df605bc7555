// SPDX-License-Identifier: GPL-2.0
#include "model/rdma.h"

namespace nvmeqos {

const RdmaPort* RdmaDevice::port_on(const std::string& netdev) const {
    for (const RdmaPort& port : ports) {
        if (contains(port.netdevs, netdev))
            return &port;
    }
    return nullptr;
}

std::string fabric_name(Fabric fabric) {
    return fabric == Fabric::Roce ? "RoCE" : fabric == Fabric::Iwarp ? "iWARP" : "InfiniBand";
}

TunnelOffloads decode_tunnel_offloads(uint64_t comp_mask, uint32_t caps) {
    // The library clears the bit of each field that it did not fill in.
    if ((comp_mask & kMlx5HasTunnelCaps) == 0)
        return {.status = "not reported"};
    TunnelOffloads offloads;
    for (const auto& [bit, name] :
         {std::pair(kMlx5Vxlan, "VXLAN"), {kMlx5Gre, "GRE"}, {kMlx5Geneve, "Geneve"}}) {
        if ((caps & bit) != 0)
            offloads.protocols.emplace_back(name);
    }
    if (!offloads.protocols.empty())
        offloads.status = "supported";
    return offloads;
}

}  // namespace nvmeqos
