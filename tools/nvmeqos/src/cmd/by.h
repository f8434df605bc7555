// SPDX-License-Identifier: GPL-2.0
// Helpers for stats and top: the option --by, and the size of the terminal.
#pragma once

#include <sys/ioctl.h>
#include <unistd.h>

#include "cmd/command.h"
#include "output/usage.h"
#include "sys/flows.h"

namespace nvmeqos {

inline Option by_option(bool repeats) {
    return {.names = "--by",
            .value = "WHAT",
            .help = "One row for each class, host, volume, flow or pool",
            .repeats = repeats};
}

// Returns the JSON key for the list of rows.
inline std::string plural(GroupBy by) {
    return by == GroupBy::Class ? "classes" : name_of(by) + std::string("s");
}

inline std::vector<Flow> require_flows(GroupBy by) {
    std::optional<std::vector<Flow>> flows = read_flows();
    if (!flows)
        throw failure(std::string("--by ") + name_of(by), "the loaded target counts only classes",
                      "use --by class, or load the nvmeqos-target of this version");
    return std::move(*flows);
}

inline std::vector<PoolState> pools_for(GroupBy by) {
    return (by == GroupBy::Pool ? read_pool_states() : std::nullopt)
        .value_or(std::vector<PoolState>());
}

// Returns nullopt if standard output is not a terminal.
inline std::optional<TableLimits> terminal_size() {
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return std::nullopt;
    return TableLimits{size.ws_row, size.ws_col};
}

}  // namespace nvmeqos
