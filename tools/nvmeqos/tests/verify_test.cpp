// SPDX-License-Identifier: GPL-2.0
// Decoding frames, and judging flows.
#include "model/verify/verify.h"

#include <gtest/gtest.h>

#include "dice.h"

namespace nvmeqos {
namespace {

// Frames are written in hexadecimal, a header at a time.
const char* const kMacs = "525400000001525400000002";
const char* const kIpv4 =
    "456a003000004000401100"
    "00c0000202c0000201";  // tos 106, .2 to .1
const char* const kIpv6 =
    "66b0000000100040"  // tos 107, with a hop-by-hop header
    "20010db8000000000000000000000002"
    "20010db8000000000000000000000001"
    "1100010400000000";
const char* const kRoce =
    "c00012b7001c0000"
    "0400ffff00000123";  // a SEND to QP 0x123
const char* const kVxlan =
    "4500006200004000401100"
    "00c6336402c6336401"
    "c0002118004e0000"
    "0800000000000500";

std::vector<uint8_t> frame(const Strings& pieces) {
    const std::string hex = join(pieces, "");
    std::vector<uint8_t> bytes;
    for (size_t i = 0; i < hex.size(); i += 2)
        bytes.push_back(std::stoi(hex.substr(i, 2), nullptr, 16));
    return bytes;
}

std::vector<uint8_t> tunnelled() {
    return frame({kMacs, "8100a0050800", kVxlan, kMacs, "8100200786dd", kIpv6, kRoce});
}

std::string summary(Framing framing, const Strings& pieces) {
    const Packet packet = decode_packet(framing, frame(pieces));
    return packet.kind != Packet::Data
               ? "no data"
               : join({packet.source.text(), packet.destination.text(), std::to_string(packet.tos),
                       std::to_string(packet.qp)},
                      " ");
}

TEST(Packet, EveryFraming) {
    const std::string four = "192.0.2.2 192.0.2.1 106 291", six = "2001:db8::2 2001:db8::1 107 291";
    EXPECT_EQ(summary(Framing::Ethernet, {kMacs, "0800", kIpv4, kRoce}), four);
    EXPECT_EQ(summary(Framing::Ethernet, {kMacs, "88a860018100000286dd", kIpv6, kRoce}), six);
    EXPECT_EQ(summary(Framing::LinuxCooked, {std::string(28, '0'), "0800", kIpv4, kRoce}), four);
    EXPECT_EQ(summary(Framing::LinuxCooked2, {"86dd", std::string(36, '0'), kIpv6, kRoce}), six);
    EXPECT_EQ(summary(Framing::RawIp, {kIpv6, kRoce}), six);
    EXPECT_EQ(summary(Framing::RawIp, {"46", kIpv4 + 2, "01010100", kRoce}), four);  // options
}

TEST(Packet, WhatIsNotAQueuesData) {
    const auto kind = [](size_t offset, uint8_t value) {
        std::vector<uint8_t> bytes = frame({kIpv4, kRoce});
        bytes.at(offset) = value;
        return decode_packet(Framing::RawIp, bytes).kind;
    };
    EXPECT_EQ(kind(28, 0x81), Packet::Cnp);
    EXPECT_EQ(kind(28, 0x64), Packet::Datagram);
    EXPECT_EQ(kind(9, 6), Packet::Other);   // TCP
    EXPECT_EQ(kind(7, 1), Packet::Other);   // a later fragment
    EXPECT_EQ(kind(23, 0), Packet::Other);  // another port
}

TEST(Packet, Vxlan) {
    const Packet packet = decode_packet(Framing::Ethernet, tunnelled());
    EXPECT_EQ(packet.tos, 107);
    EXPECT_EQ(packet.outer_tos.value_or(1), 0);
    EXPECT_EQ(packet.vlan_priority.value_or(0), 5);
}

TEST(Packet, CutAndDamagedFrames) {
    const std::vector<uint8_t> whole = tunnelled();
    for (size_t length = 0; length < whole.size(); length++)
        ASSERT_EQ(decode_packet(Framing::Ethernet, {whole.data(), length}).kind, Packet::CutShort);
    Dice dice(1);
    std::set<int> kinds;
    for (int round = 0; round < 20000; round++) {
        std::vector<uint8_t> bytes = whole;
        for (int hit = 0; hit < 3; hit++)
            bytes[dice.below(bytes.size())] = dice.below(256);
        kinds.insert(decode_packet(Framing::Ethernet, bytes).kind);
    }
    EXPECT_TRUE(list_numbers(kinds, " ").starts_with("0 1 2 3"));  // a CNP is too rare to require
}

class Verify : public testing::Test {
protected:
    static constexpr const char* kHost = "192.0.2.1";
    static constexpr const char* kTarget = "192.0.2.2";

