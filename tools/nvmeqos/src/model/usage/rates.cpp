// SPDX-License-Identifier: GPL-2.0
#include "model/usage/rates.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/state/match.h"

namespace nvmeqos {
namespace {

void subtract(std::vector<LatencyBucket>& buckets, const std::vector<LatencyBucket>& earlier) {
    for (size_t i = 0; i < std::min(buckets.size(), earlier.size()); i++)
        buckets[i].count -= std::min(buckets[i].count, earlier[i].count);
}

void subtract(ClassStat& stat, const ClassStat& earlier) {
    for (const char* key :
         {"read_ios", "write_ios", "other_ios", "read_bytes", "write_bytes", "cost"}) {
        if (stat.get(key) < earlier.get(key))
            return;
    }
    for (auto& [key, value] : stat.counters) {
        if (key != "queued" && key != "in_flight")
            value -= std::min(value, earlier.get(key));
    }
    subtract(stat.latency, earlier.latency);
    subtract(stat.fine_latency, earlier.fine_latency);
}

size_t busy_tenants(const Class& entry, const std::vector<Flow>& flows) {
    std::set<std::string> tenants;
    for (const Flow& flow : flows) {
        if (flow.class_name == entry.name && flow.counters.is_busy())
            tenants.insert(tenant_of(entry, flow.volume(), flow.hostnqn));
    }
    return std::max<size_t>(tenants.size(), 1);
}

}  // namespace

std::optional<Percentile> percentile(const ClassStat& stat, int per_mille) {
    double total = 0;
    for (const LatencyBucket& bucket : stat.histogram())
        total += static_cast<double>(bucket.count);
    const double rank = total * per_mille / 1000;
    double below = 0;
    uint64_t lower = 0;
    for (const LatencyBucket& bucket : stat.histogram()) {
        const auto count = static_cast<double>(bucket.count);
        if (count > 0 && below + count >= rank) {
            Percentile found{bucket.upper_us.value_or(lower), !bucket.upper_us};
            if (!found.above && !stat.fine_latency.empty())
                found.estimate_us =
                    std::lerp(static_cast<double>(lower), static_cast<double>(found.bound_us),
                              (rank - below) / count);
            return found;
        }
        below += count;
        lower = bucket.upper_us.value_or(lower);
    }
    return std::nullopt;
}

std::vector<Class> class_growth(const std::vector<Class>& before, std::vector<Class> after) {
    std::map<std::string, const ClassStat*> earlier;
    for (const Class& entry : before)
        earlier[entry.name] = &entry.stat;
    for (Class& entry : after) {
        if (const auto found = earlier.find(entry.name); found != earlier.end())
            subtract(entry.stat, *found->second);
    }
    return after;
}

std::vector<ClassRate> class_rates(const std::vector<Class>& classes,
                                   const std::vector<Flow>& flows) {
    std::vector<ClassRate> rates;
    double cost = 0;
    double weights = 0;
    for (const Class& entry : classes) {
        const ClassStat& grown = entry.stat;
        ClassRate rate{.name = entry.name,
                       .weight = entry.weight,
                       .busy = grown.ios() > 0 || grown.get("cost") > 0 ||
                               grown.get("queued") > 0 || grown.get("in_flight") > 0,
                       .share = static_cast<double>(grown.get("cost")),
                       .grown = grown};
        if (rate.busy)
            rate.due = rate.weight * static_cast<double>(busy_tenants(entry, flows));
        cost += rate.share;
        weights += rate.due;
        rates.push_back(std::move(rate));
    }
    for (ClassRate& rate : rates) {
        rate.due = weights > 0 ? rate.due / weights : 0;
        // The kernel counts a command just before it adds its cost. So the only busy class has the
        // whole share even if its cost is still 0.
        rate.share = cost > 0 ? rate.share / cost : rate.due == 1 && rate.grown.ios() > 0 ? 1 : 0;
    }
    return rates;
}

}  // namespace nvmeqos
