// SPDX-License-Identifier: GPL-2.0
// Blocks the signals that would terminate the program, so that it can clean up first.
#pragma once

#include <array>
#include <csignal>

#include "model/base/error.h"

namespace nvmeqos {

inline constexpr std::array kEndingSignals = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};

// A signal that is ignored, as under nohup, is not blocked and stays ignored.
inline void block_signals() {
    sigset_t signals{};
    sigemptyset(&signals);
    for (const int number : kEndingSignals) {
        struct sigaction action {};
        if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, number);
    }
    sigprocmask(SIG_BLOCK, &signals, nullptr);
}

inline void throw_if_interrupted() {
    sigset_t pending{};
    sigpending(&pending);
    for (const int number : kEndingSignals) {
        if (sigismember(&pending, number) == 1)
            throw Error(kExitFailed, "interrupted", "", EINTR);
    }
}

}  // namespace nvmeqos