    void send(const std::string& from, uint32_t qp, uint8_t tos, Packet::Kind kind = Packet::Data,
              std::optional<uint8_t> outer = std::nullopt) {
        traffic.add(
            {kind, *to_address(from), *to_address(from == kHost ? kTarget : kHost), qp, tos, outer},
            100);
    }

    // The host's flows, then the target's.
    std::string verdicts() const {
        Traffic has_limits = traffic;
        compare_marks(has_limits, wanted);
        Strings words;
        for (const auto& [key, flow] : has_limits.flows)
            words.emplace_back(!flow.mismatch.empty() ? "bad" : flow.expected.empty() ? "?" : "ok");
        return join(words, " ");
    }

    Traffic traffic;
    Expectation wanted{
        .state = {.ports = {{.id = 1, .trtype = "rdma", .traddr = kTarget, .tos = {96}}}}};
};

TEST_F(Verify, CountsCongestionAndHoldsItAgainstNobody) {
    for (const int tos : {96, 98, 99})
        send(kTarget, 17, tos);
    send(kTarget, 17, 194, Packet::Cnp);
    send(kTarget, 1, 0, Packet::Datagram);
    EXPECT_EQ(verdicts(), "ok");
    const WireFlow& flow = traffic.flows.begin()->second;
    EXPECT_TRUE(flow.packets == 3 && flow.ecn_capable == 1 && flow.congested == 1 &&
                flow.cnps == 1);
    send(kTarget, 17, 0);
    EXPECT_EQ(verdicts(), "bad");
}

TEST_F(Verify, FollowsThePortsPolicy) {
    send(kHost, 20, 72);
    send(kTarget, 17, 72);
    EXPECT_EQ(verdicts(), "? bad");
    wanted.state.ports[0].tos_policy = "fallback";
    EXPECT_EQ(verdicts(), "? ok");
    wanted.state.ports[0] = {.trtype = "rdma", .traddr = kTarget};
    EXPECT_EQ(verdicts(), "? ok");
    wanted.mark = Mark{96};
    EXPECT_EQ(verdicts(), "bad bad");
}

TEST_F(Verify, ALiveQueueShowsRewritingAndOtherQpsAreLeftAlone) {
    wanted.live = true;
    wanted.state.queues = {{.target = true,
                            .portid = 1,
                            .qpn = 20,
                            .peer_qpn = 17,
                            .local_addr = kTarget,
                            .peer_addr = kHost,
                            .tos_peer = {72}}};
    send(kHost, 20, 0);
    send(kTarget, 17, 96);
    send(kTarget, 18, 0);
    EXPECT_EQ(verdicts(), "bad ok ?");
}

TEST_F(Verify, ATunnelMustShowTheMark) {
    send(kTarget, 17, 96, Packet::Data, 96);
    send(kTarget, 18, 96, Packet::Data, 0);
    EXPECT_EQ(verdicts(), "ok bad");
}

TEST(Counters, ProveAPriorityOrSayWhatIsMissing) {
    const Dcb dcb{.settings = {{"dscp-prio 24", {3}}, {"dscp-prio 26", {3}}}};
    const auto has_limits = [&](const SentCounts& sent, const std::set<int>& dscps) {
        const PriorityCheck check = check_priorities("x", sent, dscps, dcb);
        return check.verdict + ": " + check.reason;
    };
    const Numbers counts = {500, 0, 0, 900, 0, 0, 0, 0};
    EXPECT_EQ(has_limits({1000, counts}, {26}),
              "ok: it sent 1000 RDMA packets, and 900 packets on priority 3 (DSCP 26)");
    EXPECT_TRUE(has_limits({1400, counts}, {24, 26}).starts_with("mismatch"));
    EXPECT_EQ(has_limits({1000, counts}, {8}), "unchecked: the NIC has no priority for DSCP 8");
    EXPECT_TRUE(has_limits({0, counts}, {26}).starts_with("unchecked: it sent only 0"));
    EXPECT_EQ(has_limits({}, {26}),
              "unchecked: its driver does not count the RDMA packets sent; its driver does not "
              "count packets by priority");
}

}  // namespace
}  // namespace nvmeqos
