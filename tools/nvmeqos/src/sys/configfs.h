// SPDX-License-Identifier: GPL-2.0
// Reads and changes a set-up in configfs.
#pragma once

#include <functional>

#include "model/setup/partial.h"
#include "sys/fd.h"
#include "sys/fs.h"

namespace nvmeqos {

// Returns the object's absolute path, for Fs.
std::string directory_of(const Id& id);

// Reads every object of these kinds, with each value exactly as the kernel shows it. An owner's
// kind must come before the kinds inside it.
Setup read_raw_setup(const Fs& fs, const std::vector<Kind>& kinds);
// Does the same, but normalises addresses and unset paths for comparison with a set-up file.
Setup read_setup(const Fs& fs, const std::vector<Kind>& kinds = all_kinds());

Values read_values(const Fs& fs, const Id& id);

// Waits until no other nvmeqos is changing configfs, and keeps them out while the result lives.
Fd lock_configfs(const Fs& fs);

// Is asked about each change when its turn has come.
using Skip = std::function<bool(const Change&)>;

// Both return the changes that were made. If one fails, this takes back those before it and throws.
Changes make_changes(const Fs& fs, const Changes& changes, const Skip& skip = {});
// This goes on with all that `partial` allows, and tells it of each failure.
Changes make_changes_partial(const Fs& fs, const Changes& changes, const Setup& live,
                             const Setup& goal, Partial& partial, const Skip& skip);

}  // namespace nvmeqos
