// SPDX-License-Identifier: GPL-2.0
// Values that the kernel took and then changed, such as a queue size above the transport's limit.
// Without a record of them each apply would write them again, and restart a port to do so.
#pragma once

#include "model/setup/changes.h"
#include "sys/fs.h"

namespace nvmeqos {

// Where the kernel still has what it made of a wanted value, that becomes the wanted one.
void accept_overrides(const Fs& fs, const Setup& live, Setup& wanted);

// After the changes, of which only `made` succeeded. Returns a line for each new override.
Warnings record_overrides(const Fs& fs, const Setup& wanted, const Changes& planned,
                          const Changes& made);

}  // namespace nvmeqos
