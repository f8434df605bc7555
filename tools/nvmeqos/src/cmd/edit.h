// SPDX-License-Identifier: GPL-2.0
// What `port`, `class` and `rule` share: each edits one configfs object.
#pragma once

#include "cmd/command.h"
#include "model/schema.h"

namespace nvmeqos {

// The attributes given as options: --max-iops for max_iops, --admin-dscp for admin_tos.
Values given_values(const Args& args, Kind kind);

// Makes the object if need be and sets the values. The hosts are a class's.
int set_object(const Args& args, const Id& id, const Values& values, const Strings& add_hosts = {},
               const Strings& remove_hosts = {});
int remove_object(const Args& args, const Id& id);

}  // namespace nvmeqos
