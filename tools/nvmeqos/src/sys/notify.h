// SPDX-License-Identifier: GPL-2.0
// Sends READY=1 to systemd, for a unit of Type=notify.
#pragma once

namespace nvmeqos {

// Does nothing outside such a unit.
void notify_ready();

}  // namespace nvmeqos
