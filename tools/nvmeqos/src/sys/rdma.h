// SPDX-License-Identifier: GPL-2.0
// Reads RDMA devices, from sysfs and through libibverbs.
#pragma once

#include "model/base/error.h"
#include "model/rdma/rdma.h"
#include "sys/fs.h"

namespace nvmeqos {

inline constexpr const char* kRdmaDevices = "/sys/class/infiniband";

// Returns the value for RdmaDevice::driver, or "" if there is no such device.
std::string read_rdma_driver(const Fs& fs, const std::string& name);
// Reads what sysfs has, which is all but limits, MTUs, GIDs, tunnel offloads and default marks.
std::vector<RdmaDevice> read_rdma_devices(const Fs& fs);
// Throws if no device has that name.
RdmaDevice find_rdma_device(const std::vector<RdmaDevice>& devices, const std::string& name);
// Fills in each RoCE port's default_tos. Needs root, and throws without.
void read_default_tos(const Fs& fs, RdmaDevice& device);
// Returns the number of RDMA packets that the port has sent, or nullopt if its driver does not
// count them.
std::optional<uint64_t> count_sent_packets(const Fs& fs, const RdmaDevice& device,
                                           const RdmaPort& port);

// Fills in limits, MTUs, GIDs and tunnel offloads from the running kernel, or else `error`.
// With `trial`, creates and destroys one QP on a device that claims tunnel offloads.
void query_verbs(RdmaDevice& device, bool trial);

}  // namespace nvmeqos
