// SPDX-License-Identifier: GPL-2.0
// Works out from the set-up which class and pool the target assigns to a command.
#pragma once

#include "model/state/target.h"

namespace nvmeqos {

struct Match {
    std::string class_name;
    std::string rule;    // "namespace", "subsystem", "host", "dscp" or "default"
    std::string reason;  // "it lists the host"
};

class Matcher {
public:
    explicit Matcher(const Target& target);

    // An empty name, or a DSCP of -1, means unknown and matches nothing.
    Match match(const std::string& volume, const std::string& host, int dscp) const;
    std::string disk_of(const Id& volume) const;
    // A disk in no pool is a pool by itself, under its own name.
    std::string pool_of(const Id& volume) const;

private:
    const Target& target_;
    std::map<Kind, std::map<std::string, std::string>> owners_;
};

// Returns the tenant that gets the class's weight and limits: a host, a volume, or "" for the whole
// class.
std::string tenant_of(const Class& entry, const std::string& volume, const std::string& host);

// Returns whether one NQN looks like a typo for the other.
bool is_likely_typo(const std::string& a, const std::string& b);

}  // namespace nvmeqos
