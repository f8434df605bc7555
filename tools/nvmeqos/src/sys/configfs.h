// SPDX-License-Identifier: GPL-2.0
// Reads and changes a set-up in configfs.
#pragma once

#include <functional>

#include "model/changes.h"
#include "sys/fd.h"
#include "sys/fs.h"

namespace nvmeqos {

// Every object of these kinds. An owner's kind must come before the kinds inside it.
Setup read_setup(const Fs& fs, const std::vector<Kind>& kinds = all_kinds());

// Waits until no other nvmeqos is changing configfs, and keeps them out while the result lives.
Fd lock_configfs(const Fs& fs);

// Makes all the changes. If one fails, takes back those before it and throws.
// `skip` is asked about each change when its turn has come.
void make_changes(const Fs& fs, const Changes& changes,
                  const std::function<bool(const Change&)>& skip = {});

}  // namespace nvmeqos
