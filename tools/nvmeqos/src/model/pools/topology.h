// SPDX-License-Identifier: GPL-2.0
// Describes how block devices are stacked, as plain data. sys/topology.h reads it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/base/text.h"

namespace nvmeqos {

struct BlockDevice {
    // A pool can list the first three types, which are those that the target reports as a volume's
    // disk.
    enum Type {
        Disk,
        FileSystem,  // one with no block device of its own, named "fs-<major>:<minor>"
        Controller,  // of a local NVMe drive, which a passthru subsystem exports
        Partition,
        ZfsPool,  // named "zpool/<name>", which is never a disk's name
    };

    Type type = Disk;
    std::string number;  // "8:0"
    Strings lower;       // the devices that it is made of; a partition's disk
    // For a loop device over a regular file, these are the file and the device that holds it.
    std::string file, file_device;
};

struct Mount {
    std::string number, point, type, source;
};

// A path resolves to a device, or to a file and the device that holds it.
struct Location {
    std::string device;  // empty if there is no such thing
    std::string file;    // without symbolic links
};

struct Topology {
    std::map<std::string, BlockDevice> devices;  // by kernel name
    std::vector<Mount> mounts;

    bool is(const std::string& name, BlockDevice::Type type) const;
    bool is_listable(const std::string& name) const;
    // Returns a partition's disk, or else the name itself.
    std::string disk_of(const std::string& name) const;
    // Returns the devices directly under this one, with each partition replaced by its disk.
    Strings disks_under(const std::string& name) const;
    std::string numbered(const std::string& number) const;  // "" if there is none

    // Takes an absolute path without symbolic links. Returns nullptr if nothing is mounted.
    const Mount* mount_of(const std::string& file) const;
    // Returns the mounted block device, or else the name of a BlockDevice::FileSystem.
    std::string device_of(const Mount& mount) const;

    // Returns the sets of devices that are connected by stacking, each in natural order. A
    // partition counts as its disk. The devices in `without` connect nothing.
    std::vector<Strings> groups(const std::set<std::string>& without = {}) const;
};

// Parses /proc/self/mountinfo.
std::vector<Mount> parse_mounts(const std::string& text);

}  // namespace nvmeqos
