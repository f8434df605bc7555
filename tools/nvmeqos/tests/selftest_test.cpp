// SPDX-License-Identifier: GPL-2.0
// The self-test's verdicts, on faults that the guests do not have.
#include "model/verify/selftest.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "sys/selftest_io.h"

namespace nvmeqos {
namespace {

TEST(Selftest, ShareAndCeiling) {
    EXPECT_EQ(check_share({780, 5}, {220, 5}).verdict, "pass");
    EXPECT_EQ(check_share({500, 5}, {500, 5}).verdict, "fail");
    EXPECT_EQ(check_share({1000, 5}, {0, 5}).verdict, "fail");
    EXPECT_EQ(check_share({8, 5}, {2, 5}).verdict, "unproven");
    EXPECT_EQ(check_ceiling({250, 5}, 300).verdict, "pass");
    EXPECT_EQ(check_ceiling({1000, 5}, 300).verdict, "fail");
    EXPECT_EQ(check_ceiling({100, 5}, 300).verdict, "fail");
    EXPECT_EQ(check_ceiling({250, 5}, 55).verdict, "unproven");
}

TEST(Selftest, OnlyTheWireOrTheCountersPassAMark) {
    Snapshot state{.queues = {{.qpn = 18,
                               .peer_qpn = 17,
                               .local_addr = "192.0.2.1",
                               .peer_addr = "192.0.2.2",
                               .tos_asked = {104},
                               .tos_qp = {104},
                               .tos_peer = {96}}}};
    const auto on_the_wire = [&](uint8_t tos, bool reply = true) {
        Traffic traffic;
        if (reply)
            traffic.add({Packet::Data, *to_address("192.0.2.2"), *to_address("192.0.2.1"), 18, 96},
                        60);
        traffic.add({Packet::Data, *to_address("192.0.2.1"), *to_address("192.0.2.2"), 17, tos},
                    60);
        return check_marks("", traffic, state, {}).verdict;
    };
    const auto by_counters = [&](const char* verdict) {
        return check_marks("", {}, state, {{.verdict = verdict}}).verdict;
    };
    EXPECT_EQ(on_the_wire(106), "pass");
    EXPECT_EQ(on_the_wire(0), "fail");
    EXPECT_EQ(on_the_wire(106, false), "unproven");
    EXPECT_EQ(by_counters("ok"), "pass");
    EXPECT_EQ(by_counters("mismatch"), "fail");
    EXPECT_EQ(by_counters("unchecked"), "unproven");
    state.queues[0].qp_misread = true;
    EXPECT_EQ(by_counters("ok"), "fail");
}

TEST(Selftest, FindsDataThatDiffersAndMessagesThatAreDamaged) {
    const Fd disk(memfd_create("disk", 0)), other(memfd_create("other", 0));
    ASSERT_EQ(ftruncate(other.get(), 16 << 20), 0);
    EXPECT_EQ(check_data(disk, disk, 0).verdict, "pass");
    EXPECT_EQ(check_data(disk, other, 0).verdict, "fail");
    write_message(disk, Mailbox::FromTarget, to_json(Check{"x", "pass"}));
    EXPECT_EQ(to_check(read_message(disk, Mailbox::FromTarget)).verdict, "pass");
    EXPECT_EQ(read_message(disk, Mailbox::FromHost).dump(), "null");
    ASSERT_EQ(pwrite(disk.get(), "", 1, 30), 1);
    EXPECT_EQ(to_check(read_message(disk, Mailbox::FromTarget)).verdict, "fail");
}

}  // namespace
}  // namespace nvmeqos
