// SPDX-License-Identifier: GPL-2.0
// RDMA devices, as plain data. sys/rdma.h reads them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/base/text.h"

namespace nvmeqos {

enum class Fabric { Roce, Iwarp, InfiniBand };

// The keys are libibverbs' names, such as "max_qp" and "num_comp_vectors".
using Limits = std::map<std::string, uint64_t>;

struct Gid {
    unsigned index = 0;
    std::string gid, type, netdev;
};

struct RdmaPort {
    int number = 1;
    Fabric fabric = Fabric::Roce;
    std::string state;  // "active", "down"
    Strings netdevs;    // the interfaces whose addresses it serves
    unsigned mtu = 0;
    std::vector<Gid> gids;
    int default_tos = 0;  // the CM's default_roce_tos
    // This holds tc/N/traffic_class. Only NVIDIA's out-of-tree mlx5 has that file, which overrides
    // every mark.
    std::string forced_class;
};

struct TunnelOffloads {
    std::string status = "not supported";  // or "supported", "not reported", "unknown"
    Strings protocols;
    std::string trial;  // "created", or why the trial QP was not; empty if none was tried
};

struct RdmaDevice {
    std::string name;
    std::string driver;  // "rxe", "siw", "mlx5_core"
    bool soft = false;   // its packets go through the kernel's network stack
    std::string firmware;
    std::vector<RdmaPort> ports;
    Limits limits;
    TunnelOffloads tunnels;
    std::string error;  // why libibverbs could not query it

    // Returns the port on this interface, or nullptr.
    const RdmaPort* port_on(const std::string& netdev) const;
};

std::string fabric_name(Fabric fabric);
// For a port with a forced_class, these return its effect and the command that clears it.
std::string describe_forced_class(const RdmaDevice& device, const RdmaPort& port);
std::string clear_forced_class_command(const RdmaDevice& device, const RdmaPort& port);

// These decode the result of mlx5dv_query_device(). sys/verbs.cpp asserts that the bits match
// rdma-core's.
inline constexpr uint64_t kMlx5HasTunnelCaps = 1 << 3;
inline constexpr uint32_t kMlx5Vxlan = 1 << 0, kMlx5Gre = 1 << 1, kMlx5Geneve = 1 << 2;
TunnelOffloads decode_tunnel_offloads(uint64_t comp_mask, uint32_t caps);

}  // namespace nvmeqos
