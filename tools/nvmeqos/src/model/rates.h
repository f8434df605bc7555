// SPDX-License-Identifier: GPL-2.0
// What each class did between two readings of its counters.
#pragma once

#include "model/snapshot.h"

namespace nvmeqos {

// The histogram's bucket that holds a percentile.
struct Percentile {
    uint64_t bound_us = 0;
    bool above = false;  // it is in the last bucket, so above the bound and not below it
};

std::optional<Percentile> percentile(const std::vector<LatencyBucket>& buckets, int percent);

struct ClassRate {
    std::string name;
    int weight = 0;
    bool busy = false;
    double share = 0;  // its part of what the scheduler charged, 0..1
    double due = 0;    // its part of the busy classes' weights, 0..1
    double iops = 0, read_bps = 0, write_bps = 0;
    uint64_t queued = 0;
    std::optional<Percentile> p99;
};

// A class that is new, or was made again in between, counts from zero.
std::vector<ClassRate> class_rates(const std::vector<Class>& before,
                                   const std::vector<Class>& after, double seconds);

}  // namespace nvmeqos
