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

// Takes a lock that keeps other nvmeqos processes from changing configfs until the result is
// closed.
Fd lock_configfs(const Fs& fs);

// This is called just before each change, and returns true to skip it.
using Skip = std::function<bool(const Change&)>;

// Returns the changes that were made. If one fails, it rolls back those before it and throws.
Changes make_changes(const Fs& fs, const Changes& changes, const Skip& skip = {});
// Makes every change that `partial` allows, and records each failure there. Returns the changes
// that were made.
Changes make_changes_partial(const Fs& fs, const Changes& changes, const Setup& live,
                             const Setup& goal, Partial& partial, const Skip& skip);

}  // namespace nvmeqos
