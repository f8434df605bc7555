// SPDX-License-Identifier: GPL-2.0
#include "model/rates.h"

namespace nvmeqos {
namespace {

constexpr const char* kCounters[] = {"read_ios",   "write_ios",   "other_ios",
                                     "read_bytes", "write_bytes", "cost"};

ClassStat growth(const ClassStat* before, ClassStat after) {
    if (before == nullptr || before->latency.size() != after.latency.size())
        return after;
    for (const char* key : kCounters) {
        if (after.get(key) < before->get(key))
            return after;
    }
    for (const char* key : kCounters)
        after.counters[key] -= before->get(key);
    for (size_t i = 0; i < after.latency.size(); i++)
        after.latency[i].count -= std::min(after.latency[i].count, before->latency[i].count);
    return after;
}

}  // namespace

std::optional<Percentile> percentile(const std::vector<LatencyBucket>& buckets, int percent) {
    double total = 0;
    for (const LatencyBucket& bucket : buckets)
        total += static_cast<double>(bucket.count);
    double seen = 0;
    uint64_t bound = 0;
    for (const LatencyBucket& bucket : buckets) {
        seen += static_cast<double>(bucket.count);
        bound = bucket.upper_us.value_or(bound);
        if (total > 0 && seen * 100 >= total * percent)
            return Percentile{bound, !bucket.upper_us};
    }
    return std::nullopt;
}

std::vector<ClassRate> class_rates(const std::vector<Class>& before,
                                   const std::vector<Class>& after, double seconds) {
    std::map<std::string, const ClassStat*> earlier;
    for (const Class& entry : before)
        earlier[entry.name] = &entry.stat;

    std::vector<ClassRate> rates;
    double cost = 0;
    double weights = 0;
    for (const Class& entry : after) {
        const ClassStat grown = growth(earlier[entry.name], entry.stat);
        const auto count = [&](const char* key) { return static_cast<double>(grown.get(key)); };
        ClassRate rate{
            .name = entry.name,
            .weight = entry.weight,
            .share = count("cost"),
            .iops = (count("read_ios") + count("write_ios") + count("other_ios")) / seconds,
            .read_bps = count("read_bytes") / seconds,
            .write_bps = count("write_bytes") / seconds,
            .queued = grown.get("queued"),
            .p99 = percentile(grown.latency, 99)};
        rate.busy =
            rate.iops > 0 || rate.share > 0 || rate.queued > 0 || grown.get("in_flight") > 0;
        cost += rate.share;
        weights += rate.busy ? rate.weight : 0;
        rates.push_back(std::move(rate));
    }
    for (ClassRate& rate : rates) {
        rate.due = rate.busy && weights > 0 ? rate.weight / weights : 0;
        // A command is counted a moment before it is charged. A class alone has it all even so.
        rate.share = cost > 0 ? rate.share / cost : rate.due == 1 && rate.iops > 0 ? 1 : 0;
    }
    return rates;
}

}  // namespace nvmeqos
