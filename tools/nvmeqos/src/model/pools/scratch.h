// SPDX-License-Identifier: GPL-2.0
// The decisions of `pool measure`: whether a device may be overwritten, and what its rates mean.
#pragma once

#include <array>
#include <functional>

#include "model/pools/topology.h"
#include "model/setup/schema.h"

namespace nvmeqos {

// Returns why some of the device's blocks are in use, or "". `volumes` are those that nvmet has.
std::string why_in_use(const std::string& scratch, const Topology& topology,
                       const std::map<Id, Location>& volumes);

inline constexpr size_t kSmallCommand = 4 << 10;
inline constexpr size_t kLargeCommand = 128 << 10;

// All rates are in commands a second.
struct DeviceRates {
    double small_reads = 0, large_reads = 0, small_writes = 0, large_writes = 0;  // when saturated
    double flushed_writes = 0;  // small ones, each followed by a flush
    // These are measured at depth 1, because the discard ioctl is synchronous. single_discards is 0
    // if the device has no discard.
    double single_reads = 0, single_discards = 0;
    bool cpu_bound = false;
};

// saturating_depth() returns the first of these at which a deeper queue is no faster, or would take
// too long to drain.
inline constexpr std::array<unsigned, 4> kDepths = {4, 16, 64, 256};
unsigned saturating_depth(const std::function<double(unsigned depth)>& rate_at,
                          double longest_wait);

// Returns the pool's costs, chosen so that each kind of command at its measured rate has the same
// cost a second.
Values costs_of(const DeviceRates& rates);
std::string describe(const DeviceRates& rates);

}  // namespace nvmeqos
