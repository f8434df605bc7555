// SPDX-License-Identifier: GPL-2.0
// Finds what keeps a class from getting what it was promised.
#pragma once

#include "model/doctor/doctor.h"
#include "model/state/target.h"

namespace nvmeqos {

using Findings = std::vector<Finding>;

Strings tier_check_names();

// What can be told from a set-up and the target's queues, so that `apply` can warn of it.
Findings check_setup(const Setup& setup, const std::vector<Queue>& queues);
// The part of that which is about one class's own limits.
Findings check_limits(const Setup& setup, const Id& id);
// check_setup(), and what needs the disks and the counters.
Findings check_tiers(const Target& target);
// What keeps ionice from working on this machine's host.
Findings check_ionice(const std::vector<Controller>& controllers, bool hints_off);

std::string as_warning(const Finding& finding);

}  // namespace nvmeqos
