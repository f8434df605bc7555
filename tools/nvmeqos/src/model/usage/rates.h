// SPDX-License-Identifier: GPL-2.0
// Percentiles, and what each class did between two readings of its counters.
#pragma once

#include "model/usage/flow.h"

namespace nvmeqos {

// The histogram's bucket that holds a percentile.
struct Percentile {
    uint64_t bound_us = 0;
    bool above = false;  // it is in the last bucket, which has only a lower bound
    // Only the fine histogram gives an estimate. Above 16 us, a bucket's width is at most an eighth
    // of its bound.
    std::optional<double> estimate_us;
};

// Returns nullopt if no command was counted.
std::optional<Percentile> percentile(const ClassStat& stat, int per_mille);

// Returns the classes of `after`, each with its counters' increase since `before`. `queued` and
// `in_flight` are gauges and stay as they are. A class that is new or was recreated counts from
// zero.
std::vector<Class> class_growth(const std::vector<Class>& before, std::vector<Class> after);

struct ClassRate {
    std::string name;
    int weight = 0;
    bool busy = false;
    double share = 0;  // its fraction of the cost of all classes, 0..1
    double due = 0;    // its fair share: its fraction of the busy tenants' weights, 0..1
    ClassStat grown;
};

// Takes the increases of the classes' counters, and those of the flows, which show how many tenants
// were busy.
std::vector<ClassRate> class_rates(const std::vector<Class>& classes,
                                   const std::vector<Flow>& flows);

}  // namespace nvmeqos
