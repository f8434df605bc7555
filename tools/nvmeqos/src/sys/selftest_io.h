// SPDX-License-Identifier: GPL-2.0
// Direct I/O on the self-test's disk: messages between the sides, checked data, and load.
#pragma once

#include "model/verify/selftest.h"
#include "sys/fd.h"

namespace nvmeqos {

Fd open_scratch(const std::string& path);

enum class Mailbox { FromTarget, FromHost };

void write_message(const Fd& disk, Mailbox box, const Json& message);
// Returns null until there is a complete message.
Json read_message(const Fd& disk, Mailbox box);

// Writes fresh data of 512 B to 1 MiB through one disk, and reads it back through the other, at
// least once and until the time is up.
Check check_data(const Fd& writer, const Fd& reader, double seconds);

// Keeps `depth` reads of 4 KiB in flight on each disk, and counts each one's after `warm_up`.
std::vector<Reads> run_reads(const std::vector<const Fd*>& disks, size_t depth, double warm_up,
                             double seconds);

}  // namespace nvmeqos
