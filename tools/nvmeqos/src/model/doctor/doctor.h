// SPDX-License-Identifier: GPL-2.0
// Follows each mark from its setting to the wire, and finds what would stop it on the way.
#pragma once

#include "model/nic/network.h"
#include "model/rdma/rdma.h"
#include "model/state/snapshot.h"

namespace nvmeqos {

// Why one of our modules cannot serve, as the installed loader or DKMS build recorded it.
struct Fallback {
    std::string cause;
    std::string remedy;
    std::string command;
};

// Whose RDMA core is loaded.
enum class RdmaStack { kKernel, kNvidia, kOtherVendor };

struct Machine {
    Snapshot state;
    std::vector<RdmaDevice> devices;
    std::vector<Netdev> netdevs;
    RdmaStack rdma_stack = RdmaStack::kKernel;
    std::map<std::string, Address> sources;  // by a target's address: the one that sends to it
    uint64_t host_timeout = 30;              // of the hosts' I/O, in seconds
    std::optional<Fallback> host_fallback, target_fallback;
    std::string kernel;  // its release
    bool lldpad = false;
};

struct Finding {
    std::string check;  // one of check_names()
    std::string object;
    std::string cause;
    std::string remedy;
    std::string command;  // that fixes it, if one does
};

// One mark's way out of the machine.
struct Trace {
    std::string object;
    Mark mark;
    Strings steps;
};

struct Diagnosis {
    std::vector<Trace> traces;
    std::vector<Finding> findings;

    void add(Finding finding);  // unless it has been found before
};

Strings check_names();
Diagnosis diagnose(const Machine& machine);

// The part of diagnose() that asks which transports serve.
void check_modules(const Machine& machine, Diagnosis& out);

// Something that sends a mark: a port, a controller or a rule.
struct Sender {
    std::string object;
    Mark mark;
    bool target = false;
    std::string address;           // its own; empty or a wildcard for every RDMA interface
    std::string set_mark_command;  // the command that changes its mark, less the mark
    bool mirrored = false;         // a target sends this mark because a host does
};

// The part of diagnose() that goes down from the RDMA device to the NIC.
void follow_mark(const Machine& machine, const Sender& sender, Diagnosis& diagnosis);

}  // namespace nvmeqos
