// SPDX-License-Identifier: GPL-2.0
// Time for deadlines and rates, which setting the date does not disturb.
#pragma once

namespace nvmeqos {

double steady_seconds();  // since some fixed moment
void sleep_seconds(double seconds);

}  // namespace nvmeqos
