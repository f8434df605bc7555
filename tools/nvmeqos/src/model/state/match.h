// SPDX-License-Identifier: GPL-2.0
// Which class and which pool the target gives a command, worked out from the set-up.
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

    // What is empty, or a DSCP of -1, is not known and matches nothing.
    Match match(const std::string& volume, const std::string& host, int dscp) const;
    std::string disk_of(const Id& volume) const;
    // A disk in no pool is a pool by itself, under its own name.
    std::string pool_of(const Id& volume) const;

private:
    const Target& target_;
    std::map<Kind, std::map<std::string, std::string>> owners_;
};

// What a class's weight and limits are shared by: "" for the whole class, or a host or a volume.
std::string tenant_of(const Class& entry, const std::string& volume, const std::string& host);

// Whether one NQN looks like a slip for the other.
bool is_likely_typo(const std::string& a, const std::string& b);

}  // namespace nvmeqos
