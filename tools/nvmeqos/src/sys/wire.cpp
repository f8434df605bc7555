// SPDX-License-Identifier: GPL-2.0
#include "sys/wire.h"

#include <fmt/core.h>

#include "model/rdma/drivers.h"
#include "sys/network.h"
#include "sys/rdma.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

// An RDMA port on the interface, and its counts before the capture.
struct Watched {
    RdmaDevice device;
    RdmaPort port;
    std::vector<Netdev> nics;  // below the interface
    SentCounts before;
};

Numbers count_by_priority(const Watched& watched) {
    Numbers counts(kPriorities);
    const std::string& pattern = driver_named(watched.device.driver).sent_by_priority;
    for (const Netdev& nic : watched.nics) {
        const auto statistics = read_nic_statistics(nic.name);
        for (size_t priority = 0; priority < kPriorities; priority++) {
            const auto found =
                statistics.find(replace_all(pattern, 'N', static_cast<char>('0' + priority)));
            if (found == statistics.end())
                return {};
            counts[priority] += found->second;
        }
    }
    return watched.nics.empty() ? Numbers() : counts;
}

std::vector<Watched> watch_ports(const Fs& fs, const std::string& interface) {
    std::vector<Watched> all;
    for (const RdmaDevice& device : read_rdma_devices(fs)) {
        for (const RdmaPort& port : device.ports) {
            if ((device.soft && port.fabric == Fabric::Roce) || port.netdevs.empty() ||
                (interface != "any" && !contains(port.netdevs, interface)))
                continue;
            Watched watched{
                device, port,
                nics_below(read_netdevs(), interface == "any" ? port.netdevs[0] : interface)};
            // Read the priorities' counters first here and last at the end, so that they cover
            // every RDMA packet that is counted.
            watched.before.by_priority = count_by_priority(watched);
            watched.before.rdma = count_sent_packets(fs, device, port);
            all.push_back(std::move(watched));
        }
    }
    return all;
}

SentCounts counts_since(const Fs& fs, const Watched& watched) {
    const SentCounts& before = watched.before;
    SentCounts counts;
    const auto rdma = count_sent_packets(fs, watched.device, watched.port);
    if (rdma && before.rdma && *rdma >= *before.rdma)
        counts.rdma = *rdma - *before.rdma;
    const Numbers now = count_by_priority(watched);
    for (size_t i = 0; i < now.size() && now.size() == before.by_priority.size(); i++) {
        if (now[i] < before.by_priority[i])  // the driver has reset its counters
            return {.rdma = counts.rdma};
        counts.by_priority.push_back(now[i] - before.by_priority[i]);
    }
    return counts;
}

std::string source_for(const std::string& interface, const std::vector<Watched>& ports) {
    if (ports.size() != 1 || interface == "any")
        return interface;
    const auto& [device, port, nics, before] = ports[0];
    if (port.fabric != Fabric::Roce || !driver_named(device.driver).sniffer ||
        !contains(capture_sources(), device.name))
        return interface;
    return port.number == 1 ? device.name : fmt::format("{}:{}", device.name, port.number);
}

std::set<int> dscps_sent(const Fs& fs, const RdmaDevice& device, std::optional<Mark> mark) {
    if (mark)
        return {mark->dscp()};
    std::set<int> dscps;
    for (const Queue& queue : read_queues(fs)) {
        if (queue.device == device.name)
            dscps.insert(
                std::max((queue.tos_asked.is_set() ? queue.tos_asked : queue.tos_qp).dscp(), 0));
    }
    return dscps;
}

}  // namespace

Observation watch_wire(const Fs& fs, const LiveCapture& live, const CaptureOptions& options,
                       std::optional<Mark> mark, Warnings& warnings) {
    const std::vector<Watched> ports = watch_ports(fs, live.interface);
    LiveCapture chosen = live;
    chosen.interface = source_for(live.interface, ports);
    Observation seen{.traffic = capture_live(chosen, options, warnings),
                     .source = chosen.interface};
    for (const Watched& watched : ports) {
        const RdmaDevice& device = watched.device;
        if (watched.port.fabric != Fabric::Roce) {
            seen.blind_spots.push_back(fmt::format("{} is {}, and verify reads only RoCE",
                                                   device.name, fabric_name(watched.port.fabric)));
        } else if (seen.traffic.flows.empty()) {
            seen.counters.push_back(check_priorities(
                device.name, counts_since(fs, watched), dscps_sent(fs, device, mark),
                watched.nics.empty() ? Dcb() : watched.nics[0].dcb.value_or(Dcb())));
            if (chosen.interface == live.interface)
                seen.blind_spots.push_back(fmt::format(
                    "{} handles RDMA in hardware, so its traffic bypasses the capture{}; to see "
                    "the marks, capture on a switch's mirror port or with the vendor's sniffer, "
                    "and give verify that file",
                    device.name,
                    driver_named(device.driver).sniffer
                        ? ", and this libpcap cannot capture from RDMA devices"
                        : ""));
        }
    }
    return seen;
}

}  // namespace nvmeqos
