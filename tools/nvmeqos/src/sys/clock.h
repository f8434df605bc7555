// SPDX-License-Identifier: GPL-2.0
// A monotonic clock for deadlines and rates.
#pragma once

namespace nvmeqos {

double steady_seconds();  // since some fixed moment
void sleep_seconds(double seconds);

}  // namespace nvmeqos
