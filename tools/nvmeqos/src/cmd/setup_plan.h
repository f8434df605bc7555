// SPDX-License-Identifier: GPL-2.0
// Works out what a set-up file would change on this machine, for `apply`, `diff` and `doctor`.
#pragma once

#include "cmd/command.h"
#include "model/setup/partial.h"
#include "output/changes.h"
#include "sys/pools.h"

namespace nvmeqos {

// Reads FILE and removes what --qos-only, --skip-unsupported and --partial exclude. `dropped` gets
// a line for each feature that this machine lacks.
Setup read_wanted(const Args& args, Warnings& dropped);

// Returns whether the object exists, the kernel lacks this attribute, and hosts do not depend on
// it.
bool is_skippable_attribute(const Fs& fs, const Id& id, const std::string& name,
                            const std::string& value);
std::string skipped_attribute_warning(const Id& id, const std::string& name);

struct SetupPlan {
    SetupPlan(const Fs& fs, const Setup& file, bool prune, bool qos_only);
    SetupPlan(const Args& args, const Setup& file);

    std::vector<Id> absent_disks;
    Setup live;
    PoolSync pools;
    Setup wanted;      // the file, with its pools' disks by kernel name
    Setup user_setup;  // the goal without the disks that `pool sync` adds
    Setup goal;
    Changes changes;
};

// Returns the changes, the live objects that the file does not name, and the hosts that a prune
// would disconnect.
Outcome outcome_of(const Args& args, const SetupPlan& plan);

// Names the controllers that the changes cut off, and on a terminal asks whether to go on.
void confirm_cut_off(const Args& args, const Outcome& outcome);

// Warns of values that the kernel changed, and of settings that make a class ineffective. `made`
// holds those of plan.changes that succeeded, or all of them with --dry-run.
void warn_after_apply(const Args& args, const SetupPlan& plan, const Changes& made);

// This is defined in apply_partial.cpp.
int apply_partial(const Args& args, double timeout);

}  // namespace nvmeqos
