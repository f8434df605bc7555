// SPDX-License-Identifier: GPL-2.0
// The set-up file: nvmetcli's JSON, with "qos" in a port and top-level "classes", "pools" and
// "rules".
#pragma once

#include "model/setup/schema.h"

namespace nvmeqos {

inline constexpr const char* kBootFile = "/etc/nvmeqos/config.json";  // of nvmeqos.service
inline constexpr size_t kLargestSetupFile = 16 << 20;

// Validates the file without comparing it with the live set-up. Errors name `file` and the place in
// it.
Setup load_setup(const std::string& file, const std::string& text, bool force, Warnings& warnings);

// Returns the file's text. With `qos_only` it has no lists of hosts and subsystems, not even empty
// ones.
std::string save_setup(const Setup& setup, bool qos_only = false);
bool holds_secrets(const Setup& setup);

}  // namespace nvmeqos
