// SPDX-License-Identifier: GPL-2.0
// The classes' counters and rates, for people and for programs.
#pragma once

#include "model/json.h"
#include "model/rates.h"

namespace nvmeqos {

std::string stats_table(const std::vector<Class>& classes);
Json stats_json(const std::vector<Class>& classes);
std::string stats_prometheus(const std::vector<Class>& classes);

// At most 80 columns wide.
std::string rates_table(const std::vector<ClassRate>& rates);
Json rates_json(const std::vector<ClassRate>& rates);

}  // namespace nvmeqos
