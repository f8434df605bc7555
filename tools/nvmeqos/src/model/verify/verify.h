// SPDX-License-Identifier: GPL-2.0
// Sorts captured packets into flows, and holds each flow's DSCP against the configuration.
#pragma once

#include <set>
#include <tuple>

#include "model/nic/nic.h"
#include "model/state/snapshot.h"
#include "model/verify/packet.h"

namespace nvmeqos {

// What one address sent to one QP of another.
struct WireFlow {
    Address source, destination;
    uint32_t qp = 0;
    uint64_t packets = 0, bytes = 0;
    uint64_t ecn_capable = 0, congested = 0;  // ECT(0) or ECT(1); CE
    uint64_t cnps = 0;
    std::map<uint8_t, uint64_t> by_tos;
    std::set<int> outer_dscps, vlan_priorities;

    // Filled in by compare_marks().
    std::set<int> expected;  // DSCPs; empty if nothing says
    std::string owner;       // who says so
    std::string mismatch;    // what is wrong, if anything is
};

struct Traffic {
    using Bytes = decltype(Address::bytes);

    std::map<std::tuple<bool, Bytes, Bytes, uint32_t>, WireFlow> flows;
    uint64_t frames = 0, roce = 0, datagrams = 0, cut_short = 0, congested = 0, cnps = 0;

    // `length` is the frame's on the wire. Refuses more than kMaxFlows.
    void add(const Packet& packet, uint64_t length);
};

inline constexpr size_t kMaxFlows = 250000;

struct Expectation {
    Snapshot state;
    std::optional<Mark> mark;  // of every flow, in place of the state
    // The state's queues are those of the capture's time, so a flow of no queue is not NVMe's.
    bool live = false;
};

void compare_marks(Traffic& traffic, const Expectation& expectation);

// Packets that hardware sent in some time. Each is empty where the driver does not count it.
struct SentCounts {
    std::optional<uint64_t> rdma;
    Numbers by_priority;  // of all traffic
};

// Whether RDMA packets that no capture shows have left on the priorities of their DSCPs.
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
