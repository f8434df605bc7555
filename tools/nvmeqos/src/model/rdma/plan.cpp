// SPDX-License-Identifier: GPL-2.0
#include "model/rdma/plan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>

namespace nvmeqos {
namespace {

constexpr uint64_t kPooledCqEntries = 4096;  // IB_MAX_SHARED_CQ_SZ
constexpr uint64_t kTypicalSges = 30;        // assumed without a device

// For the estimate of the driver's memory. Drivers differ; these are typical.
constexpr uint64_t kWqeBytes = 64, kSgeBytes = 16, kCqeBytes = 64;
constexpr uint64_t kMrBytes = NQ_MAX_PAGES * sizeof(uint64_t);

// These values come from each driver's source in Linux 6.12.
struct DriverSizing {
    const char* name;
    const char* pci_driver;
    bool read_mrs = false, key_per_pd = false, cq_spare_entry = true;
    unsigned keys_per_pi_mr = 0;  // 0 without T10-PI offload
    unsigned mr_pages = NQ_MAX_PAGES;
};

constexpr std::array kDriverSizings{
    DriverSizing{.name = "mlx5",
                 .pci_driver = "mlx5_core",
                 .read_mrs = true,
                 .key_per_pd = true,
                 .keys_per_pi_mr = 3},
    DriverSizing{.name = "bnxt_re", .pci_driver = "bnxt_en"},
    DriverSizing{.name = "irdma", .pci_driver = "ice"},
    DriverSizing{.name = "hns", .pci_driver = "hns3", .key_per_pd = true},
    DriverSizing{.name = "qedr", .pci_driver = "qede"},
    DriverSizing{.name = "cxgb4", .pci_driver = "cxgb4", .read_mrs = true, .mr_pages = 128},
    DriverSizing{.name = "rxe", .pci_driver = "rxe", .key_per_pd = true},
    DriverSizing{.name = "siw",
                 .pci_driver = "siw",
                 .read_mrs = true,
                 .key_per_pd = true,
                 .cq_spare_entry = false},
};

// Sums the resources that one side allocates on its device.
struct Totals {
    uint64_t qps = 0, pds = 0, mrs = 0, pi_mrs = 0, cqs = 0, srqs = 0, vectors = 0;
    uint64_t srq_entries = 0, capsule_bytes = 0, driver_bytes = 0;
};

uint64_t pieces(uint64_t whole, uint64_t piece) {
    return (whole + piece - 1) / piece;
}

uint64_t limit_or(const Platform& platform, const std::string& name, uint64_t fallback) {
    const auto found = platform.limits.find(name);
    return found == platform.limits.end() ? fallback : found->second;
}

nq_device_caps caps_of(const Platform& platform) {
    const uint64_t sges = limit_or(platform, "max_sge", kTypicalSges);
    return {.max_qp_wr = static_cast<unsigned>(limit_or(platform, "max_qp_wr", UINT_MAX)),
            .max_send_sge = static_cast<unsigned>(sges),
            .max_read_sge = static_cast<unsigned>(limit_or(platform, "max_sge_rd", sges)),
            .max_mr_pages =
                static_cast<unsigned>(limit_or(platform, "max_mr_pages", platform.mr_pages)),
            .page_size = platform.page_size,
            .reads_need_mrs = false,
            .reads_prefer_mrs = platform.read_mrs};
}

uint64_t comp_vectors(const Platform& platform) {
    return std::max<uint64_t>(limit_or(platform, "num_comp_vectors", platform.cpus), 1);
}

uint64_t pool_vectors(const Platform& platform) {
    return std::min(comp_vectors(platform), platform.cpus);
}

uint64_t cq_ring(const Platform& platform, uint64_t entries) {
    return std::bit_ceil(entries + (platform.cq_spare_entry ? 1 : 0));
}

uint64_t ring_bytes(uint64_t entries, uint64_t entry_bytes) {
    return entries == 0 ? 0 : std::bit_ceil(entries) * std::bit_ceil(entry_bytes);
}

void add_queues(Totals& totals, uint64_t count, const nq_queue_size& size) {
    totals.qps += count;
    totals.pds += size.receives != 0 ? count : 0;  // a queue with an SRQ uses the SRQ's PD
    totals.mrs += count * size.mrs;
    totals.pi_mrs += count * size.pi_mrs;
    totals.capsule_bytes += count * size.buffer_bytes;
    totals.driver_bytes +=
        count * (ring_bytes(size.send_wrs, kWqeBytes + size.send_sges * kSgeBytes) +
                 ring_bytes(size.recv_wrs, size.recv_sges * kSgeBytes) + size.mrs * kMrBytes);
}

// The kernel's CQ pool adds one CQ on every completion vector whenever one vector runs out of
// entries. Vector 0 is the fullest, with the admin queues and `io_queues`. The packing depends on
// the order of connecting, so this assumes the worst case: each CQ wastes almost one queue's
// entries.
void add_pool(Totals& totals, const Platform& platform, const SidePlan& plan, uint64_t admin_queues,
              uint64_t io_queues) {
    const uint64_t largest = std::max(plan.admin_queue.cqes, plan.io_queue.cqes);
    const uint64_t asked = std::min(std::max(largest, kPooledCqEntries),
                                    std::max(largest, limit_or(platform, "max_cqe", UINT_MAX)));
    const uint64_t ring = cq_ring(platform, asked);
    const uint64_t room = ring - (platform.cq_spare_entry ? 1 : 0);
    const uint64_t entries = admin_queues * plan.admin_queue.cqes + io_queues * plan.io_queue.cqes;
    const uint64_t rounds =
        std::min(admin_queues + io_queues,
                 1 + pieces(entries - std::min(entries, room), room - largest + 1));
    totals.cqs += rounds * pool_vectors(platform);
    totals.driver_bytes += rounds * pool_vectors(platform) * ring * kCqeBytes;
}

void list_needs(SidePlan& plan, const Totals& totals, const Platform& platform) {
    const auto add = [&](const char* key, const char* label, uint64_t amount, const char* limit) {
        plan.needs.push_back({.key = key, .label = label, .amount = amount, .limit_name = limit});
        if (platform.limits.contains(limit))
            plan.needs.back().limit = platform.limits.at(limit);
    };
    const auto add_ring = [&](const char* key, const char* label, uint64_t amount,
                              const char* limit) {
        add(key, label, amount, limit);
        plan.needs.back().ring = std::bit_ceil(amount);
    };
    const auto largest = [&](unsigned nq_queue_size::*field) {
        return std::max(plan.admin_queue.*field, plan.io_queue.*field);
    };
    add("qps", "QPs", totals.qps, "max_qp");
    add("pds", "PDs", totals.pds, "max_pd");
    add("mrs", "MRs", totals.mrs, "max_mr");
    add("memory_keys", "memory keys",
        totals.mrs + totals.pi_mrs * (platform.keys_per_pi_mr - 1) +
            (platform.key_per_pd ? totals.pds : 0),
        "max_mr");
    add("cqs", "CQs, at most", totals.cqs, "max_cq");
    if (totals.srqs != 0) {
        add("srqs", "SRQs", totals.srqs, "max_srq");
        add_ring("srq_wrs", "work requests in an SRQ", totals.srq_entries, "max_srq_wr");
    }
    add("comp_vectors", "completion vectors", totals.vectors, "num_comp_vectors");
    add_ring("send_wrs", "send work requests in a QP", largest(&nq_queue_size::send_wrs),
             "max_qp_wr");
    add_ring("recv_wrs", "receive work requests in a QP", largest(&nq_queue_size::recv_wrs),
             "max_qp_wr");
    add("cqes", "CQ entries for a QP", largest(&nq_queue_size::cqes), "max_cqe");
    add("send_sges", "SGEs in a send", largest(&nq_queue_size::send_sges), "max_sge");
    add("recv_sges", "SGEs in a receive", largest(&nq_queue_size::recv_sges), "max_sge");
    add("capsule_bytes", "memory for capsules", totals.capsule_bytes, "");
    add("driver_bytes", "memory for rings and MRs, about", totals.driver_bytes, "");
    add("pinned_bytes", "pinned memory, about", totals.capsule_bytes + totals.driver_bytes,
        "memory");
}

}  // namespace

Strings planned_drivers() {
    Strings names;
    for (const DriverSizing& known : kDriverSizings)
        names.emplace_back(known.name);
    return names;
}

void add_driver(Platform& platform, const std::string& driver) {
    for (const DriverSizing& known : kDriverSizings) {
        // mlx5's subfunctions are bound to "mlx5_core.sf".
        if (driver != known.name && !driver.starts_with(known.pci_driver))
            continue;
        platform.read_mrs |= known.read_mrs;
        platform.key_per_pd = known.key_per_pd;
        platform.cq_spare_entry = known.cq_spare_entry;
        platform.host_pi = known.keys_per_pi_mr != 0;
        platform.keys_per_pi_mr = std::max(known.keys_per_pi_mr, 1U);
        platform.mr_pages = known.mr_pages;
    }
}

bool SidePlan::fits() const {
    return std::all_of(needs.begin(), needs.end(), [](const Need& need) { return need.fits(); });
}

SidePlan plan_target(const Demand& demand, const Platform& platform) {
    const nq_device_caps caps = caps_of(platform);
    const uint64_t controllers = demand.hosts * demand.controllers;
    const uint64_t io_queues = controllers * (demand.queues + demand.poll_queues);
    Totals totals{.vectors = std::min(io_queues, pool_vectors(platform))};
    totals.srq_entries =
        std::min<uint64_t>(demand.srq_size, limit_or(platform, "max_srq_wr", UINT_MAX));
    if (totals.srq_entries != 0)
        totals.srqs =
            std::min({io_queues, comp_vectors(platform), limit_or(platform, "max_srq", UINT_MAX)});
    SidePlan plan;
    nq_size_target_queue(&caps, NQ_ADMIN_DEPTH, 0, false, false, &plan.admin_queue);
    nq_size_target_queue(&caps, demand.depth, demand.inline_bytes, demand.pi, totals.srqs != 0,
                         &plan.io_queue);
    add_queues(totals, controllers, plan.admin_queue);
    add_queues(totals, io_queues, plan.io_queue);
    add_pool(totals, platform, plan, controllers, pieces(io_queues, pool_vectors(platform)));

    totals.pds += totals.srqs;
    totals.capsule_bytes +=
        totals.srqs * totals.srq_entries *
        (NQ_SQE_BYTES + nq_inline_buffer_bytes(demand.inline_bytes, platform.page_size));
    totals.driver_bytes +=
        totals.srqs * ring_bytes(totals.srq_entries, plan.io_queue.recv_sges * kSgeBytes);
    list_needs(plan, totals, platform);
    return plan;
}

SidePlan plan_host(const Demand& demand, const Platform& platform) {
    const nq_device_caps caps = caps_of(platform);
    const uint64_t queues = demand.queues + demand.poll_queues;
    SidePlan plan;
    nq_size_host_queue(&caps, NQ_ADMIN_DEPTH, false, &plan.admin_queue);
    nq_size_host_queue(&caps, demand.depth + (platform.host_spare_tag ? 1 : 0),
                       demand.pi || platform.host_pi, &plan.io_queue);

    Totals totals{.vectors = std::min(demand.queues, pool_vectors(platform))};
    add_queues(totals, demand.controllers, plan.admin_queue);
    add_queues(totals, demand.controllers * queues, plan.io_queue);
    add_pool(totals, platform, plan, demand.controllers,
             demand.controllers * pieces(demand.queues, pool_vectors(platform)));
    const uint64_t own_cqs = demand.controllers * demand.poll_queues;
    totals.cqs += own_cqs;
    totals.driver_bytes += own_cqs * cq_ring(platform, plan.io_queue.cqes) * kCqeBytes;
    list_needs(plan, totals, platform);
    return plan;
}

uint64_t most_hosts(Demand demand, const Platform& platform, uint64_t most) {
    uint64_t least = 0;
    while (least < most) {
        demand.hosts = (least + most + 1) / 2;
        if (plan_target(demand, platform).fits())
            least = demand.hosts;
        else
            most = demand.hosts - 1;
    }
    return least;
}

}  // namespace nvmeqos
