// SPDX-License-Identifier: GPL-2.0
#include "model/usage/usage.h"

#include <algorithm>
#include <cmath>

#include "model/base/error.h"

namespace nvmeqos {
namespace {

constexpr std::array kByNames = {"class", "host", "volume", "flow", "pool"};

// This is splitmix64's finaliser. It gives different sets of consecutive ids different sums.
uint32_t mix_bits(uint64_t id) {
    id = (id ^ id >> 30) * 0xbf58476d1ce4e5b9;
    id = (id ^ id >> 27) * 0x94d049bb133111eb;
    return static_cast<uint32_t>(id ^ id >> 31);
}

// The row's name comes first.
using Key = std::array<std::string, 3>;

Key key_of(GroupBy by, const Flow& flow) {
    if (by == GroupBy::Flow)
        return {flow.volume(), flow.hostnqn, flow.class_name};
    return {by == GroupBy::Host ? flow.hostnqn : by == GroupBy::Volume ? flow.volume() : flow.pool};
}

Usage sum(const std::string& name, const std::vector<const Flow*>& flows) {
    Usage row{.name = name, .flows = flows.size()};
    Counters total;
    for (const Flow* flow : flows) {
        total += flow->counters;
        row.classes.insert(flow->class_name);
        row.pools.insert(flow->pool);
        row.generation += mix_bits(flow->id);
    }
    if (!flows.empty()) {
        row.hostnqn = flows.front()->hostnqn;
        row.subsysnqn = flows.front()->subsysnqn;
        row.nsid = flows.front()->nsid;
    }
    row.stat = total.stat();
    return row;
}

// Sorts the rows, busiest first. Rows that are equally busy keep their order.
UsageReport ranked(GroupBy by, std::vector<Usage> rows) {
    using Load = std::array<uint64_t, 3>;
    std::multimap<Load, Usage*, std::greater<>> by_load;
    double cost = 0;
    for (Usage& row : rows) {
        const ClassStat& stat = row.stat;
        by_load.emplace(
            Load{stat.get("cost"), stat.ios(), stat.get("queued") + stat.get("in_flight")}, &row);
        cost += static_cast<double>(stat.get("cost"));
    }
    UsageReport report{.by = by};
    report.rows.reserve(rows.size());
    for (const auto& [load, row] : by_load) {
        row->share = cost > 0 ? static_cast<double>(load[0]) / cost : 0;
        report.rows.push_back(std::move(*row));
    }
    return report;
}

// The counters are not read atomically, so the parts can exceed the total by a command.
uint64_t rest(uint64_t total, uint64_t parts) {
    return total - std::min(total, parts);
}

}  // namespace

const char* name_of(GroupBy by) {
    return kByNames.at(static_cast<size_t>(by));
}

GroupBy parse_by(const std::string& what, const std::string& text) {
    const auto* found = std::find(kByNames.begin(), kByNames.end(), lower(text));
    if (found == kByNames.end())
        throw bad_input(what, "cannot group by " + quote(text),
                        suggest(text, Strings(kByNames.begin(), kByNames.end())));
    return static_cast<GroupBy>(found - kByNames.begin());
}

UsageReport class_usage(const std::vector<Class>& classes) {
    std::vector<Usage> rows;
    for (const Class& entry : classes)
        rows.push_back({.name = entry.name, .stat = entry.stat});
    return ranked(GroupBy::Class, std::move(rows));
}

UsageReport flow_usage(GroupBy by, const std::vector<Flow>& flows,
                       const std::vector<PoolState>& pools) {
    struct Group {
        std::vector<const Flow*> flows;
        std::optional<PoolState> pool;
    };
    std::map<Key, Group> groups;
    for (const Flow& flow : flows)
        groups[key_of(by, flow)].flows.push_back(&flow);
    for (const PoolState& pool : pools) {
        if (by == GroupBy::Pool)
            groups[{pool.name}].pool = pool;
    }
    std::vector<Usage> rows;
    rows.reserve(groups.size());
    for (const auto& [key, group] : groups) {
        rows.push_back(sum(key[0], group.flows));
        rows.back().pool = group.pool;
    }
    return ranked(by, std::move(rows));
}

std::optional<double> CommandTotals::mean_us(uint64_t ns) const {
    if (ios == 0)
        return std::nullopt;
    return std::round(static_cast<double>(ns) / static_cast<double>(ios) / 100) / 10;
}

CommandTotals all_commands(const ClassStat& stat) {
    return {"", stat.ios(), stat.get("read_bytes") + stat.get("write_bytes"),
            stat.get("latency_ns")};
}

std::array<CommandTotals, 3> by_hint(const ClassStat& stat) {
    const CommandTotals all = all_commands(stat);
    const CommandTotals low{"low", stat.get("low_ios"), stat.get("low_bytes"),
                            stat.get("low_latency_ns")};
    const CommandTotals idle{"idle", stat.get("idle_ios"), stat.get("idle_bytes"),
                             stat.get("idle_latency_ns")};
    return {low,
            {"normal", rest(all.ios, low.ios + idle.ios), rest(all.bytes, low.bytes + idle.bytes),
             rest(all.latency_ns, low.latency_ns + idle.latency_ns)},
            idle};
}

bool has_time_breakdown(const ClassStat& stat) {
    return stat.counters.contains("turn_ns");
}

uint64_t device_ns(const ClassStat& stat) {
    return rest(stat.get("latency_ns"), stat.get("ceiling_ns") + stat.get("turn_ns"));
}

}  // namespace nvmeqos
