// SPDX-License-Identifier: GPL-2.0
// Classes and pools as text.
#pragma once

#include "model/state/snapshot.h"
#include "output/table.h"

namespace nvmeqos {

Table class_table(const std::vector<Class>& classes);
Table pool_table(const std::vector<Pool>& pools);

// Returns, for example, "each volume gets weight 80; at least 500 IOPS; at most 2000 IOPS".
std::string describe_limits(const Class& entry);
// Shows all of one class, with each member on its own line.
std::string render(const Class& entry);

}  // namespace nvmeqos
