// SPDX-License-Identifier: GPL-2.0
// A snapshot as tables or as JSON.
#pragma once

#include "model/base/json_fwd.h"
#include "model/state/snapshot.h"

namespace nvmeqos {

std::string render(const Snapshot& snapshot);
Json to_json(const Snapshot& snapshot);
Json to_json(const Class& entry);
Json to_json(const Pool& pool);

}  // namespace nvmeqos
