// SPDX-License-Identifier: GPL-2.0
#include "output/stats.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "output/print.h"
#include "output/snapshot.h"
#include "output/table.h"

namespace nvmeqos {
namespace {

constexpr size_t kNameWidth = 14;
constexpr int kBarWidth = 14;

std::string show(const std::optional<Percentile>& value) {
    if (!value)
        return "";
    return (value->above ? ">" : "<") + human_time(static_cast<double>(value->bound_us) / 1e6);
}

std::string percent(double part) {
    return fmt::format("{:.0f}%", part * 100);
}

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
                   human_count(count("dropped_ios")), show(percentile(entry.stat.latency, 99))});
    }
    return table.render();
}

Json stats_json(const std::vector<Class>& classes) {
    Json list = Json::array();
    for (const Class& entry : classes) {
        Json item = to_json(entry);
        for (const auto& [key, value] : entry.stat.counters) {
            if (item.find(key) == nullptr)
                item.set(key, value);
        }
        Json buckets = Json::array();
        for (const LatencyBucket& bucket : entry.stat.latency)
            buckets.push(Json::object({{"upper_us", bucket.upper_us}, {"count", bucket.count}}));
        list.push(item.set("latency_histogram", buckets));
    }
    return Json::object({{"classes", list}});
}

std::string rates_table(const std::vector<ClassRate>& rates) {
    Table table(
        {"CLASS", ">WEIGHT", ">DUE", ">SHARE", "# share, | due", ">IOPS", ">BANDWIDTH", ">P99"});
    for (const ClassRate& rate : rates)
        table.add({clip(rate.name, kNameWidth), std::to_string(rate.weight),
                   rate.busy ? percent(rate.due) : "", rate.busy ? percent(rate.share) : "idle",
                   bar(rate), human_count(rate.iops),
                   human_bytes(rate.read_bps + rate.write_bps) + "/s", show(rate.p99)});
    return table.render();
}

Json rates_json(const std::vector<ClassRate>& rates) {
    Json list = Json::array();
    for (const ClassRate& rate : rates) {
        const bool below = rate.p99 && !rate.p99->above;
        const bool above = rate.p99 && rate.p99->above;
        list.push(Json::object({{"name", rate.name},
                                {"weight", rate.weight},
                                {"due", rate.due},
                                {"share", rate.share},
                                {"iops", rate.iops},
                                {"read_bps", rate.read_bps},
                                {"write_bps", rate.write_bps},
                                {"queued", rate.queued},
                                {"p99_below_us", below ? Json(rate.p99->bound_us) : Json()},
                                {"p99_above_us", above ? Json(rate.p99->bound_us) : Json()}}));
    }
    return list;
}

}  // namespace nvmeqos
