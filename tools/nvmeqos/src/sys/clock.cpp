// SPDX-License-Identifier: GPL-2.0
#include "sys/clock.h"

#include <chrono>
#include <thread>

namespace nvmeqos {

using Seconds = std::chrono::duration<double>;

double steady_seconds() {
    return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void sleep_seconds(double seconds) {
    std::this_thread::sleep_for(Seconds(seconds));
}

}  // namespace nvmeqos
