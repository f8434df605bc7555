// SPDX-License-Identifier: GPL-2.0
// Works out how a set-up divides a NIC's bandwidth among DSCPs.
#pragma once

#include "model/nic/nic.h"
#include "model/setup/schema.h"

namespace nvmeqos {

// The first share is for all other traffic. The rest are sorted by DSCP: one for each class that
// has a DSCP, and one for each port's mark that no class has.
std::vector<DscpShare> dscp_shares_of(const Setup& setup);

}  // namespace nvmeqos
