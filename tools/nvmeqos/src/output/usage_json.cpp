// SPDX-License-Identifier: GPL-2.0
#include <cmath>

#include "model/base/json.h"
#include "output/usage.h"

namespace nvmeqos {
namespace {

Json to_json(GroupBy by, const Usage& row) {
    Json item = Json::object();
    if (by != GroupBy::Flow)
        item["name"] = row.name;
    if (by == GroupBy::Flow || by == GroupBy::Host)
        item["hostnqn"] = row.hostnqn;
    if (by == GroupBy::Flow || by == GroupBy::Volume) {
        item["subsysnqn"] = row.subsysnqn;
        item["nsid"] = row.nsid;
    }
    if (by == GroupBy::Flow) {
        item["volume"] = row.name;
        item["class"] = *row.classes.begin();
        item["pool"] = *row.pools.begin();
    } else {
        item["classes"] = row.classes;
        item["pools"] = row.pools;
        item["flows"] = row.flows;
    }
    if (by == GroupBy::Pool) {
        const PoolState pool = row.pool.value_or(PoolState());
        item["window"] = pool.window;
        item["measured_cost_per_second"] = pool.rate;
        item["measured_iops"] = pool.iops;
        item["measured_latency_ns"] = pool.latency_ns;
    }
    item["share"] = row.share;
    return item;
}

void add_rates(Json& object, const ClassStat& stat, double seconds) {
    constexpr std::pair<const char*, const char*> kRates[] = {
        {"read_iops", "read_ios"},       {"write_iops", "write_ios"},
        {"other_iops", "other_ios"},     {"read_bps", "read_bytes"},
        {"write_bps", "write_bytes"},    {"held_iops", "held_ios"},
        {"dropped_iops", "dropped_ios"}, {"overdue_iops", "overdue_ios"},
        {"late_iops", "late_ios"}};
    object["iops"] = static_cast<double>(stat.ios()) / seconds;
    for (const auto& [name, key] : kRates)
        object[name] = static_cast<double>(stat.get(key)) / seconds;
    object["in_flight"] = stat.get("in_flight");
    object["queued"] = stat.get("queued");
}

Json hints_json(const ClassStat& stat, std::optional<double> seconds) {
    Json hints = Json::object();
    for (const CommandTotals& part : by_hint(stat)) {
        Json item = seconds ? Json::object({{"iops", static_cast<double>(part.ios) / *seconds},
                                            {"bps", static_cast<double>(part.bytes) / *seconds}})
                            : Json::object({{"ios", part.ios}, {"bytes", part.bytes}});
        item["mean_us"] = part.mean_us(part.latency_ns);
        hints[part.hint] = std::move(item);
    }
    return hints;
}

Json percentile_json(const ClassStat& stat, int per_mille) {
    const std::optional<Percentile> value = percentile(stat, per_mille);
    if (value && value->estimate_us)
        return std::round(*value->estimate_us * 10) / 10;
    return value && value->above ? Json(value->bound_us) : Json();
}

}  // namespace

Json usage_json(const UsageReport& report) {
    Json list = Json::array();
    for (const Usage& row : report.rows) {
        Json item = to_json(report.by, row);
        add_usage(item, row.stat, report.seconds);
        list.push_back(std::move(item));
    }
    return list;
}

void add_usage(Json& object, const ClassStat& stat, std::optional<double> seconds) {
    if (seconds) {
        add_rates(object, stat, *seconds);
    } else {
        for (const auto& [key, value] : stat.counters) {
            if (!object.contains(key))
                object[key] = value;
        }
        object["device_ns"] = has_time_breakdown(stat) ? Json(device_ns(stat)) : Json();
    }
    const CommandTotals all = all_commands(stat);
    const auto part_us = [&](uint64_t ns) {
        return has_time_breakdown(stat) ? all.mean_us(ns) : std::nullopt;
    };
    object["p50_us"] = percentile_json(stat, 500);
    object["p99_us"] = percentile_json(stat, 990);
    object["p999_us"] = percentile_json(stat, 999);
    object["mean_us"] = all.mean_us(all.latency_ns);
    object["mean_ceiling_us"] = part_us(stat.get("ceiling_ns"));
    object["mean_turn_us"] = part_us(stat.get("turn_ns"));
    object["mean_device_us"] = part_us(device_ns(stat));
    object["hints"] = has_time_breakdown(stat) ? hints_json(stat, seconds) : Json();
}

}  // namespace nvmeqos
