// SPDX-License-Identifier: GPL-2.0
// The decisions of `pool measure`: whether a device may be overwritten, and what its rates mean.
#pragma once

#include <array>
#include <functional>

#include "model/pools/topology.h"
#include "model/setup/schema.h"

namespace nvmeqos {

// Why some of the device's blocks are needed, or "". `volumes` are nvmet's.
std::string why_in_use(const std::string& scratch, const Topology& topology,
                       const std::map<Id, Location>& volumes);

inline constexpr size_t kSmallCommand = 4 << 10;
inline constexpr size_t kLargeCommand = 128 << 10;

// Commands a second.
struct DeviceRates {
    double small_reads = 0, large_reads = 0, small_writes = 0, large_writes = 0;  // when saturated
    double flushed_writes = 0;  // small ones, each followed by a flush
    // One at a time, because the kernel lets a process discard no faster. 0 without discard.
    double single_reads = 0, single_discards = 0;
    bool cpu_bound = false;
};

// The first of kDepths that the next does not better, or that would be slow to drain.
inline constexpr std::array<unsigned, 4> kDepths = {4, 16, 64, 256};
unsigned saturating_depth(const std::function<double(unsigned depth)>& rate_at,
                          double longest_wait);

// The pool's attributes that make each kind of command, at its rate, cost the same a second.
Values costs_of(const DeviceRates& rates);
std::string describe(const DeviceRates& rates);

}  // namespace nvmeqos
