// SPDX-License-Identifier: GPL-2.0
// Finds the reasons why a class would not get its weight, minimum or latency target.
#pragma once

#include "model/doctor/doctor.h"
#include "model/state/target.h"

namespace nvmeqos {

using Findings = std::vector<Finding>;

Strings tier_check_names();

// Runs the checks that need only a set-up and the target's queues, so that `apply` can run them
// too.
Findings check_setup(const Setup& setup, const std::vector<Queue>& queues);
// This part of check_setup() checks one class's own limits.
Findings check_limits(const Setup& setup, const Id& id);
// Runs check_setup(), and the checks that need the disks and the counters.
Findings check_tiers(const Target& target);
// Finds the reasons why ionice would not work on this machine as a host.
Findings check_ionice(const std::vector<Controller>& controllers, bool hints_off);

std::string as_warning(const Finding& finding);

}  // namespace nvmeqos
