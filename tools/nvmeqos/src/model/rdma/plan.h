// SPDX-License-Identifier: GPL-2.0
// Computes the RDMA resources that a number of hosts and queues need, with the modules' own
// sizing.h.
#pragma once

#include "model/rdma/rdma.h"
#include "sizing.h"

namespace nvmeqos {

struct Demand {
    uint64_t hosts = 1;
    uint64_t controllers = 1;  // of each host
    uint64_t queues = 1;       // I/O queues of each controller, without poll queues
    uint64_t poll_queues = 0;
    unsigned depth = 128;
    unsigned inline_bytes = 4096;
    unsigned srq_size = 0;  // 0 without shared receive queues
    bool pi = false;
};

struct Platform {
    // These are the device's limits, and "memory". A limit that is missing is not checked.
    Limits limits;
    uint64_t cpus = 1;
    unsigned page_size = 4096;
    bool read_mrs = false;        // RDMA READs use MRs, as on iWARP and mlx5
    bool cq_spare_entry = true;   // a CQ's ring has one entry that cannot be used; not on siw
    bool host_spare_tag = false;  // before Linux 6.2 a host's queue has one more tag
    bool host_pi = false;         // a host sets up T10-PI whenever the device supports it
    bool key_per_pd = false;      // each PD uses one memory key, for local access
    unsigned keys_per_pi_mr = 1;
    unsigned mr_pages = NQ_MAX_PAGES;  // unless "max_mr_pages" is among the limits
};

// Returns the RDMA modules whose resource use `plan` knows.
Strings planned_drivers();
// Adds the driver's properties that libibverbs does not report. `driver` may also be the name of
// the PCI driver.
void add_driver(Platform& platform, const std::string& driver);

struct Need {
    std::string key;  // in JSON
    std::string label;
    uint64_t amount = 0;
    std::string limit_name;  // empty where nothing limits it
    std::optional<uint64_t> limit;
    std::optional<uint64_t> ring;  // the amount, rounded up to a power of two as drivers do

    bool fits() const { return !limit || amount <= *limit; }
};

struct SidePlan {
    nq_queue_size admin_queue{}, io_queue{};
    std::vector<Need> needs;

    bool fits() const;
};

SidePlan plan_target(const Demand& demand, const Platform& platform);
SidePlan plan_host(const Demand& demand, const Platform& platform);  // for one host
// Returns the largest number of hosts that fits on the target, up to `most`.
uint64_t most_hosts(Demand demand, const Platform& platform, uint64_t most);

}  // namespace nvmeqos
