// SPDX-License-Identifier: GPL-2.0
#include "model/verify/verify.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/state/policy.h"

namespace nvmeqos {
namespace {

using Key = decltype(Traffic::flows)::key_type;
using Pair = std::pair<Traffic::Bytes, Traffic::Bytes>;

void expect(WireFlow& flow, const std::string& owner, Mark mark) {
    if (!mark.is_set())
        return;
    flow.expected.insert(mark.dscp());
    if (!contains(split(flow.owner, ","), owner))
        flow.owner += (flow.owner.empty() ? "" : ", ") + owner;
}

WireFlow* find_flow(Traffic& traffic, const std::string& source, const std::string& destination,
                    std::optional<uint64_t> qp) {
    const auto from = to_address(source), to = to_address(destination);
    const auto found = from && to && qp
                           ? traffic.flows.find(Key(from->v6, from->bytes, to->bytes, *qp))
                           : traffic.flows.end();
    return found == traffic.flows.end() ? nullptr : &found->second;
}

// A target should send its port's current mark, and a host the mark that it requested. A target
// also knows each host's mark, so it can detect a network that rewrites marks.
void expect_of_queue(Traffic& traffic, const Snapshot& state, const Queue& queue) {
    const std::string owner =
        queue.target ? fmt::format("port {} queue {}", queue.portid.value_or(0), queue.qid)
                     : fmt::format("{} queue {}", queue.controller(), queue.qid);
    Mark mark = queue.tos_asked.is_set() ? queue.tos_asked : queue.tos_qp;
    for (const Port& port : state.ports) {
        if (queue.target && queue.portid == static_cast<uint64_t>(port.id))
            mark = effective_mark(port, queue.tos_peer);
    }
    if (WireFlow* sent = find_flow(traffic, queue.local_addr, queue.peer_addr, queue.peer_qpn))
        expect(*sent, owner, mark);
    if (WireFlow* received = find_flow(traffic, queue.peer_addr, queue.local_addr, queue.qpn))
        expect(*received, (queue.target ? "host of " : "target of ") + owner, queue.tos_peer);
}

bool is_address(const std::string& text, const Address& address) {
    const auto parsed = to_address(text);
    return parsed && parsed->same_ip(address);
}

// Matches by address a flow whose QP no longer exists. `asked` holds the DSCPs that were sent in
// the opposite direction.
void expect_by_address(WireFlow& flow, const Snapshot& state, const std::set<int>& asked) {
    for (const Port& port : state.ports) {
        if (port.trtype != "rdma" || !is_address(port.traddr, flow.source))
            continue;
        const std::string owner = fmt::format("port {}", port.id);
        if (port.tos_policy != "fallback")
            expect(flow, owner, port.tos);
        for (const int dscp : asked)
            expect(flow, owner, effective_mark(port, Mark::from_dscp(dscp)));
    }
    for (const Controller& controller : state.controllers) {
        if (!is_address(controller.traddr, flow.destination))
            continue;
        expect(flow, controller.name, controller.tos.value_or(Mark()));
        for (const Queue& queue : state.queues) {
            if (queue.controller() == controller.name)
                expect(flow, controller.name, queue.tos_qp);
        }
    }
}

std::set<int> dscps_of(const WireFlow& flow) {
    std::set<int> dscps;
    for (const auto& [tos, count] : flow.by_tos)
        dscps.insert(tos >> 2);
    return dscps;
}

// The network and the NIC may change the ECN bits, so only the DSCP is compared.
std::string find_mismatch(const WireFlow& flow) {
    uint64_t wrong = 0;
    std::set<int> unexpected;
    for (const auto& [tos, count] : flow.by_tos) {
        if (!flow.expected.empty() && !flow.expected.contains(tos >> 2)) {
            wrong += count;
            unexpected.insert(tos >> 2);
        }
    }
    if (wrong != 0)
        return fmt::format("{} of {} packets have DSCP {}; {} says {}", wrong, flow.packets,
                           list_numbers(unexpected, ", "), flow.owner,
                           list_numbers(flow.expected, " or "));
    const std::set<int> inner = dscps_of(flow);
    if (!flow.outer_dscps.empty() && flow.outer_dscps != inner && inner != std::set{0})
        return fmt::format(
            "DSCP {} is inside VXLAN, whose outer header has DSCP {}; the tunnel "
            "needs `tos inherit`",
            list_numbers(inner, ", "), list_numbers(flow.outer_dscps, ", "));
    return "";
}

}  // namespace

void Traffic::add(const Packet& packet, uint64_t length) {
    frames++;
    cut_short += packet.kind == Packet::CutShort ? 1 : 0;
    if (packet.kind == Packet::Other || packet.kind == Packet::CutShort)
        return;
    roce++;
    if (packet.kind == Packet::Datagram) {
        datagrams++;
        return;
    }
    const auto [entry, is_new] = flows.try_emplace(
        Key(packet.source.v6, packet.source.bytes, packet.destination.bytes, packet.qp));
    WireFlow& flow = entry->second;
    if (is_new)
        flow = {.source = packet.source, .destination = packet.destination, .qp = packet.qp};
    if (flows.size() > kMaxFlows)
        throw bad_input("the capture",
                        fmt::format("has more than the limit of {} flows", kMaxFlows),
                        "narrow it with --from or --count");
    if (packet.kind == Packet::Cnp) {
        flow.cnps++;
        cnps++;
        return;
    }
    flow.packets++;
    flow.bytes += length;
    flow.by_tos[packet.tos]++;
    // In a tunnel, switches mark the outer header.
    if (Mark{packet.tos}.says_congested() || Mark{packet.outer_tos.value_or(0)}.says_congested()) {
        flow.congested++;
        congested++;
    } else if (Mark{packet.tos}.ecn() != 0) {
        flow.ecn_capable++;
    }
    if (packet.outer_tos)
        flow.outer_dscps.insert(*packet.outer_tos >> 2);
    if (packet.vlan_priority)
        flow.vlan_priorities.insert(*packet.vlan_priority);
}

void compare_marks(Traffic& traffic, const Expectation& expectation) {
    const Snapshot& state = expectation.state;
    if (!expectation.mark) {
        for (const Queue& queue : state.queues)
            expect_of_queue(traffic, state, queue);
    }
    std::map<Pair, std::set<int>> sent;
    for (const auto& [key, flow] : traffic.flows)
        sent[{flow.source.bytes, flow.destination.bytes}].merge(dscps_of(flow));
    for (auto& [key, flow] : traffic.flows) {
        if (expectation.mark)
            expect(flow, "the command line", *expectation.mark);
        else if (flow.expected.empty() && !expectation.live)
            expect_by_address(flow, state, sent[{flow.destination.bytes, flow.source.bytes}]);
        flow.mismatch = find_mismatch(flow);
    }
}

PriorityCheck check_priorities(const std::string& device, const SentCounts& sent,
                               const std::set<int>& dscps, const Dcb& dcb) {
    constexpr uint64_t kMinPackets = 20;
    PriorityCheck check{device, sent};
    Strings missing;
    if (!sent.rdma)
        missing.emplace_back("its driver does not count the RDMA packets sent");
    else if (*sent.rdma < kMinPackets)
        missing.push_back(
            fmt::format("it sent only {} RDMA packets; run I/O meanwhile", *sent.rdma));
    if (sent.by_priority.empty())
        missing.emplace_back("its driver does not count packets by priority");
    if (dscps.empty())
        missing.emplace_back("no live queue says which DSCP to expect");
    uint64_t counted = 0;
    for (const int dscp : dscps) {
        const Numbers entries = setting(dcb.settings, key_of(kDscpPrio, dscp));
        if (entries.empty() || !dcb.trusts_dscp())
            missing.push_back(fmt::format("the NIC has no priority for DSCP {}", dscp));
        else if (check.expected.insert(static_cast<int>(entries.back())).second &&
                 entries.back() < sent.by_priority.size())
            counted += sent.by_priority[entries.back()];
    }
    if (!missing.empty()) {
        check.reason = join(missing, "; ");
        return check;
    }
    // Allow 10% on other priorities, because CM packets and congestion notifications also count as
    // RDMA.
    check.verdict = counted >= *sent.rdma - *sent.rdma / 10 ? "ok" : "mismatch";
    check.reason =
        fmt::format("it sent {} RDMA packets, and {} packets on priority {} (DSCP {})", *sent.rdma,
                    counted, list_numbers(check.expected, " and "), list_numbers(dscps, ", "));
    return check;
}

std::string list_numbers(const std::set<int>& numbers, std::string_view separator) {
    Strings words;
    for (const int number : numbers)
        words.push_back(std::to_string(number));
    return join(words, separator);
}

}  // namespace nvmeqos
