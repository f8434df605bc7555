// SPDX-License-Identifier: GPL-2.0
// Who uses what: counters by class, host, volume, flow or pool.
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
    std::string hostnqn, subsysnqn;  // with nsid, of one of its flows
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
    std::optional<double> seconds;  // over which they were counted, if not since the start
    size_t idle_flows = 0;          // that were left out
};

UsageReport class_usage(const std::vector<Class>& classes);
// By anything but class, whose own counters outlast its flows. By pool, each of `pools` has a row.
UsageReport flow_usage(GroupBy by, const std::vector<Flow>& flows,
                       const std::vector<PoolState>& pools);

// Some commands: all that were counted, or those with one hint.
struct CommandTotals {
    const char* hint;
    uint64_t ios, bytes, latency_ns;

    // That time for each command, to a tenth of a microsecond.
    std::optional<double> mean_us(uint64_t ns) const;
};

CommandTotals all_commands(const ClassStat& stat);
std::array<CommandTotals, 3> by_hint(const ClassStat& stat);  // low, normal and idle
// Older modules count neither hints nor the parts of the time.
bool has_time_breakdown(const ClassStat& stat);
// The time that commands spent neither at a ceiling nor waiting for their turn.
uint64_t device_ns(const ClassStat& stat);

}  // namespace nvmeqos
