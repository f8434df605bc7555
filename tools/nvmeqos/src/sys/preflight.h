// SPDX-License-Identifier: GPL-2.0
// Whether the machine has what a set-up needs, asked before anything is written.
#pragma once

#include "model/setup/partial.h"
#include "sys/fs.h"

namespace nvmeqos {

// The modules behind the objects in a set-up.
void require_modules(const Fs& fs, const Setup& wanted);

// Whether nvmeqos-target is later than its first release, which has no pools and fewer attributes.
bool target_is_0_2_or_later(const Fs& fs);
// Throws if it is not, saying that `what` needs it.
void require_target_0_2(const Fs& fs, const std::string& what);
void require_support(const Fs& fs, const Changes& changes);

// What keeps a port from listening, a volume from being enabled, or a pool from listing a path.
std::optional<Error> why_missing(const Fs& fs, const Setup& goal, const Id& id);
// The same for the volumes that the changes enable, the ports that they start, and `disks`.
std::vector<LeftOut> find_missing(const Fs& fs, const Setup& goal, const Changes& changes,
                                  const std::vector<Id>& disks);

}  // namespace nvmeqos
