// SPDX-License-Identifier: GPL-2.0
// Percentiles, and what each class did between two readings of its counters.
#pragma once

#include "model/usage/flow.h"

namespace nvmeqos {

// The histogram's bucket that holds a percentile.
struct Percentile {
    uint64_t bound_us = 0;
    bool above = false;  // it is in the last bucket, so above the bound and not below it
    // Only the fine histogram gives one. Above 16 us, its buckets are at most an eighth wide.
    std::optional<double> estimate_us;
};

// Nothing if no command was counted.
std::optional<Percentile> percentile(const ClassStat& stat, int per_mille);

// The classes of `after`, each with what it has counted since `before`. `queued` and `in_flight`
// stay as they are. A class that is new, or was made again in between, counts from zero.
std::vector<Class> class_growth(const std::vector<Class>& before, std::vector<Class> after);

struct ClassRate {
    std::string name;
    int weight = 0;
    bool busy = false;
    double share = 0;  // its part of what the scheduler charged, 0..1
    double due = 0;    // its part of the busy tenants' weights, 0..1
    ClassStat grown;
};

// From the growth of the classes, and of the flows, which tell how many tenants were busy.
std::vector<ClassRate> class_rates(const std::vector<Class>& classes,
                                   const std::vector<Flow>& flows);

}  // namespace nvmeqos
