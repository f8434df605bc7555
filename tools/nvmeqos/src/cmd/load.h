// SPDX-License-Identifier: GPL-2.0
// Reads a set-up file for `apply`, `diff` and `nic`.
#pragma once

#include "model/setup/changes.h"
#include "model/setup/setup_file.h"
#include "output/print.h"
#include "sys/fd.h"

namespace nvmeqos {

// Runs `job`, whose memory use grows with the file, and names the file if memory runs out.
template <typename Job>
auto within_memory(const std::string& file, const Job& job) {
    try {
        return job();
    } catch (const std::bad_alloc&) {
        throw failure(file, "is too large for the memory that this process may use");
    }
}

// Validates the file without comparing it with the live set-up, and prints its warnings.
inline Setup read_setup_file(const std::string& file, bool force) {
    Warnings warnings;
    Setup setup = within_memory(file, [&] {
        return load_setup(file, read_user_file(file, kLargestSetupFile), force, warnings);
    });
    warn(warnings);
    check_classes(setup);
    return setup;
}

}  // namespace nvmeqos
