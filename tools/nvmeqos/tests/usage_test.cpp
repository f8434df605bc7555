// SPDX-License-Identifier: GPL-2.0
// What stats and top make of flows, which only a running kernel can list.
#include <gtest/gtest.h>

#include <cmath>

#include "model/base/json.h"
#include "output/prometheus.h"
#include "output/table.h"
#include "output/usage.h"

namespace nvmeqos {
namespace {

unsigned bucket_of(double us) {
    unsigned bucket = 0;
    while (bucket + 1 < NQOS_LATENCY_BUCKETS && us > nqos_bucket_end_us(bucket))
        bucket++;
    return bucket;
}

// Its reads are of 4 KiB, and took a millisecond each.
Flow reader(uint64_t id, const std::string& host, uint32_t nsid, uint64_t reads) {
    Flow flow{id, "gold", "sda", host, "nqn.2026-12.org.example:store", nsid};
    flow.counters.values[NQOS_READ_IOS] = reads;
    flow.counters.values[NQOS_READ_BYTES] = reads * 4096;
    flow.counters.values[NQOS_COST] = reads * 8192;
    flow.counters.values[NQOS_LATENCY_NS] = reads * 1000000;
    flow.counters.histogram[bucket_of(1000)] = reads;
    return flow;
}

// The values of one key, over all rows.
std::string column(const UsageReport& report, const std::string& key) {
    const Json rows = usage_json(report);
    Strings values;
    for (const Json& row : rows)
        values.push_back(scalar_text(row.at(key)));
    return join(values, " ");
}

TEST(Usage, PercentilesAreWithin15PerCentEvenOfOneServiceTime) {
    for (int step = 1; step < 1450; step++) {
        const double us = 16 * std::pow(1.01, step);
        Counters counters;
        counters.histogram[bucket_of(us)] = 1000;
        const ClassStat stat = counters.stat();
        for (const int per_mille : {500, 990, 999})
            ASSERT_NEAR(percentile(stat, per_mille)->estimate_us.value(), us, us * 0.15);
    }
}

TEST(Usage, EachPercentileSeesItsOwnTail) {
    Flow flow = reader(1, "a", 1, 9800);
    flow.counters.histogram[bucket_of(50000)] = 180;
    flow.counters.histogram.back() = 20;
    EXPECT_EQ(percentile_text(flow.counters.stat(), 500), "993 us");
    EXPECT_EQ(percentile_text(flow.counters.stat(), 990), "51.4 ms");
    EXPECT_EQ(percentile_text(flow.counters.stat(), 999), ">33.6 s");
    EXPECT_EQ(percentile_text(Counters().stat(), 990), "");
}

TEST(Usage, FlowsAddUpAndTheBusiestIsFirst) {
    std::vector<Flow> flows = {reader(1, "a", 1, 10), reader(2, "a", 2, 30), reader(3, "b", 2, 60)};
    flows[0].pool = "sdb";
    EXPECT_EQ(column(flow_usage(GroupBy::Host, flows, {}), "hostnqn"), "b a");
    EXPECT_EQ(column(flow_usage(GroupBy::Host, flows, {}), "share"), "0.6 0.4");
    EXPECT_EQ(column(flow_usage(GroupBy::Volume, flows, {}), "nsid"), "2 1");
    EXPECT_EQ(column(flow_usage(GroupBy::Volume, flows, {}), "read_ios"), "90 10");
    EXPECT_EQ(column(flow_usage(GroupBy::Flow, flows, {}), "read_ios"), "60 30 10");
    const UsageReport pools = flow_usage(GroupBy::Pool, flows, {{"idle"}, {"sdb", 65536}});
    EXPECT_EQ(column(pools, "name"), "sda sdb idle");
    EXPECT_EQ(column(pools, "window"), " 65536 ");
}

TEST(Usage, FlowsThatComeAndGoGiveNoFalseRate) {
    // Volume 1 loses a flow, 2 moves to another class, 3 is new, and 4 has started again.
    const std::vector<Flow> before = {reader(1, "a", 1, 5000), reader(2, "b", 1, 7000),
                                      reader(3, "a", 2, 9000), reader(4, "a", 4, 9000)};
    std::vector<Flow> after = {reader(2, "b", 1, 7080), reader(5, "a", 2, 40),
                               reader(6, "a", 3, 20), reader(4, "a", 4, 10)};
    after[0].counters.values[NQOS_QUEUED] = 3;
    UsageReport report = flow_usage(GroupBy::Volume, busy_flow_growth(before, after), {});
    report.seconds = 2;
    EXPECT_EQ(column(report, "nsid"), "1 2 3");
    EXPECT_EQ(column(report, "iops"), "40.0 20.0 10.0");
    EXPECT_EQ(flow_growth(before, after)[3].counters.ios(), 0);
    // A flow that only waits is busy too.
    EXPECT_EQ(column(flow_usage(GroupBy::Flow, busy_flow_growth(after, after), {}), "queued"), "3");
}

TEST(Usage, ASumThatLosesAFlowIsANewSeries) {
    const auto series = [](const std::vector<Flow>& flows) {
        const std::string text = usage_metrics(flow_usage(GroupBy::Host, flows, {}), {}, true);
        return text.substr(0, text.find('}'));
    };
    const std::string both = series({reader(2, "a", 1, 10), reader(3, "a", 2, 10)});
    EXPECT_EQ(series({reader(3, "a", 2, 99), reader(2, "a", 1, 20)}), both);
    EXPECT_NE(series({reader(2, "a", 1, 20)}), both);
    EXPECT_NE(series({reader(5, "a", 1, 20)}), both);
}

TEST(Usage, AFlowHasFewSeries) {
    const UsageReport report = flow_usage(GroupBy::Flow, {reader(1, "a", 1, 10)}, {});
    const auto count = [&](bool with_buckets) {
        Strings lines = split(usage_metrics(report, {}, with_buckets), "\n");
        std::erase_if(lines, [](const std::string& line) { return line[0] == '#'; });
        return lines.size();
    };
    EXPECT_EQ(count(false), 13);
    EXPECT_EQ(count(true), 24);
}

TEST(Usage, TimeAndHintsAreSplit) {
    Flow flow = reader(1, "a", 1, 100);
    auto& values = flow.counters.values;
    values[NQOS_CEILING_NS] = 10000000;
    values[NQOS_TURN_NS] = 60000000;
    values[NQOS_IDLE_IOS] = 20;
    values[NQOS_IDLE_BYTES] = 81920;
    values[NQOS_IDLE_LATENCY_NS] = 60000000;
    const UsageReport report = flow_usage(GroupBy::Flow, {flow}, {});
    EXPECT_EQ(column(report, "mean_device_us"), "300.0");
    const Strings lines = split(usage_table(report, {}), "\n");
    ASSERT_EQ(lines.size(), 4);
    EXPECT_TRUE(join(split(lines[1], " "), " ").ends_with("10% 60% 30%")) << lines[1];
    EXPECT_EQ(join(split(lines[2], " "), " "), "hint normal 80 320 KiB 500 us");
    EXPECT_EQ(join(split(lines[3], " "), " "), "hint idle 20 80 KiB 3 ms");
}

TEST(Usage, ATableFitsItsRoomAndNamesTheBusiest) {
    std::vector<Flow> flows;
    for (uint32_t i = 1; i <= 100; i++)
        flows.push_back(reader(i, "nqn.2026-12.org.example:\033[2J\n\xff語語語語語語語語db", i, i));
    for (const size_t columns : {40, 80, 132, 400}) {
        const std::string table = usage_table(flow_usage(GroupBy::Flow, flows, {}), {10, columns});
        const Strings lines = split(table, "\n");
        ASSERT_EQ(lines.size(), 10) << table;
        EXPECT_TRUE(contains(lines[1], "db  100@") && contains(lines[1], ":store")) << table;
        EXPECT_EQ(lines.back(), "and 92 more");
        for (const std::string& line : lines)
            EXPECT_TRUE(printable(line) == line && text_width(line) <= columns) << table;
    }
}

TEST(Usage, EachBusyTenantAddsItsWeightToTheDue) {
    std::vector<Class> classes = {{.name = "gold"}, {.name = "bronze"}};
    classes[0].per = "volume";
    classes[0].stat = classes[1].stat = reader(0, "", 0, 1).counters.stat();
    const std::vector<Flow> flows = {reader(1, "a", 1, 1), reader(2, "b", 1, 1),
                                     reader(3, "a", 2, 1), reader(4, "a", 3, 1),
                                     reader(5, "a", 4, 0)};
    EXPECT_EQ(class_rates(classes, flows)[0].due, 0.75);
}

}  // namespace
}  // namespace nvmeqos
