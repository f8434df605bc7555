// SPDX-License-Identifier: GPL-2.0
// What nic plans for DCB, and the table of drivers.
#include <gtest/gtest.h>

#include "dice.h"
#include "model/nic/dcb_plan.h"
#include "model/rdma/drivers.h"
#include "sys/fd.h"

namespace nvmeqos {
namespace {

class DcbPlan : public testing::Test {
protected:
    NicSettings plan(bool pfc = false) { return plan_dcb("eth0", dcb, dscp_shares, pfc, notes); }

    std::string changes(bool pfc = false) {
        Strings lines;
        for (const NicChange& change : nic_changes(dcb.settings, plan(pfc)))
            lines.push_back(change.key + "=" + show_setting(change.key, change.to));
        return join(lines, "; ");
    }

    std::string refusal(bool pfc = false) {
        try {
            return "no refusal: " + changes(pfc);
        } catch (const Error& error) {
            return error.what();
        }
    }

    Dcb dcb{.settings = {{kPrioTc, Numbers(8)},
                         {kTcTsa, Numbers(8)},
                         {kTcBw, Numbers(8)},
                         {kPrioPfc, Numbers(8)}},
            .traffic_classes = 8};
    std::vector<DscpShare> dscp_shares = {{"default"}, {"a", 24, 80}, {"b", 26, 20}};
    Warnings notes;
};

TEST_F(DcbPlan, EachDscpGetsAPriorityOfItsOwnAndKeepsTheOneItHas) {
    EXPECT_EQ(changes(),
              "dscp-prio 24=3; dscp-prio 26=1; prio-tc=all:0 1:1 3:2; tc-bw=all:0 0:50 1:10 2:40; "
              "tc-tsa=all:strict 0:ets 1:ets 2:ets");
    dcb.settings["dscp-prio 26"] = {3};
    dcb.settings["dscp-prio 48"] = {1};
    dcb.settings[kPrioPfc][2] = 1;
    EXPECT_TRUE(changes(true).starts_with("dscp-prio 24=4; prio-pfc=all:off 2:on 3:on 4:on"));
    dcb.pfc_classes = 2;
    EXPECT_TRUE(contains(refusal(true), "PFC on 2 priorities, and this needs 3"));
    dcb.traffic_classes = 2;
    EXPECT_TRUE(contains(refusal(), "has 2 ETS traffic classes"));
}

TEST_F(DcbPlan, OtherTrafficKeepsItsShare) {
    dcb.settings["dscp-prio 26"] = {3};
    dcb.settings[kPrioTc][5] = 1;
    dcb.settings[kTcTsa] = {kTsaEts, kTsaEts, 0, 0, 0, 0, 0, 0};
    dcb.settings[kTcBw] = {60, 40, 0, 0, 0, 0, 0, 0};
    EXPECT_EQ(show_setting(kTcBw, plan()[kTcBw]), "all:0 0:30 1:40 2:24 3:6");
    dcb.settings[kTcBw] = {2, 98, 0, 0, 0, 0, 0, 0};
    EXPECT_TRUE(contains(refusal(), "other traffic has 98%"));
}

TEST_F(DcbPlan, AMarkOnAStrictPriorityGetsNoShare) {
    dscp_shares = {{"default"}, {"admin", 48}};
    dcb.settings["dscp-prio 48"] = {6};
    dcb.settings[kPrioTc][6] = 1;
    EXPECT_EQ(changes(), "");
    EXPECT_EQ(join(notes, ""), "eth0: priority 6 stays strict, so no share applies to admin");
}

TEST_F(DcbPlan, UntaggedLosslessTrafficKeepsTheNicOnVlanPriority) {
    dcb.settings[kPrioPfc][0] = 1;
    EXPECT_TRUE(contains(refusal(), "untagged traffic has priority 0, which is lossless"));
}

TEST_F(DcbPlan, UndoTurnsOffOnlyOurPfc) {
    NicRecord record{.before = {{kPrioPfc, {0, 0, 0, 0, 0, 0, 1, 0}}, {"dscp-prio 26", {}}},
                     .applied = dcb.settings};
    record.applied[kPrioPfc] = {0, 0, 0, 1, 0, 0, 1, 0};
    record.applied["dscp-prio 26"] = {3};
    dcb.settings[kPrioPfc] = {0, 0, 0, 1, 1, 0, 1, 0};
    dcb.settings["dscp-prio 26"] = {4};
    EXPECT_TRUE(plan_undo(dcb, record, notes) ==
                (NicSettings{{kPrioPfc, {0, 0, 0, 0, 1, 0, 1, 0}}}));
    record.applied.clear();
    EXPECT_TRUE(plan_undo(dcb, record, notes) == record.before);
}

Dcb any_nic(Dice& dice) {
    Dcb dcb{.traffic_classes = dice.often() ? 8U : 4U, .driver = dice.pick({"", "", "ice"})};
    const bool fixed = dcb.driver == "ice";
    Numbers prio_tc, tsa(8), bw(8), pfc, weights;
    for (size_t i = 0; i < 8; i++) {
        prio_tc.push_back(fixed && i < dcb.traffic_classes ? i : dice.below(3));
        pfc.push_back(dice.often() ? 0 : 1);
    }
    for (const uint64_t tc : prio_tc)
        tsa[tc] = dice.often() ? kTsaEts : kTsaStrict;
    for (const uint64_t algorithm : tsa)
        weights.resize(weights.size() + (algorithm == kTsaEts ? 1 : 0), 1 + dice.below(9));
    Numbers shares = weights.empty() ? Numbers() : percentages(weights);
    for (size_t tc = 0, next = 0; tc < 8; tc++)
        bw[tc] = tsa[tc] == kTsaEts ? shares[next++] : 0;
    dcb.settings = {{kPrioTc, prio_tc}, {kTcTsa, tsa}, {kTcBw, bw}, {kPrioPfc, pfc}};
    for (size_t n = 1 + dice.below(20); n > 0; n--)
        dcb.settings[key_of(kDscpPrio, static_cast<int>(dice.below(64)))] = {
            dice.below(fixed ? dcb.traffic_classes : 8)};
    return dcb;
}

// Returns the first DSCP that wrongly changes priority, or loses PFC or strictness, or -1.
int harmed_dscp(const Dcb& before, const Dcb& after, const std::vector<DscpShare>& dscp_shares) {
    for (int dscp = 0; dscp < 64; dscp++) {
        const auto priority = [&](const Dcb& dcb) -> uint64_t {
            const Numbers entry = setting(dcb.settings, key_of(kDscpPrio, dscp));
            const uint64_t usual = dscp >> 3;
            return !entry.empty()                                        ? entry[0]
                   : dcb.driver == "ice" && usual >= dcb.traffic_classes ? 0
                                                                         : usual;
        };
        const uint64_t was = priority(before), is = priority(after);
        bool may_move = false;
        for (const DscpShare& dscp_share : dscp_shares)
            may_move =
                may_move || (dscp_share.dscp == dscp && before.settings.at(kPrioPfc)[was] == 0);
        if ((was != is && !may_move) || before.is_strict(was) > after.is_strict(is) ||
            before.settings.at(kPrioPfc)[was] > after.settings.at(kPrioPfc)[is])
            return dscp;
    }
    return -1;
}

TEST_F(DcbPlan, LosslessAndStrictTrafficStaysSoAndASecondPlanChangesNothing) {
    Dice dice(14);
    int planned = 0;
    for (int round = 0; round < 500; round++) {
        const Dcb before = dcb = any_nic(dice);
        dscp_shares.resize(1);
        for (size_t dscp = dice.below(32); dscp < 64; dscp += 1 + dice.below(40))
            dscp_shares.push_back({"x", static_cast<int>(dscp), 1 + dice.below(200)});
        const bool pfc = !dice.often();
        if (!refusal(pfc).starts_with("no refusal"))
            continue;
        planned++;
        for (const auto& [key, value] : plan(pfc))
            dcb.settings[key] = value;
        uint64_t percent = 0;
        for (const uint64_t share : dcb.settings[kTcBw])
            percent += share;
        ASSERT_TRUE(percent == 100 || dcb.settings[kTcBw] == before.settings.at(kTcBw)) << round;
        ASSERT_EQ(harmed_dscp(before, dcb, dscp_shares), -1) << round;
        ASSERT_EQ(changes(pfc), "") << round;
    }
    EXPECT_GT(planned, 375);
}

std::string reading(const char* nic, int asked, int reported) {
    const QpMark report = read_qp_report(driver_named(nic), {asked}, {reported});
    return brief(report.mark) + (report.misread ? ", misread" : "");
}

TEST(Drivers, AReportCountsOnlyForWhatItProves) {
    EXPECT_EQ(reading("mlx5_core", 106, 106), "106/26");
    EXPECT_EQ(reading("another", 104, 8), "8/2");
    EXPECT_EQ(reading("hns3", 106, 26), "104/26");
    EXPECT_EQ(reading("bnxt_en", 104, 26), "104/26");
    EXPECT_EQ(reading("bnxt_en", 104, 104), "not set, misread");
    EXPECT_EQ(reading("bnxt_en", -1, 32), "not set");
    EXPECT_EQ(reading("ice", 104, 0), "not set");
}

std::string word(auto choice, const Strings& words) {
    return words.at(static_cast<size_t>(choice));
}

std::string cell(const Strings& names) {
    return names.empty() || names[0].empty() ? "-" : "`" + join(names, "`, `") + "`";
}

TEST(Drivers, TheManualHasTheSameTable) {
    Strings marks, nics, counters, found;
    for (const Driver& driver : known_drivers()) {
        const auto row = [&](const Strings& cells) {
            return "| `" + driver.nics[0] + "` | " + join(cells, " | ") + " |";
        };
        marks.push_back(row(
            {driver.name, word(driver.report, {"the byte", "the DSCP", "nothing", "the DSCP (1)"}),
             word(driver.iwarp, {"the port's", "not always the port's (2)", "none"}),
             word(driver.vlan_priority, {"service level", "mark", "firmware", "0"}),
             word(driver.multicast, {"no", "yes"})}));
        counters.push_back(row({word(driver.sniffer, {"no", "yes"}), cell(driver.sent),
                                cell({driver.sent_by_priority})}));
        if (driver.name != "rxe" && driver.name != "siw")
            nics.push_back(
                row({word(driver.dscp_table, {"used", "fix the classes (3)", "refused", "unused"}) +
                         (driver.deleted_dscp_gets_0 ? " (4)" : ""),
                     cell(driver.drops_link), cell({driver.take_dcbx})}));
    }
    for (const std::string& line : split(read_user_file(NVMEQOS_DOCS "/nics.md", 1 << 20), "\n")) {
        if (line.starts_with("| `"))
            found.push_back(line);
    }
    EXPECT_EQ(join(found, "\n"),
              join({join(marks, "\n"), join(nics, "\n"), join(counters, "\n")}, "\n"));
}

}  // namespace
}  // namespace nvmeqos
