// SPDX-License-Identifier: GPL-2.0
// Queries the device properties that only libibverbs and its mlx5 provider report.
#include <infiniband/mlx5dv.h>
#include <infiniband/verbs.h>
#include <net/if.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "model/base/address.h"
#include "sys/owned.h"
#include "sys/rdma.h"

namespace nvmeqos {
namespace {

static_assert(kMlx5HasTunnelCaps == MLX5DV_CONTEXT_MASK_TUNNEL_OFFLOADS);
static_assert(kMlx5Vxlan == MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_VXLAN);
static_assert(kMlx5Gre == MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_GRE);
static_assert(kMlx5Geneve == MLX5DV_RAW_PACKET_CAP_TUNNELED_OFFLOAD_GENEVE);

Limits limits_of(const ibv_context& context, const ibv_device_attr& attr) {
    Limits limits;
    for (const auto& [name, value] : {std::pair("max_qp", attr.max_qp),
                                      {"max_pd", attr.max_pd},
                                      {"max_mr", attr.max_mr},
                                      {"max_cq", attr.max_cq},
                                      {"max_cqe", attr.max_cqe},
                                      {"max_qp_wr", attr.max_qp_wr},
                                      {"max_sge", attr.max_sge},
                                      {"max_sge_rd", attr.max_sge_rd},
                                      {"max_qp_rd_atom", attr.max_qp_rd_atom},
                                      {"max_srq", attr.max_srq},
                                      {"max_srq_wr", attr.max_srq_wr},
                                      {"num_comp_vectors", context.num_comp_vectors}})
        limits[name] = static_cast<unsigned>(value);
    return limits;
}

Gid describe_gid(const ibv_gid_entry& entry, Fabric fabric) {
    Address address{.v6 = true};
    std::memcpy(address.bytes.data(), entry.gid.raw, address.bytes.size());
    std::array<char, IF_NAMESIZE> netdev{};
    if_indextoname(entry.ndev_ifindex, netdev.data());
    const char* version = entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? " v2" : " v1";
    return {.index = entry.gid_index,
            .gid = address.text(),
            .type = fabric_name(fabric) + (fabric == Fabric::Roce ? version : ""),
            .netdev = netdev.data()};
}

// Returns 0 or an errno.
int query_ports(ibv_context* context, RdmaDevice& device) {
    size_t room = 0;
    for (RdmaPort& port : device.ports) {
        ibv_port_attr attr{};
        if (const int code = ibv_query_port(context, port.number, &attr); code != 0)
            return code;
        port.mtu = 128U << attr.active_mtu;
        room += attr.gid_tbl_len;
    }
    std::vector<ibv_gid_entry> entries(room);
    const ssize_t count = ibv_query_gid_table(context, entries.data(), entries.size(), 0);
    if (count < 0)
        return static_cast<int>(-count);
    entries.resize(count);
    for (RdmaPort& port : device.ports) {
        for (const ibv_gid_entry& entry : entries) {
            if (static_cast<int>(entry.port_num) == port.number)
                port.gids.push_back(describe_gid(entry, port.fabric));
        }
    }
    return 0;
}

// The offloads apply to raw packet QPs. This QP stays in the reset state, so it receives no
// traffic.
std::string try_tunnel_qp(ibv_context* context) {
    const Owned<ibv_pd, ibv_dealloc_pd> pd(ibv_alloc_pd(context));
    const Owned<ibv_cq, ibv_destroy_cq> cq(pd ? ibv_create_cq(context, 1, nullptr, nullptr, 0)
                                              : nullptr);
    ibv_qp_init_attr_ex attr{.send_cq = cq.get(),
                             .recv_cq = cq.get(),
                             .cap = {.max_recv_wr = 1, .max_recv_sge = 1},
                             .qp_type = IBV_QPT_RAW_PACKET,
                             .comp_mask = IBV_QP_INIT_ATTR_PD,
                             .pd = pd.get()};
    mlx5dv_qp_init_attr extra{.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
                              .create_flags = MLX5DV_QP_CREATE_TUNNEL_OFFLOADS};
    const Owned<ibv_qp, ibv_destroy_qp> qp(cq ? mlx5dv_create_qp(context, &attr, &extra) : nullptr);
    if (qp)
        return "created";
    return errno == EPERM ? "needs root" : std::string("refused: ") + std::strerror(errno);
}

TunnelOffloads query_tunnels(ibv_context* context, bool trial) {
    if (!mlx5dv_is_supported(context->device))
        return {};
    mlx5dv_context answer{.comp_mask = MLX5DV_CONTEXT_MASK_TUNNEL_OFFLOADS};
    if (mlx5dv_query_device(context, &answer) != 0)
        answer.comp_mask = 0;
    TunnelOffloads offloads = decode_tunnel_offloads(answer.comp_mask, answer.tunnel_offloads_caps);
    if (trial && !offloads.protocols.empty())
        offloads.trial = try_tunnel_qp(context);
    return offloads;
}

// Returns 0 or an errno.
int query(ibv_device* handle, RdmaDevice& device, bool trial) {
    const Owned<ibv_context, ibv_close_device> context(ibv_open_device(handle));
    if (!context)
        return errno;
    ibv_device_attr attr{};
    if (const int code = ibv_query_device(context.get(), &attr); code != 0)
        return code;
    device.limits = limits_of(*context, attr);
    device.tunnels = query_tunnels(context.get(), trial);
    return query_ports(context.get(), device);
}

}  // namespace

void query_verbs(RdmaDevice& device, bool trial) {
    const Owned<ibv_device*, ibv_free_device_list> list(ibv_get_device_list(nullptr));
    device.tunnels.status = "unknown";
    for (ibv_device** entry = list.get(); entry != nullptr && *entry != nullptr; entry++) {
        if (device.name != ibv_get_device_name(*entry))
            continue;
        if (const int code = query(*entry, device, trial); code != 0)
            device.error = std::string("libibverbs cannot query it: ") + std::strerror(code);
        return;
    }
    device.error =
        "libibverbs does not find it; run `sudo modprobe ib_uverbs`, and install ibverbs-providers";
}

}  // namespace nvmeqos
