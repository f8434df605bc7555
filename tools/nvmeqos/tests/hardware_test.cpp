// SPDX-License-Identifier: GPL-2.0
// The arithmetic of devices, plan and nic.
#include <gtest/gtest.h>

#include "dice.h"
#include "model/base/error.h"
#include "model/nic/dscp_shares.h"
#include "model/rdma/plan.h"

namespace nvmeqos {
namespace {

std::string tunnels(uint64_t comp_mask, uint32_t caps) {
    const TunnelOffloads offloads = decode_tunnel_offloads(comp_mask, caps);
    return offloads.status + ":" + join(offloads.protocols, ",");
}

TEST(Devices, TunnelOffloadsCountOnlyUnderTheirMaskBit) {
    EXPECT_EQ(tunnels(8, 7), "supported:VXLAN,GRE,Geneve");
    EXPECT_EQ(tunnels(15, 0x1a), "supported:GRE");
    EXPECT_EQ(tunnels(8, 0), "not supported:");
    EXPECT_EQ(tunnels(~uint64_t{8}, 7), "not reported:");
}

uint64_t need(const SidePlan& plan, const std::string& key) {
    for (const Need& entry : plan.needs) {
        if (entry.key == key)
            return entry.amount;
    }
    throw failure(key, "is not in the plan");
}

TEST(Plan, TwoHundredHosts) {
    const Demand demand{.hosts = 200, .queues = 16};
    Platform platform{.limits = {{"max_qp", 3400}}, .cpus = 16};
    EXPECT_TRUE(plan_target(demand, platform).fits());
    EXPECT_EQ(need(plan_target(demand, platform), "mrs"), 0U);
    EXPECT_EQ(need(plan_host(demand, platform), "mrs"), 31U + 16 * 127);
    platform.limits["max_qp"]--;
    EXPECT_FALSE(plan_target(demand, platform).fits());
    EXPECT_EQ(most_hosts(demand, platform, 1000), 199U);
    platform.read_mrs = true;
    EXPECT_EQ(need(plan_target(demand, platform), "mrs"), 200U * (32 + 16 * 128));
}

TEST(Plan, AHostOnMlx5HasFourKeysForEachCommand) {
    Platform platform{.limits = {{"max_mr", 8000}}, .cpus = 16};
    EXPECT_TRUE(plan_host({.queues = 16}, platform).fits());
    add_driver(platform, "mlx5_core");
    const SidePlan host = plan_host({.queues = 16}, platform);
    EXPECT_EQ(need(host, "memory_keys"), 31U + 16 * 127 * 4 + 17);
    EXPECT_FALSE(host.fits());
}

TEST(Plan, AnSrqsMemoryDoesNotGrowWithHosts) {
    const Platform platform{.cpus = 4};
    const SidePlan shared = plan_target({.hosts = 200, .queues = 16, .srq_size = 1024}, platform);
    EXPECT_EQ(need(shared, "srqs"), 4U);
    EXPECT_EQ(need(shared, "pds"), 204U);
    EXPECT_LT(need(shared, "capsule_bytes") * 50,
              need(plan_target({.hosts = 200, .queues = 16}, platform), "capsule_bytes"));
}

// Compares the bound with a pool that is filled a queue at a time, newest CQ first, as
// ib_cq_pool_get() does.
TEST(Plan, TheCqPoolStaysWithinItsBound) {
    Dice dice(7);
    for (int round = 0; round < 100; round++) {
        const Demand demand{.controllers = 1 + dice.below(40),
                            .queues = 1 + dice.below(16),
                            .depth = static_cast<unsigned>(16 + dice.below(241))};
        const Platform platform{.cpus = 1 + dice.below(8)};
        const SidePlan plan = plan_host(demand, platform);
        std::vector<Numbers> rounds;
        for (uint64_t n = 0; n < demand.controllers * (demand.queues + 1); n++) {
            const uint64_t qid = n % (demand.queues + 1);
            const uint64_t vector = qid == 0 ? 0 : (qid - 1) % platform.cpus;
            const uint64_t entries = qid == 0 ? plan.admin_queue.cqes : plan.io_queue.cqes;
            size_t at = 0;
            while (at < rounds.size() && rounds[at][vector] + entries > 8191)
                at++;
            if (at == rounds.size()) {
                rounds.insert(rounds.begin(), Numbers(platform.cpus));
                at = 0;
            }
            rounds[at][vector] += entries;
        }
        ASSERT_GE(need(plan, "cqs"), rounds.size() * platform.cpus);
        ASSERT_LE(need(plan, "cqs"), (rounds.size() * 8 / 7 + 1) * platform.cpus);
    }
}

std::string text(const NicSettings& settings) {
    Strings lines;
    for (const auto& [key, value] : settings)
        lines.push_back(key + "=" + show_setting(key, value));
    return join(lines, "; ");
}

TEST(Nic, APortsMarkGetsALaneUnlessAClassHasIt) {
    Strings found;
    for (const DscpShare& dscp_share :
         dscp_shares_of({{{Kind::Class, "", "default"}, {{"weight", "7"}}},
                         {{Kind::Class, "", "gold"}, {{"dscp", "26"}}},
                         {{Kind::Class, "", "hosts only"}, {{"weight", "9"}}},
                         {{Kind::PortQos, "", "1"}, {{"tos", "106"}}},
                         {{Kind::PortQos, "", "2"}, {{"tos", "96"}}},
                         {{Kind::PortQos, "", "3"}, {{"tos", "0"}}}}))
        found.push_back(join(
            {dscp_share.name, std::to_string(dscp_share.dscp), std::to_string(dscp_share.weight)},
            " "));
    EXPECT_EQ(join(found, "; "), "default -1 7; port 2 24 7; gold 26 100");
}

TEST(Nic, PercentagesMakeAWholeAndStarveNobody) {
    EXPECT_TRUE(percentages({80, 20}) == Numbers({80, 20}));
    EXPECT_TRUE(percentages({10000, 1, 1}) == Numbers({98, 1, 1}));
    EXPECT_TRUE(percentages({7, 7, 7}) == Numbers({34, 33, 33}));
}

TEST(Nic, HtbDropsTheClassesThatAreGone) {
    const NicSettings now = {{"htb dscp 8", {1}}, {kPrioPfc, Numbers(kPriorities)}};
    EXPECT_EQ(text(plan_htb(now, {{"default", -1, 20}, {"gold", 24, 80}}, 12500000)),
              "htb default=20 Mbit/s; htb dscp 24=80 Mbit/s; htb dscp 8=none; htb rate=100 Mbit/s");
}

}  // namespace
}  // namespace nvmeqos
