// SPDX-License-Identifier: GPL-2.0
// Records values that the kernel accepted and then changed, such as a queue size above the
// transport's limit. Without the record, each apply would write them again, and restart a port to
// do so.
#pragma once

#include "model/setup/changes.h"
#include "sys/fs.h"

namespace nvmeqos {

// If the live value is the kernel's recorded adjustment of a wanted value, it becomes the wanted
// value.
void accept_overrides(const Fs& fs, const Setup& live, Setup& wanted);

// Call this after applying `planned`, of which `made` succeeded. Returns a line for each new
// override.
Warnings record_overrides(const Fs& fs, const Setup& wanted, const Changes& planned,
                          const Changes& made);

}  // namespace nvmeqos
