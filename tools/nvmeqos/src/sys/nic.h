// SPDX-License-Identifier: GPL-2.0
// Changes a NIC's settings as a whole, and remembers what they were.
#pragma once

#include "model/nic/dcb_plan.h"
#include "sys/fd.h"
#include "sys/fs.h"

namespace nvmeqos {

// Returns its DCB settings, and those of the HTB that nvmeqos made.
NicSettings read_nic(const Netdev& netdev);
// Refuses changes to HTB where someone else's qdisc would be lost.
void check_nic_changes(const Netdev& netdev, const std::vector<NicChange>& changes);

// Takes a lock that keeps other nvmeqos processes from changing a NIC until the result is closed.
Fd lock_nics(const Fs& fs);
// Makes the changes and reads them back. If one fails, it rolls back the others and throws.
void change_nic(const Fs& fs, const Netdev& netdev, const std::vector<NicChange>& changes);

// Returns what change_nic() has done to DCB since the last forget_nic().
NicRecord read_nic_record(const Fs& fs, const Netdev& netdev);
void forget_nic(const Fs& fs, const Netdev& netdev);

// Returns whether lldpad is running. It overwrites the DCB settings of the interfaces that it
// manages.
bool lldpad_runs(const Fs& fs);

}  // namespace nvmeqos
