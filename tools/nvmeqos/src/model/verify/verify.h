// SPDX-License-Identifier: GPL-2.0
// Sorts captured packets into flows, and compares each flow's DSCP with the configuration.
#pragma once

#include <set>
#include <tuple>

#include "model/nic/nic.h"
#include "model/state/snapshot.h"
#include "model/verify/packet.h"

namespace nvmeqos {

// The packets from one address to one QP at another address.
struct WireFlow {
    Address source, destination;
    uint32_t qp = 0;
    uint64_t packets = 0, bytes = 0;
    uint64_t ecn_capable = 0, congested = 0;  // ECT(0) or ECT(1); CE
    uint64_t cnps = 0;
    std::map<uint8_t, uint64_t> by_tos;
    std::set<int> outer_dscps, vlan_priorities;

    // compare_marks() fills in the rest.
    std::set<int> expected;  // DSCPs; empty if unknown
    std::string owner;       // the port or queue that sets them
    std::string mismatch;    // what is wrong, if anything is
};

struct Traffic {
    using Bytes = decltype(Address::bytes);

    std::map<std::tuple<bool, Bytes, Bytes, uint32_t>, WireFlow> flows;
    uint64_t frames = 0, roce = 0, datagrams = 0, cut_short = 0, congested = 0, cnps = 0;

    // `length` is the frame's length on the wire. Throws if there are more than kMaxFlows flows.
    void add(const Packet& packet, uint64_t length);
};

inline constexpr size_t kMaxFlows = 250000;

struct Expectation {
    Snapshot state;
    std::optional<Mark> mark;  // if set, it is expected of every flow and `state` is not used
    // If set, `state` was read during the capture, so a flow that matches no queue is not NVMe.
    bool live = false;
};

void compare_marks(Traffic& traffic, const Expectation& expectation);

// The packets that a NIC sent during an interval. A count is empty if the driver lacks it.
struct SentCounts {
    std::optional<uint64_t> rdma;
    Numbers by_priority;  // of all traffic
};

// Says whether RDMA packets that cannot be captured were sent on the priorities of their DSCPs.
struct PriorityCheck {
    std::string device;
    SentCounts sent;
    std::set<int> expected;             // priorities
    std::string verdict = "unchecked";  // or "ok", or "mismatch"
    std::string reason;
};

PriorityCheck check_priorities(const std::string& device, const SentCounts& sent,
                               const std::set<int>& dscps, const Dcb& dcb);

std::string list_numbers(const std::set<int>& numbers, std::string_view separator);

}  // namespace nvmeqos
