// SPDX-License-Identifier: GPL-2.0
// What the kernel has now, as plain data. sys/snapshot.h reads it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/base/mark.h"
#include "model/base/text.h"

namespace nvmeqos {

struct Modules {
    bool configfs = false;  // mounted
    bool nvmet = false;
    bool host = false;  // nvmeqos-host
    bool target = false;
    bool stock_host = false;  // nvme-rdma
    bool stock_target = false;
};

// An nvmet port, our settings for the same id, or both.
struct Port {
    int id = 0;
    bool has_nvmet = false;
    std::string trtype, traddr, trsvcid;
    Strings subsystems;  // the port listens while this is not empty
    Mark tos;
    std::string tos_policy = "override";
    std::string announce;
};

struct LatencyBucket {
    std::optional<uint64_t> upper_us;  // none for the last
    uint64_t count = 0;                // in this bucket alone
};

struct ClassStat {
    std::map<std::string, uint64_t> counters;  // every line of `stat` but the histogram
    std::vector<LatencyBucket> latency;        // ascending
    std::vector<LatencyBucket> fine_latency;   // from latency_histogram, which old modules lack

    uint64_t get(const std::string& key) const;           // 0 if there is no such line
    uint64_t ios() const;                                 // commands answered
    const std::vector<LatencyBucket>& histogram() const;  // fine_latency if there is one
};

struct Class {
    std::string name;
    int dscp = -1;
    int weight = 100;
    uint64_t max_iops = 0, max_bps = 0, max_read_bps = 0, max_write_bps = 0;
    Strings hosts;
    ClassStat stat;

    // nvmeqos-target has the rest only since version 0.2.
    std::string description;
    std::string per = "class";
    uint64_t min_iops = 0, min_bps = 0, burst_iops = 0, burst_bps = 0, burst_seconds = 60;
    uint64_t latency_us = 0;
    bool ionice = false;
    Strings subsystems, namespaces;
};

// A pool in configfs. A disk that no such pool lists is a pool by itself.
struct Pool {
    std::string name, description;
    Strings disks;
    uint64_t command_cost = 0, write_cost = 0, flush_cost = 0, discard_cost = 0;
};

struct Rule {
    std::string name, subsysnqn, traddr;
    Mark tos, admin_tos, read_tos, poll_tos;
};

// A host-side controller of the rdma transport.
struct Controller {
    std::string name;  // "nvme0"
    std::string state, subsysnqn, hostnqn;
    std::string traddr, trsvcid, host_traddr;
    std::optional<Mark> tos;  // none when the stock module serves it
    int64_t idle_tag_shortages = 0;
};

// One message of the netlink dump. An attribute that the kernel omits is empty here.
struct Queue {
    bool target = false;  // which side's module listed it
    int qid = 0;
    std::string kind;  // "admin", "io", "read" or "poll"
    std::optional<uint64_t> depth, instance, portid, cntlid, qpn, peer_qpn;
    std::string subsysnqn, hostnqn, class_name, device;
    std::string local_addr, local_port, peer_addr, peer_port;
    Mark tos_asked;
    Mark tos_qp;              // not set unless the QP's report shows what is on the wire
    Mark tos_peer;            // target only
    std::string qp_caveat;    // why tos_qp is not set, if the driver is the cause
    bool qp_misread = false;  // the report shows that the NIC sends another DSCP
    std::optional<uint64_t> send_wrs, recv_wrs, send_sges, recv_sges, cqes, mrs, buffer_bytes;

    std::string controller() const;  // "nvme0" on a host, or ""
};

struct Snapshot {
    Modules modules;
    std::vector<Port> ports;
    std::vector<Class> classes;
    std::vector<Pool> pools;
    std::vector<Rule> rules;
    std::vector<Controller> controllers;
    std::vector<Queue> queues;
};

// Reads a class's `stat` and `latency_histogram`. Lines that are not "key number" are ignored.
ClassStat parse_class_stat(const std::string& text, const std::string& histogram = "");

}  // namespace nvmeqos
