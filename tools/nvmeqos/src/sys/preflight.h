// SPDX-License-Identifier: GPL-2.0
// Checks that the machine has what a set-up needs, before anything is written.
#pragma once

#include "model/setup/partial.h"
#include "sys/fs.h"

namespace nvmeqos {

// Throws unless the modules that provide the set-up's objects are loaded.
void require_modules(const Fs& fs, const Setup& wanted);

// Earlier versions of nvmeqos-target have no pools and fewer attributes.
bool target_is_0_2_or_later(const Fs& fs);
// Throws if nvmeqos-target is older, saying that `what` needs the newer one.
void require_target_0_2(const Fs& fs, const std::string& what);
void require_support(const Fs& fs, const Changes& changes);

// Returns why a port cannot listen, a volume cannot be enabled, or a pool cannot list a path.
std::optional<Error> why_missing(const Fs& fs, const Setup& goal, const Id& id);
// Runs that check for the volumes that the changes enable, the ports that they start, and `disks`.
std::vector<LeftOut> find_missing(const Fs& fs, const Setup& goal, const Changes& changes,
                                  const std::vector<Id>& disks);

}  // namespace nvmeqos
