// SPDX-License-Identifier: GPL-2.0
// What `port`, `class`, `pool` and `rule` share: each edits one configfs object.
#pragma once

#include <optional>

#include "cmd/command.h"
#include "model/setup/schema.h"
#include "sys/fd.h"
#include "sys/pools.h"

namespace nvmeqos {

// One locked read, change and write of the objects of a kind and what they list. An edit of
// classes or pools also brings the pools in line with the block topology.
class Edit {
public:
    // `place` is closed when its turn has come, before it reads anything.
    Edit(const Args& args, Kind kind, Fd waiter_lock = Fd());

    const Setup& live() const { return live_; }
    Setup user_setup() const;  // what the caller changes, and gives to commit()
    PoolSync& pools() { return pools_.value(); }
    int commit(const Setup& user_setup);

private:
    const Args& args_;
    Fd lock_;
    Setup live_;
    std::optional<PoolSync> pools_;
};

// The attributes given as options: --max-iops for max_iops, --admin-dscp for admin_tos.
Values given_values(const Args& args, Kind kind);
// --host and --remove-host for Kind::ClassHost, and so on.
std::vector<Option> membership_options(Kind kind, const std::string& value,
                                       const std::string& help);

// Makes the object if need be, sets the values, and follows the options of membership_options().
int set_object(const Args& args, const Id& id, const Values& values);
int remove_object(const Args& args, const Id& id);

}  // namespace nvmeqos
