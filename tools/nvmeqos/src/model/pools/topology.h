// SPDX-License-Identifier: GPL-2.0
// Which block devices lie on which, as plain data. sys/topology.h reads it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/base/text.h"

namespace nvmeqos {

struct BlockDevice {
    // A pool can list the first three: they are what the target calls a volume's disk.
    enum Type {
        Disk,
        FileSystem,  // one with no block device of its own, named "fs-<major>:<minor>"
        Controller,  // of a local NVMe drive, which a passthru subsystem exports
        Partition,
        ZfsPool,  // named "zpool/<name>", which no disk can be
    };

    Type type = Disk;
    std::string number;  // "8:0"
    Strings lower;       // the devices that it is made of; a partition's disk
    // Of a loop device over a regular file: that file, and the device that has it.
    std::string file, file_device;
};

struct Mount {
    std::string number, point, type, source;
};

// What a path leads to: a device, or a file and the device that has it.
struct Location {
    std::string device;  // empty if there is no such thing
    std::string file;    // without symbolic links
};

struct Topology {
    std::map<std::string, BlockDevice> devices;  // by kernel name
    std::vector<Mount> mounts;

    bool is(const std::string& name, BlockDevice::Type type) const;
    bool is_listable(const std::string& name) const;
    // A partition's disk, or else the name itself.
    std::string disk_of(const std::string& name) const;
    // What its commands go to next, with disks in place of partitions.
    Strings disks_under(const std::string& name) const;
    std::string numbered(const std::string& number) const;  // "" if there is none

    // For an absolute path without symbolic links; nullptr if nothing is mounted.
    const Mount* mount_of(const std::string& file) const;
    // The block device that is mounted there, or else the name of a BlockDevice::FileSystem.
    std::string device_of(const Mount& mount) const;

    // The sets of devices that are joined by lying on one another, each in natural order.
    // Partitions count as their disks, and nothing is joined through the devices in `without`.
    std::vector<Strings> groups(const std::set<std::string>& without = {}) const;
};

// From /proc/self/mountinfo.
std::vector<Mount> parse_mounts(const std::string& text);

}  // namespace nvmeqos
