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
    std::optional<std::string> old;  // none on a new object, whose removal undoes everything
    Values removed;                  // what a removed object held, to make it again
    std::string from;                // the owner that a listing moves from
};

using Changes = std::vector<Change>;

// Refuses a DSCP or a listing with two owners. resolve() does this too.
void check_classes(const Setup& goal);

// What `live` becomes: `wanted` laid over it. With `prune`, only `wanted`, and QoS attributes
// that it leaves out return to their defaults. Refuses a result that the kernel would refuse.
Setup resolve(const Setup& live, const Setup& wanted, bool prune);

// Refuses changes that a second run could not finish after a kill: those that take something
// out of service for a moment, when only the kernel knows that it was in service.
void require_restartable(const Setup& live, const Setup& wanted, const Setup& goal);

// `goal` is complete: whatever it lacks is removed.
Changes changes_between(const Setup& live, const Setup& goal);

// The changes that take one back, given that all later ones have been taken back.
Changes inverse(const Change& change);

// Whether the first release of nvmeqos-target could not make it.
bool is_since_0_2(const Change& change);

std::string describe(const Change& change);

}  // namespace nvmeqos
