// SPDX-License-Identifier: GPL-2.0
// Helpers for `port`, `class`, `pool` and `rule`, each of which edits one configfs object.
#pragma once

#include <optional>

#include "cmd/command.h"
#include "model/setup/schema.h"
#include "sys/fd.h"
#include "sys/pools.h"

namespace nvmeqos {

// Reads, changes and writes the objects of one kind and their members, under the configfs lock. An
// edit of classes or pools also syncs the pools with the block topology.
class Edit {
public:
    // `waiter_lock` comes from lock_sync_waiter(). It is released once the configfs lock is held,
    // before anything is read.
    Edit(const Args& args, Kind kind, Fd waiter_lock = Fd());

    const Setup& live() const { return live_; }
    // The caller changes a copy of this, and passes it to commit().
    Setup user_setup() const;
    PoolSync& pools() { return pools_.value(); }
    int commit(const Setup& user_setup);

private:
    const Args& args_;
    Fd lock_;
    Setup live_;
    std::optional<PoolSync> pools_;
};

// Returns the attributes that were given as options: --max-iops sets max_iops, and --admin-dscp
// sets admin_tos.
Values given_values(const Args& args, Kind kind);
// Returns the options that add and remove a member, such as --host and --remove-host for
// Kind::ClassHost.
std::vector<Option> membership_options(Kind kind, const std::string& value,
                                       const std::string& help);

// Creates the object if it is missing, sets the values, and applies the options of
// membership_options().
int set_object(const Args& args, const Id& id, const Values& values);
int remove_object(const Args& args, const Id& id);

}  // namespace nvmeqos
