// SPDX-License-Identifier: GPL-2.0
// The classes' counters and shares, for people and for programs.
#pragma once

#include "output/usage.h"

namespace nvmeqos {

std::string stats_table(const std::vector<Class>& classes);
Json stats_json(const std::vector<Class>& classes);

// Lists the busiest class first, in at most 80 columns and `lines` lines. 0 lines means no limit.
std::string rates_table(std::vector<ClassRate> rates, double seconds, size_t lines);
Json rates_json(const std::vector<ClassRate>& rates, double seconds);

}  // namespace nvmeqos
