// SPDX-License-Identifier: GPL-2.0
// Formats a UsageReport as a table or as JSON.
#pragma once

#include "model/base/json_fwd.h"
#include "model/usage/rates.h"
#include "model/usage/usage.h"

namespace nvmeqos {

// The largest size of a table. 0 means no limit.
struct TableLimits {
    size_t lines = 0, columns = 0;
};

// To fit, it leaves out the least busy rows and the least important columns, and shortens names.
std::string usage_table(const UsageReport& report, TableLimits room);
Json usage_json(const UsageReport& report);  // an object for each row

// Adds the counters to an object, or their rates over `seconds`, with the latencies and the hints.
void add_usage(Json& object, const ClassStat& stat, std::optional<double> seconds);
// Returns "1.5 ms", or only a bound such as "<2 ms", or "" if no command was counted.
std::string percentile_text(const ClassStat& stat, int per_mille);
std::string percent(double part);

}  // namespace nvmeqos
