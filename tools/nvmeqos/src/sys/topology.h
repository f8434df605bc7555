// SPDX-License-Identifier: GPL-2.0
// Reads the block topology from sysfs, the mount table and udev's links. It opens no device.
#pragma once

#include "model/pools/topology.h"
#include "model/setup/schema.h"
#include "sys/fs.h"

namespace nvmeqos {

Topology read_topology(const Fs& fs);

// `path` may also be a kernel name, such as "sda".
Location locate(const Fs& fs, const Topology& topology, const std::string& path);
// Locates each namespace and passthru subsystem whose device exists, enabled or not.
std::map<Id, Location> locate_volumes(const Fs& fs, const Topology& topology, const Setup& setup);

// Maps a disk's kernel name to a path that is the same after a reboot, if it has one.
std::map<std::string, std::string> read_stable_paths(const Fs& fs, const Topology& topology);

}  // namespace nvmeqos
