// SPDX-License-Identifier: GPL-2.0
// How a set-up's traffic divides on a link.
#pragma once

#include "model/nic/nic.h"
#include "model/setup/schema.h"

namespace nvmeqos {

// First a lane for all the rest. Then, by DSCP, one for each class that has a DSCP, and one for
// each port's mark that no class has.
std::vector<DscpShare> dscp_shares_of(const Setup& setup);

}  // namespace nvmeqos
