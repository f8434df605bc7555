// SPDX-License-Identifier: GPL-2.0
// Whether the machine has what a set-up needs, asked before anything is written.
#pragma once

#include "model/changes.h"
#include "sys/fs.h"

namespace nvmeqos {

// The modules behind the objects in a set-up.
void require_modules(const Fs& fs, const Setup& wanted);

// The devices of namespaces that the changes enable, and the addresses of ports they start.
// These may yet appear, so the first that is missing is returned, not thrown.
std::optional<Error> find_missing(const Fs& fs, const Setup& goal, const Changes& changes);

}  // namespace nvmeqos
