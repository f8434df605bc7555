// SPDX-License-Identifier: GPL-2.0
// Shows what was changed in configfs, or would be.
#pragma once

#include "model/setup/partial.h"
#include "model/setup/unnamed.h"

namespace nvmeqos {

void print_changes(const Changes& changes, bool json, bool dry_run);

// The result of `apply` or `diff`.
struct Outcome {
    Changes changes;
    std::vector<Unnamed> unnamed;
    Strings cut_off;
    std::vector<LeftOut> left_out;
};

// The text form omits cut_off and left_out, which the caller prints as warnings and errors when
// they occur.
void print_outcome(const Outcome& outcome, bool json, bool dry_run);

}  // namespace nvmeqos
