// SPDX-License-Identifier: GPL-2.0
// Shows what was changed in configfs, or would be.
#pragma once

#include "model/changes.h"

namespace nvmeqos {

void print_changes(const Changes& changes, bool json, bool dry_run);

}  // namespace nvmeqos
