// SPDX-License-Identifier: GPL-2.0
// The self-test's set-up, which both sides know, and its verdicts.
//
// The target offers one slow RAM disk to three hosts, each in a class of its own. Each has its own
// subsystem, or a host with multipath would make one disk of them. The two sides leave each other
// messages on that disk, so the test needs no other connection.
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
// It comes from the peer, so whatever is missing or of another type makes a failed check.
Check to_check(const Json& json);

struct Reads {
    uint64_t count = 0;
    double seconds = 0;

    double rate() const { return static_cast<double>(count) / seconds; }
};

Check check_share(Reads heavy, Reads light);
// `free_rate` is what the disk gave without a ceiling.
Check check_ceiling(Reads capped, double free_rate);
// Goes by the captured flows of the test's queues, or else by the NIC's counters. A QP's report can
// only count against it.
Check check_marks(const std::string& name, Traffic traffic, const Snapshot& state,
                  const std::vector<PriorityCheck>& counters);

}  // namespace nvmeqos
