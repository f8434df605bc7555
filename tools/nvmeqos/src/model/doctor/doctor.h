// SPDX-License-Identifier: GPL-2.0
// Follows each mark from its setting to the wire, and finds what would stop it on the way.
#pragma once

#include "model/nic/network.h"
#include "model/rdma/rdma.h"
#include "model/state/snapshot.h"

namespace nvmeqos {

// Records why one of our modules did not build or load, so that the stock module is used instead.
struct Fallback {
    std::string cause;
    std::string remedy;
    std::string command;
};

// Says who built the loaded RDMA core.
enum class RdmaStack { kKernel, kNvidia, kOtherVendor };

struct Machine {
    Snapshot state;
    std::vector<RdmaDevice> devices;
    std::vector<Netdev> netdevs;
    RdmaStack rdma_stack = RdmaStack::kKernel;
    std::map<std::string, Address> sources;  // the local source address for each target address
    uint64_t host_timeout = 30;              // the hosts' I/O timeout, in seconds
    std::optional<Fallback> host_fallback, target_fallback;
    std::string kernel;  // as `uname -r` prints it
    bool lldpad = false;
};

struct Finding {
    std::string check;  // one of check_names()
    std::string object;
    std::string cause;
    std::string remedy;
    std::string command;  // the command that fixes it, if there is one
};

// Lists the devices that a marked packet passes through on its way out of the machine.
struct Trace {
    std::string object;
    Mark mark;
    Strings steps;
};

struct Diagnosis {
    std::vector<Trace> traces;
    std::vector<Finding> findings;

    void add(Finding finding);  // ignores a duplicate
};

Strings check_names();
Diagnosis diagnose(const Machine& machine);

// This part of diagnose() checks which transport modules are loaded.
void check_modules(const Machine& machine, Diagnosis& out);

// Something that sends a mark: a port, a controller or a rule.
struct Sender {
    std::string object;
    Mark mark;
    bool target = false;
    // This is the local address. If it is empty or a wildcard, every RDMA interface is checked.
    std::string address;
    // This command changes the sender's mark, once --tos or --dscp is appended.
    std::string set_mark_command;
    bool mirrored = false;  // the target copies this mark from a host
};

// This part of diagnose() checks the path from the RDMA device down to the NIC.
void follow_mark(const Machine& machine, const Sender& sender, Diagnosis& diagnosis);

}  // namespace nvmeqos
