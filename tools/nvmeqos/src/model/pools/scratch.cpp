// SPDX-License-Identifier: GPL-2.0
#include "model/pools/scratch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/base/value.h"

namespace nvmeqos {
namespace {

// If four times the depth raises the rate by less than this factor, the device is saturated.
constexpr double kMinGain = 1.05;
// If a command's length does not affect the rate, the formula gives no upper bound. With this one,
// 128 KiB costs 3% more than 4 KiB, and the most expensive write stays below kMaxCost.
constexpr double kLargestCommandCost = 4 << 20;

// Returns the device and all the devices under it.
Strings with_lower(const std::string& name, const Topology& topology) {
    Strings all = {name};
    for (size_t i = 0; i < all.size(); i++) {
        if (!topology.devices.contains(all[i]))
            continue;
        for (const std::string& lower : topology.devices.at(all[i]).lower) {
            if (!contains(all, lower))
                all.push_back(lower);
        }
    }
    return all;
}

// Tells whether two devices share blocks. Two partitions of a disk, or two logical volumes, do not.
class Overlap {
public:
    Overlap(const std::string& scratch, const Topology& topology)
        : scratch_(scratch), topology_(topology), beneath_(with_lower(scratch, topology)) {}

    bool lies_on_scratch(const std::string& name) const {
        return contains(with_lower(name, topology_), scratch_);
    }

    bool has_device(const std::string& name) const {
        // A passthru controller exports all of its namespaces.
        const bool controller = topology_.is(name, BlockDevice::Controller);
        return lies_on_scratch(name) || contains(beneath_, name) ||
               (controller &&
                std::ranges::any_of(topology_.devices.at(name).lower, [&](const std::string& disk) {
                    return contains(beneath_, disk);
                }));
    }

    // Returns the loop device under the scratch device that is backed by this file, or "".
    std::string loop_over(const std::string& file) const {
        for (const std::string& name : beneath_) {
            if (!file.empty() && topology_.devices.contains(name) &&
                topology_.devices.at(name).file == file)
                return name;
        }
        return "";
    }

    // nvmet and loop devices do not open their backing store exclusively, so one may be using a
    // device or file under the scratch device.
    bool is_loop_beside(const std::string& name) const {
        const BlockDevice& device = topology_.devices.at(name);
        return name.starts_with("loop") && device.type == BlockDevice::Disk &&
               !contains(beneath_, name) &&
               (!loop_over(device.file).empty() ||
                (!device.lower.empty() && contains(beneath_, device.lower[0])));
    }

private:
    const std::string& scratch_;
    const Topology& topology_;
    Strings beneath_;
};

std::string bounded(double value, double least, double most) {
    return std::to_string(std::llround(std::clamp(value, least, most)));
}

}  // namespace

std::string why_in_use(const std::string& scratch, const Topology& topology,
                       const std::map<Id, Location>& volumes) {
    const Overlap overlap(scratch, topology);
    for (const auto& [id, where] : volumes) {
        if (where.file.empty() ? overlap.has_device(where.device)
                               : !overlap.loop_over(where.file).empty())
            return fmt::format("{} is exported as {}",
                               where.file.empty() ? where.device : where.file, id.label());
    }
    for (const Mount& mount : topology.mounts) {
        if (const std::string device = topology.device_of(mount); overlap.has_device(device))
            return fmt::format("{} is mounted on {}", mount.source, mount.point);
    }
    for (const auto& [name, device] : topology.devices) {
        if (name == scratch || device.type == BlockDevice::Partition ||
            device.type == BlockDevice::Controller)
            continue;
        if (overlap.lies_on_scratch(name) || overlap.is_loop_beside(name))
            return "it is held by " + name;
    }
    return "";
}

unsigned saturating_depth(const std::function<double(unsigned depth)>& rate_at,
                          double longest_wait) {
    double best = rate_at(kDepths[0]);
    for (size_t i = 1; i < kDepths.size(); i++) {
        if (kDepths.at(i) > best * longest_wait)
            return kDepths.at(i - 1);
        const double rate = rate_at(kDepths.at(i));
        if (rate < best * kMinGain)
            return kDepths.at(i - 1);
        best = rate;
    }
    return kDepths.back();
}

Values costs_of(const DeviceRates& rates) {
    constexpr double kSmall = kSmallCommand;
    constexpr double kLarge = kLargeCommand;
    // From (command + kSmall) * small_reads = (command + kLarge) * large_reads.
    const double extra = rates.small_reads - rates.large_reads;
    const double command =
        extra <= 0 ? kLargestCommandCost
                   : std::clamp((kLarge * rates.large_reads - kSmall * rates.small_reads) / extra,
                                0.0, kLargestCommandCost);
    const double small_read = command + kSmall;
    const double write =
        std::sqrt(rates.small_reads / rates.small_writes * rates.large_reads / rates.large_writes);
    const double flush =
        small_read * rates.small_reads * (1 / rates.flushed_writes - 1 / rates.small_writes);

    // Even if a flush or a discard is free for the disk, the target still has to process the
    // command.
    const double least = std::min(small_read, kSmall);
    Values costs = {{"command_cost", bounded(command, 0, kMaxCost)},
                    {"write_cost", bounded(100 * write, 1, kMaxWriteCost)},
                    {"flush_cost", bounded(flush, least, kMaxCost)}};
    if (rates.single_discards > 0)
        costs["discard_cost"] =
            bounded(small_read * rates.single_reads / rates.single_discards, least, kMaxCost);
    return costs;
}

std::string describe(const DeviceRates& rates) {
    return fmt::format(
        "IOPS of 4 KiB and 128 KiB: reads {:.0f} and {:.0f}, writes {:.0f} and {:.0f}; writes with "
        "a flush {:.0f}; {}",
        rates.small_reads, rates.large_reads, rates.small_writes, rates.large_writes,
        rates.flushed_writes,
        rates.single_discards > 0 ? fmt::format("one at a time, reads {:.0f} and discards {:.0f}",
                                                rates.single_reads, rates.single_discards)
                                  : "no discard");
}

}  // namespace nvmeqos
