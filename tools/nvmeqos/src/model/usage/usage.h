// SPDX-License-Identifier: GPL-2.0
// Sums the counters by class, host, volume, flow or pool.
#pragma once

#include <set>

#include "model/usage/flow.h"

namespace nvmeqos {

enum class GroupBy { Class, Host, Volume, Flow, Pool };

const char* name_of(GroupBy by);  // "class"
GroupBy parse_by(const std::string& what, const std::string& text);

// One class, or the sum of some flows.
struct Usage {
    std::string name;  // of the class, host, volume or pool; for a flow, of its volume
    std::string hostnqn, subsysnqn;  // these and nsid come from its first flow
    uint32_t nsid = 0;
    std::set<std::string> classes, pools;
    size_t flows = 0;
    uint32_t generation = 0;  // changes whenever a flow joins or leaves the sum
    double share = 0;         // its part of the cost of all rows, 0..1
    ClassStat stat;
    std::optional<PoolState> pool;
};

struct UsageReport {
    GroupBy by = GroupBy::Class;
    std::vector<Usage> rows;        // the busiest first, by cost
    std::optional<double> seconds;  // the interval; unset for totals since the start
    size_t idle_flows = 0;          // the number that were left out
};

UsageReport class_usage(const std::vector<Class>& classes);
// Groups by anything but class, because a class has its own counters, which include flows that have
// ended. When grouping by pool, each of `pools` gets a row.
UsageReport flow_usage(GroupBy by, const std::vector<Flow>& flows,
                       const std::vector<PoolState>& pools);

// The totals of all commands, or of those with one latency hint.
struct CommandTotals {
    const char* hint;
    uint64_t ios, bytes, latency_ns;

    // Returns `ns` divided by the number of commands, rounded to a tenth of a microsecond.
    std::optional<double> mean_us(uint64_t ns) const;
};

CommandTotals all_commands(const ClassStat& stat);
std::array<CommandTotals, 3> by_hint(const ClassStat& stat);  // low, normal and idle
// Older modules count neither latency hints nor where a command's time was spent.
bool has_time_breakdown(const ClassStat& stat);
// Returns the time that commands spent neither held by a ceiling nor waiting in the fair queue.
uint64_t device_ns(const ClassStat& stat);

}  // namespace nvmeqos
