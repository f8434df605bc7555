// SPDX-License-Identifier: GPL-2.0
// Declares the JSON type. Headers include this and not json.h, which is slow to compile.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace nvmeqos {

// Objects keep their keys in the order in which they were added.
using Json = nlohmann::ordered_json;

}  // namespace nvmeqos
