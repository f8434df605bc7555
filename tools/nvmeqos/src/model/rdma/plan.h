// SPDX-License-Identifier: GPL-2.0
// What a number of hosts and queues asks of an RDMA device, by the modules' own sizing.h.
#pragma once

#include "model/rdma/rdma.h"
#include "sizing.h"

namespace nvmeqos {

struct Demand {
    uint64_t hosts = 1;
    uint64_t controllers = 1;  // of each host
    uint64_t queues = 1;       // I/O queues of each controller, poll queues aside
    uint64_t poll_queues = 0;
    unsigned depth = 128;
    unsigned inline_bytes = 4096;
    unsigned srq_size = 0;  // 0 without shared receive queues
    bool pi = false;
};

struct Platform {
    Limits limits;  // the device's, and "memory". One that is missing is not checked
    uint64_t cpus = 1;
    unsigned page_size = 4096;
    bool read_mrs = false;        // RDMA READs use MRs, as on iWARP and mlx5
    bool cq_spare_entry = true;   // a CQ's ring has one entry that cannot be used; not on siw
    bool host_spare_tag = false;  // before Linux 6.2 a host's queue has one more tag
    bool host_pi = false;         // a host readies its queues for T10-PI whenever it could
    bool key_per_pd = false;      // the kernel makes each PD a key for local access
    unsigned keys_per_pi_mr = 1;
    unsigned mr_pages = NQ_MAX_PAGES;  // unless "max_mr_pages" is among the limits
};

// The drivers whose ways `plan` knows, by the names of their RDMA modules.
Strings planned_drivers();
// Adds what libibverbs does not report. `driver` may also be that of the device's PCI function.
void add_driver(Platform& platform, const std::string& driver);

struct Need {
    std::string key;  // in JSON
    std::string label;
    uint64_t amount = 0;
    std::string limit_name;  // empty where nothing limits it
    std::optional<uint64_t> limit;
    std::optional<uint64_t> ring;  // the power of two that a driver makes of it

    bool fits() const { return !limit || amount <= *limit; }
};

struct SidePlan {
    nq_queue_size admin_queue{}, io_queue{};
    std::vector<Need> needs;

    bool fits() const;
};

SidePlan plan_target(const Demand& demand, const Platform& platform);
SidePlan plan_host(const Demand& demand, const Platform& platform);  // for one host
// The most hosts that the target has room for, up to `most`.
uint64_t most_hosts(Demand demand, const Platform& platform, uint64_t most);

}  // namespace nvmeqos
