// SPDX-License-Identifier: GPL-2.0
// What `apply`, `diff` and `doctor` share: what a set-up file would do to the machine as it is now.
#pragma once

#include "cmd/command.h"
#include "model/setup/partial.h"
#include "output/changes.h"
#include "sys/pools.h"

namespace nvmeqos {

// FILE, less what --qos-only, --skip-unsupported and --partial take out. `dropped` gets a line for
// each kind of thing that this machine cannot do.
Setup read_wanted(const Args& args, Warnings& dropped);

// Whether the kernel lacks this attribute of an object that exists, and hosts can do without it.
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
    Setup user_setup;  // the goal, less what `pool sync` adds
    Setup goal;
    Changes changes;
};

// The changes, what the file does not name, and whom a prune would cut off.
Outcome outcome_of(const Args& args, const SetupPlan& plan);

// Names the controllers that the changes cut off, and on a terminal asks whether to go on.
void confirm_cut_off(const Args& args, const Outcome& outcome);

// After plan.changes were tried and `made` succeeded, or with --dry-run: says what did not turn
// out as the file has it, and what undoes a class.
void warn_after_apply(const Args& args, const SetupPlan& plan, const Changes& made);

// apply_partial.cpp
int apply_partial(const Args& args, double timeout);

}  // namespace nvmeqos
