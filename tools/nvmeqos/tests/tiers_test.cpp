// SPDX-License-Identifier: GPL-2.0
// What `doctor` and `why` make of a target's queues, flows and pools.
#include <gtest/gtest.h>

#include "model/doctor/doctor_tiers.h"
#include "model/usage/why.h"

namespace nvmeqos {
namespace {

// Host h is connected with DSCP 26 to the volumes 1@s and 2@s, which are both on sda.
Target two_volumes(const Class& gold) {
    Target target{.has_pools = true, .classes = {{.name = "default"}, gold}};
    target.setup[{Kind::Subsystem, "", "s"}] = {{"attr_allow_any_host", "1"}};
    target.queues = {
        {.target = true, .qid = 1, .subsysnqn = "s", .hostnqn = "h", .tos_asked = {104}}};
    for (const uint32_t nsid : {1, 2}) {
        target.volumes[{Kind::Namespace, "s", std::to_string(nsid)}] = {"sda"};
        target.flows.push_back({nsid, "gold", "sda", "h", "s", nsid});
    }
    target.pool_states = {{.name = "sda", .rate = 8192000, .iops = 1000, .latency_ns = 500000}};
    return target;
}

std::string found(const Target& target) {
    Strings names;
    for (const Finding& finding : check_tiers(target)) {
        EXPECT_TRUE(contains(tier_check_names(), finding.check));
        names.push_back(finding.check);
    }
    return join(names, " ");
}

TEST(Tiers, MinimumsCountOnceForEachTenant) {
    Class gold{.name = "gold", .dscp = 26, .min_iops = 600};
    EXPECT_EQ(found(two_volumes(gold)), "");
    gold.per = "host";
    EXPECT_EQ(found(two_volumes(gold)), "");
    gold.per = "volume";
    Target target = two_volumes(gold);
    EXPECT_EQ(found(target), "minimums");

    target.queues.clear();
    EXPECT_EQ(found(target), "") << "flows of a host that has left";
    target.setup[{Kind::ClassSubsystem, "gold", "s"}] = {};
    EXPECT_EQ(found(target), "minimums") << "volumes that are listed";
    target.pool_states[0] = {.name = "sda", .rate = 100 << 20, .iops = 100};
    EXPECT_EQ(found(target), "") << "a pool that was seen with large commands";
    target.pool_states[0] = {.name = "sda"};
    EXPECT_EQ(found(target), "") << "a pool that has never been full";
    EXPECT_EQ(found(two_volumes({.name = "gold", .dscp = 26, .min_bps = 9000000})), "minimums");
}

TEST(Tiers, ATargetBelowTheDisksOwnLatencyIsFound) {
    EXPECT_EQ(found(two_volumes({.name = "gold", .dscp = 26, .latency_us = 500})), "");
    EXPECT_EQ(found(two_volumes({.name = "gold", .dscp = 26, .latency_us = 499})),
              "latency-target");
    EXPECT_EQ(found(two_volumes({.name = "gold", .dscp = 8, .latency_us = 499})), "");
}

TEST(Tiers, ASlipInAnNqnIsToldFromAnotherOfASeries) {
    const std::string base = "nqn.2026-12.org.example:";
    for (const char* slip : {"DB-1", "bd-1", "db1", "db-01", "db-1,", "db-l"})
        EXPECT_TRUE(is_likely_typo(base + slip, base + "db-1")) << slip;
    for (const char* other : {"db-1", "db-2", "db-11", "db-0", "web-1", "db-1-old"})
        EXPECT_FALSE(is_likely_typo(base + other, base + "db-1")) << other;
    EXPECT_FALSE(is_likely_typo(base + "host-a", base + "host-b"));
    EXPECT_TRUE(is_likely_typo("nqn.2026-11.org.example:db-1", base + "db-1"));
    EXPECT_TRUE(is_likely_typo(base + "uuid:0a-1234", base + "uuid:0a-1235"));
}

TEST(Why, FollowsTheRulesInTheirOrder) {
    Target target = two_volumes({.name = "gold", .dscp = 26});
    const auto rule = [&] {
        const Match match = explain_uses(target, {"1@s"}).at(0).match;
        return match.class_name + " by " + match.rule;
    };
    EXPECT_EQ(rule(), "gold by dscp");
    target.classes[1].hosts = {"another"};
    EXPECT_EQ(rule(), "default by default");
    target.setup[{Kind::ClassHost, "a", "h"}] = {};
    EXPECT_EQ(rule(), "a by host");
    target.setup[{Kind::ClassSubsystem, "b", "s"}] = {};
    EXPECT_EQ(rule(), "b by subsystem");
    target.setup[{Kind::ClassNamespace, "c", "1@s"}] = {};
    EXPECT_EQ(rule(), "c by namespace");
}

TEST(Why, NamesWhereTheTimeGoesAndWhoHasThePool) {
    Target target =
        two_volumes({.name = "gold", .dscp = 26, .max_iops = 1000, .max_read_bps = 50000});
    EXPECT_EQ(explain_uses(target, {"h"}).at(0).held_by, "nothing");
    auto& own = target.flows[0].counters.values;
    auto& other = target.flows[1].counters.values;
    own[NQOS_READ_IOS] = other[NQOS_READ_IOS] = 10;
    own[NQOS_READ_BYTES] = 40960;
    own[NQOS_COST] = 1;
    other[NQOS_COST] = 3;
    own[NQOS_LATENCY_NS] = 1000;
    EXPECT_EQ(explain_uses(target, {"1@s"}).at(0).held_by, "device");
    own[NQOS_TURN_NS] = 600;
    const VolumeUse waiting = explain_uses(target, {"1@s"}).at(0);
    EXPECT_EQ(waiting.held_by, "turn");
    EXPECT_EQ(waiting.device_ns, 40);
    EXPECT_EQ(waiting.neighbour, &target.flows[1]);
    EXPECT_EQ(waiting.neighbour_share, 0.75);
    std::swap(own[NQOS_TURN_NS], own[NQOS_CEILING_NS]);
    const VolumeUse limited = explain_uses(target, {"1@s"}).at(0);
    EXPECT_EQ(limited.held_by + " " + limited.ceiling, "ceiling max_read_bps");
}

}  // namespace
}  // namespace nvmeqos
