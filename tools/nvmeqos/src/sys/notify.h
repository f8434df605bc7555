// SPDX-License-Identifier: GPL-2.0
// The one message that a unit of Type=notify owes systemd.
#pragma once

namespace nvmeqos {

// Does nothing outside such a unit.
void notify_ready();

}  // namespace nvmeqos
