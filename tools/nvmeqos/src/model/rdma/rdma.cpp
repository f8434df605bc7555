// SPDX-License-Identifier: GPL-2.0
#include "model/rdma/rdma.h"

#include <fmt/core.h>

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

std::string describe_forced_class(const RdmaDevice& device, const RdmaPort& port) {
    return fmt::format("tc/{}/traffic_class of {} says {}, which overrides the marks of its QPs",
                       port.number, device.name, quote(join(split(port.forced_class, "\n"), "; ")));
}

std::string clear_forced_class_command(const RdmaDevice& device, const RdmaPort& port) {
    return fmt::format("echo -1 | sudo tee /sys/class/infiniband/{}/tc/{}/traffic_class",
                       shell_word(device.name), port.number);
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
