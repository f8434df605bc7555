// SPDX-License-Identifier: GPL-2.0
#include "output/stats.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/base/json.h"
#include "output/print.h"
#include "output/snapshot.h"
#include "output/table.h"

namespace nvmeqos {
namespace {

constexpr size_t kNameWidth = 14;
constexpr int kBarWidth = 14;

std::string bar(const ClassRate& rate) {
    std::string cells(kBarWidth, '.');
    std::fill_n(cells.begin(), std::lround(rate.share * kBarWidth), '#');
    if (rate.busy)
        cells[std::clamp(std::lround(rate.due * kBarWidth), 1L, long{kBarWidth}) - 1] = '|';
    return cells;
}

}  // namespace

std::string stats_table(const std::vector<Class>& classes) {
    Table table({"CLASS", ">READS", ">WRITES", ">READ", ">WRITTEN", ">HELD", ">HELD FOR",
                 ">DROPPED", ">P99"});
    for (const Class& entry : classes) {
        const auto count = [&](const char* key) {
            return static_cast<double>(entry.stat.get(key));
        };
        table.add({entry.name, human_count(count("read_ios")), human_count(count("write_ios")),
                   human_bytes(count("read_bytes")), human_bytes(count("write_bytes")),
                   human_count(count("held_ios")), human_time(count("held_ns") / 1e9),
                   human_count(count("dropped_ios")), percentile_text(entry.stat, 990)});
    }
    return table.render();
}

Json stats_json(const std::vector<Class>& classes) {
    Json list = Json::array();
    for (const Class& entry : classes) {
        Json item = to_json(entry);
        add_usage(item, entry.stat, std::nullopt);
        Json buckets = Json::array();
        for (const LatencyBucket& bucket : entry.stat.latency)
            buckets.push_back(
                Json::object({{"upper_us", bucket.upper_us}, {"count", bucket.count}}));
        item["latency_histogram"] = std::move(buckets);
        list.push_back(std::move(item));
    }
    return list;
}

std::string rates_table(std::vector<ClassRate> rates, double seconds, size_t lines) {
    std::sort(rates.begin(), rates.end(), [](const ClassRate& a, const ClassRate& b) {
        return a.share != b.share ? a.share > b.share : natural_less(a.name, b.name);
    });
    constexpr size_t kOtherLines = 2;  // the headings and "N more"
    std::string rest;
    if (lines > kOtherLines && rates.size() > lines - kOtherLines) {
        rest = fmt::format("and {} more\n", rates.size() - (lines - kOtherLines));
        rates.resize(lines - kOtherLines);
    }
    Table table(
        {"CLASS", ">WEIGHT", ">DUE", ">SHARE", "# share, | due", ">IOPS", ">BANDWIDTH", ">P99"});
    for (const ClassRate& rate : rates) {
        const CommandTotals all = all_commands(rate.grown);
        table.add({clip(rate.name, kNameWidth), std::to_string(rate.weight),
                   rate.busy ? percent(rate.due) : "", rate.busy ? percent(rate.share) : "idle",
                   bar(rate), human_count(static_cast<double>(all.ios) / seconds),
                   human_bytes(static_cast<double>(all.bytes) / seconds) + "/s",
                   percentile_text(rate.grown, 990)});
    }
    return table.render() + rest;
}

Json rates_json(const std::vector<ClassRate>& rates, double seconds) {
    Json list = Json::array();
    for (const ClassRate& rate : rates) {
        const std::optional<Percentile> p99 = percentile(rate.grown, 990);
        Json item = Json::object({{"name", rate.name},
                                  {"weight", rate.weight},
                                  {"due", rate.due},
                                  {"share", rate.share}});
        add_usage(item, rate.grown, seconds);
        item["p99_below_us"] = p99 && !p99->above ? Json(p99->bound_us) : Json();
        item["p99_above_us"] = p99 && p99->above ? Json(p99->bound_us) : Json();
        list.push_back(std::move(item));
    }
    return list;
}

}  // namespace nvmeqos
