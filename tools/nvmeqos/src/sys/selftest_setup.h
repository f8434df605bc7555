// SPDX-License-Identifier: GPL-2.0
// Makes and removes the self-test's objects in the kernel. It changes no other.
#pragma once

#include "model/verify/selftest.h"
#include "sys/fd.h"
#include "sys/fs.h"

namespace nvmeqos {

inline constexpr const char* kScratchDisk = "/dev/nvmeqos-selftest";

// Takes a lock that keeps out other self-tests of this side, "host" or "target", until the result
// is closed.
Fd lock_selftest(const Fs& fs, const std::string& side);

// The make_ functions do not clean up if they throw. The remove_ functions do that, and also remove
// what a killed self-test left behind.
void make_scratch_disk(const Fs& fs);
// Returns the port's id.
int make_scratch_port(const Fs& fs, const Address& address, const std::string& service, Mark mark);
void remove_scratch_target(const Fs& fs);

// Returns the path of the tenant's disk.
std::string make_scratch_controller(const Fs& fs, const Tenant& tenant, const Address& address,
                                    const std::string& service, Mark mark);
void remove_scratch_controllers(const Fs& fs);

}  // namespace nvmeqos
