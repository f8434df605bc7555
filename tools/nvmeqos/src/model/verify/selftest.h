// SPDX-License-Identifier: GPL-2.0
// Defines the self-test's set-up, which both sides know, and decides its verdicts.
//
// The target exports one slow RAM disk to three hosts, each in its own class. Each host has its own
// subsystem, because native multipath would otherwise merge them into one disk. The two sides
// exchange messages through that disk, so the test needs no other connection.
#pragma once

#include <array>

#include "model/base/json.h"
#include "model/verify/verify.h"

namespace nvmeqos {

struct Tenant {
    const char* role;
    unsigned weight, max_iops;

    std::string class_name() const { return std::string("nvmeqos-selftest-") + role; }
    std::string subsysnqn() const { return "nqn.2026-12.org.example:" + class_name(); }
    std::string hostnqn() const { return subsysnqn() + "-host"; }
};

inline constexpr Tenant kHeavy{"heavy", 80, 0}, kLight{"light", 20, 0}, kCapped{"capped", 100, 50};
inline constexpr std::array kTenants = {kHeavy, kLight, kCapped};

bool is_selftest_subsystem(const std::string& nqn);

struct Check {
    std::string name;
    std::string verdict;  // "pass", "fail", or "unproven" where there was no way to tell
    std::string detail;
    Json measured;
};

Json to_json(const Check& check);
// The JSON comes from the peer, so a missing or malformed result becomes a failed check.
Check to_check(const Json& json);

struct Reads {
    uint64_t count = 0;
    double seconds = 0;

    double rate() const { return static_cast<double>(count) / seconds; }
};

Check check_share(Reads heavy, Reads light);
// `free_rate` is the disk's IOPS without a ceiling.
Check check_ceiling(Reads capped, double free_rate);
// Decides from the captured packets of the test's queues, or else from the NIC's counters. The mark
// that a QP reports can fail the check, but cannot pass it.
Check check_marks(const std::string& name, Traffic traffic, const Snapshot& state,
                  const std::vector<PriorityCheck>& counters);

}  // namespace nvmeqos
