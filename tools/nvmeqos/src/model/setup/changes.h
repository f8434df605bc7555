// SPDX-License-Identifier: GPL-2.0
// Works out the configfs operations that lead from one set-up to another.
#pragma once

#include "model/setup/schema.h"

namespace nvmeqos {

struct Change {
    enum Op { Add, Set, Remove, Move };

    Op op = Set;
    Id id;
    std::string attribute;
    std::string value;
    // This is unset for a new object, because removing the object undoes all of its changes.
    std::optional<std::string> old;
    Values removed;    // a removed object's values, to create it again
    std::string from;  // the owner that a member moves from
};

using Changes = std::vector<Change>;

// Throws if a DSCP or a member has two owners. resolve() checks this too.
void check_classes(const Setup& goal);

// Returns `live` updated with `wanted`. With `prune`, only the objects in `wanted` remain, and the
// QoS attributes that it omits return to their defaults. Throws if the kernel would refuse the
// result.
Setup resolve(const Setup& live, const Setup& wanted, bool prune);

// Throws if a second run could not finish the changes after the first was killed. That happens when
// a change briefly disables an object or an export, and the file does not say that it was enabled.
void require_restartable(const Setup& live, const Setup& wanted, const Setup& goal);

// `goal` is complete: whatever it lacks is removed.
Changes changes_between(const Setup& live, const Setup& goal);

// Returns the changes that undo this one, provided that all later ones have been undone.
Changes inverse(const Change& change);

// Returns whether the change needs nvmeqos-target 0.2 or later.
bool is_since_0_2(const Change& change);

std::string describe(const Change& change);

}  // namespace nvmeqos
