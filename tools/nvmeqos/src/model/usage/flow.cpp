// SPDX-License-Identifier: GPL-2.0
#include "model/usage/flow.h"

#include <algorithm>

namespace nvmeqos {
namespace {

// In the order of enum nqos_counter.
constexpr std::array kCounterNames = {
    "read_ios",    "write_ios",   "other_ios",       "read_bytes", "write_bytes", "held_ios",
    "held_ns",     "dropped_ios", "queued",          "in_flight",  "cost",        "latency_ns",
    "overdue_ios", "ceiling_ns",  "turn_ns",         "low_ios",    "low_bytes",   "low_latency_ns",
    "idle_ios",    "idle_bytes",  "idle_latency_ns", "late_ios"};
static_assert(kCounterNames.size() == NQOS_COUNTERS);

// A counter decreases only if the module was reloaded. Its increase is then unknown, and counts as
// 0.
void subtract(Counters& counters, const Counters& earlier) {
    for (size_t i = 0; i < counters.values.size(); i++) {
        if (i != NQOS_QUEUED && i != NQOS_IN_FLIGHT)
            counters.values[i] -= std::min(counters.values[i], earlier.values[i]);
    }
    for (size_t i = 0; i < counters.histogram.size(); i++)
        counters.histogram[i] -= std::min(counters.histogram[i], earlier.histogram[i]);
}

std::map<uint64_t, const Counters*> by_id(const std::vector<Flow>& flows) {
    std::map<uint64_t, const Counters*> counters;
    for (const Flow& flow : flows)
        counters[flow.id] = &flow.counters;
    return counters;
}

}  // namespace

Counters& Counters::operator+=(const Counters& other) {
    for (size_t i = 0; i < values.size(); i++)
        values[i] += other.values[i];
    for (size_t i = 0; i < histogram.size(); i++)
        histogram[i] += other.histogram[i];
    return *this;
}

uint64_t Counters::ios() const {
    return values[NQOS_READ_IOS] + values[NQOS_WRITE_IOS] + values[NQOS_OTHER_IOS];
}

bool Counters::is_busy(uint64_t earlier_ios) const {
    return ios() > earlier_ios || values[NQOS_QUEUED] > 0 || values[NQOS_IN_FLIGHT] > 0;
}

ClassStat Counters::stat() const {
    ClassStat result;
    for (size_t i = 0; i < values.size(); i++)
        result.counters.emplace(kCounterNames[i], values[i]);
    result.fine_latency.reserve(histogram.size());
    for (unsigned i = 0; i + 1 < histogram.size(); i++)
        result.fine_latency.push_back({nqos_bucket_end_us(i), histogram[i]});
    result.fine_latency.push_back({std::nullopt, histogram.back()});
    return result;
}

std::string Flow::volume() const {
    return std::to_string(nsid) + "@" + subsysnqn;
}

std::vector<Flow> flow_growth(const std::vector<Flow>& before, std::vector<Flow> after) {
    const auto earlier = by_id(before);
    for (Flow& flow : after) {
        if (const auto found = earlier.find(flow.id); found != earlier.end())
            subtract(flow.counters, *found->second);
    }
    return after;
}

std::vector<Flow> busy_flow_growth(const std::vector<Flow>& before,
                                   const std::vector<Flow>& after) {
    const auto earlier = by_id(before);
    std::vector<Flow> busy;
    for (const Flow& flow : after) {
        const auto found = earlier.find(flow.id);
        if (flow.counters.is_busy(found == earlier.end() ? 0 : found->second->ios()))
            busy.push_back(flow);
    }
    return flow_growth(before, std::move(busy));
}

}  // namespace nvmeqos
