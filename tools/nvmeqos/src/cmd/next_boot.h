// SPDX-License-Identifier: GPL-2.0
// doctor's comparison of the live set-up with the file that the boot unit applies.
#pragma once

#include "model/doctor/doctor_tiers.h"
#include "sys/fs.h"

namespace nvmeqos {

inline constexpr const char* kNextBootCheck = "next-boot";

Findings check_next_boot(const Fs& fs);

}  // namespace nvmeqos
