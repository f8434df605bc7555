// SPDX-License-Identifier: GPL-2.0
// Reads all that `why` and `doctor` need to know about classes and pools.
#pragma once

#include "model/state/target.h"
#include "sys/fs.h"

namespace nvmeqos {

std::vector<Queue> read_target_queues();
// Returns an empty Target unless nvmeqos-target is loaded.
Target read_target(const Fs& fs);

}  // namespace nvmeqos
