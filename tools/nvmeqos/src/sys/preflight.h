// SPDX-License-Identifier: GPL-2.0
// Whether the machine has what a set-up needs, asked before anything is written.
#pragma once

#include "model/changes.h"
#include "sys/fs.h"

namespace nvmeqos {

inline constexpr const char* kWaitHint = "if it is still to come, as at boot, add --wait SECONDS";

// The modules behind the objects in a set-up.
void require_modules(const Fs& fs, const Setup& wanted);

// Whether nvmeqos-target is later than its first release, which has no pools and fewer attributes.
bool has_recent_target(const Fs& fs);
// Throws if it is not, saying that `what` needs it.
void require_recent_target(const Fs& fs, const std::string& what);
void require_support(const Fs& fs, const Changes& changes);

// The devices of namespaces that the changes enable, and the addresses of ports they start.
// These may yet appear, so the first that is missing is returned, not thrown.
std::optional<Error> find_missing(const Fs& fs, const Setup& goal, const Changes& changes);

}  // namespace nvmeqos
