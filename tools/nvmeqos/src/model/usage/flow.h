// SPDX-License-Identifier: GPL-2.0
// The target's flows and pools, as plain data. sys/flows.h reads them.
#pragma once

#include <array>

#include "../target/qos/abi.h"  // beside kmod/common
#include "model/state/snapshot.h"

namespace nvmeqos {

// This uses arrays and not a ClassStat, because there may be tens of thousands of flows.
struct Counters {
    std::array<uint64_t, NQOS_COUNTERS> values{};
    std::array<uint64_t, NQOS_LATENCY_BUCKETS> histogram{};

    uint64_t operator[](nqos_counter counter) const { return values[counter]; }
    Counters& operator+=(const Counters& other);
    uint64_t ios() const;  // commands answered
    // Returns whether more than `earlier_ios` commands have completed, or one is queued or in
    // flight.
    bool is_busy(uint64_t earlier_ios = 0) const;
    ClassStat stat() const;
};

// One host's use of one volume in one class.
struct Flow {
    uint64_t id = 0;  // never reused
    std::string class_name, pool, hostnqn, subsysnqn;
    uint32_t nsid = 0;  // 0 for a passthru subsystem
    Counters counters;

    std::string volume() const;  // "<nsid>@<subsysnqn>", as in a class's namespaces/
};

// The scheduler's state for a pool, or for a disk that is in no pool.
struct PoolState {
    std::string name;
    // These four are missing until the pool has been measured.
    std::optional<uint64_t> window;      // in bytes of cost
    std::optional<uint64_t> rate, iops;  // cost and commands a second, when last saturated
    std::optional<uint64_t> latency_ns;  // the device's latency without queueing
    uint64_t lockings = 0, commands = 0;
};

// Returns the flows of `after`, each with its counters' increase since `before`. `queued` and
// `in_flight` are gauges and stay as they are. A new flow counts from zero.
std::vector<Flow> flow_growth(const std::vector<Flow>& before, std::vector<Flow> after);
// Returns only the busy flows, without copying the idle ones, which may be thousands.
std::vector<Flow> busy_flow_growth(const std::vector<Flow>& before, const std::vector<Flow>& after);

}  // namespace nvmeqos
