// SPDX-License-Identifier: GPL-2.0
#include "sys/topology.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

namespace nvmeqos {
namespace {

std::string last_name(const std::string& path) {
    return path.substr(path.rfind('/') + 1);
}

void read_disks(const Fs& fs, Topology& topology) {
    for (const std::string& name : fs.list("/sys/block")) {
        const std::string directory = "/sys/block/" + name + "/";
        if (fs.read_or(directory + "hidden") == "1")
            continue;
        topology.devices[name] = {.number = fs.read_or(directory + "dev"),
                                  .lower = fs.list(directory + "slaves"),
                                  .file = fs.read_or(directory + "loop/backing_file")};
        for (const std::string& part : fs.list(directory)) {
            if (part.starts_with(name) && fs.exists(directory + part + "/partition"))
                topology.devices[part] = {
                    BlockDevice::Partition, fs.read_or(directory + part + "/dev"), {name}};
        }
    }
}

// The namespaces of one drive share its media. Those of a remote subsystem may or may not.
void read_controllers(const Fs& fs, Topology& topology) {
    for (const std::string& name : fs.list("/sys/class/nvme")) {
        const std::string directory = "/sys/class/nvme/" + name;
        if (fs.read_or(directory + "/transport") != "pcie")
            continue;
        BlockDevice controller{BlockDevice::Controller};
        for (std::string disk : fs.list(directory)) {
            // With native multipath, nvme0c1n2 is a hidden path to nvme0n2.
            if (const size_t path = disk.find('c'); path != std::string::npos)
                disk.erase(path, disk.find('n', path) - path);
            if (topology.is(disk, BlockDevice::Disk))
                controller.lower.push_back(disk);
        }
        topology.devices[name] = controller;
    }
}

// Collects the symbolic links in and below a directory, by the kernel name of the device that they
// point to. The first link to a device is kept.
void read_symlinks(const Fs& fs, const std::string& path,
                   std::map<std::string, std::string>& symlinks) {
    struct stat status {};
    if (lstat(fs.path(path).c_str(), &status) != 0)
        return;
    if (S_ISLNK(status.st_mode))
        symlinks.emplace(last_name(fs.real_path(path)), path);
    for (const std::string& name : S_ISDIR(status.st_mode) ? fs.list(path) : Strings())
        read_symlinks(fs, path + "/" + name, symlinks);
}

std::string add_zfs_pool(Topology& topology, const std::string& dataset) {
    std::string name = "zpool/" + dataset.substr(0, dataset.find_first_of("/@"));
    topology.devices[name].type = BlockDevice::ZfsPool;
    return name;
}

// ZFS shows nothing in sysfs. udev links each zvol under its pool, and has read each disk's label.
void read_zfs(const Fs& fs, Topology& topology) {
    if (!fs.exists("/sys/module/zfs") && !fs.exists("/dev/zvol"))
        return;
    std::map<std::string, std::string> zvols;
    read_symlinks(fs, "/dev/zvol", zvols);
    for (const auto& [name, path] : zvols) {
        if (topology.is(name, BlockDevice::Disk))
            topology.devices[name].lower = {
                add_zfs_pool(topology, path.substr(sizeof("/dev/zvol")))};
    }
    std::map<std::string, Strings> members;
    for (const auto& [name, device] : topology.devices) {
        const Strings lines = split(fs.read_or("/run/udev/data/b" + device.number), "\n");
        for (const std::string& line :
             contains(lines, "E:ID_FS_TYPE=zfs_member") ? lines : Strings()) {
            if (line.starts_with("E:ID_FS_LABEL="))
                members[line.substr(line.find('=') + 1)].push_back(name);
        }
    }
    for (const auto& [pool, names] : members)
        topology.devices[add_zfs_pool(topology, pool)].lower = names;
}

Strings btrfs_devices(const Fs& fs, const std::string& one) {
    for (const std::string& uuid : fs.list("/sys/fs/btrfs")) {
        if (Strings all = fs.list("/sys/fs/btrfs/" + uuid + "/devices"); contains(all, one))
            return all;
    }
    return {one};
}

void read_file_systems(const Fs& fs, Topology& topology) {
    for (const Mount& mount : topology.mounts) {
        if (mount.type != "zfs" && mount.type != "btrfs")
            continue;
        const Strings lower = mount.type == "zfs"
                                  ? Strings{add_zfs_pool(topology, mount.source)}
                                  : btrfs_devices(fs, locate(fs, topology, mount.source).device);
        topology.devices.emplace(topology.device_of(mount),
                                 BlockDevice{.type = BlockDevice::FileSystem, .lower = lower});
    }
}

// Finds the device under a loop device from the mount table alone. The kernel gives the path
// without symbolic links, so a hung file system is never accessed.
void place_loop(const Fs& fs, Topology& topology, BlockDevice& loop) {
    if (loop.file.starts_with("/dev/")) {
        if (const Location under = locate(fs, topology, loop.file);
            under.file.empty() && !under.device.empty()) {
            loop.lower = {under.device};
            loop.file.clear();
            return;
        }
    }
    // A file in memory is on no disk, so it competes with nothing.
    const Mount* mount = topology.mount_of(loop.file);
    if (mount == nullptr || contains(Strings{"tmpfs", "devtmpfs", "ramfs", "rootfs"}, mount->type))
        return;
    loop.file_device = topology.device_of(*mount);
    topology.devices.emplace(loop.file_device, BlockDevice{BlockDevice::FileSystem});
}

}  // namespace

Topology read_topology(const Fs& fs) {
    Topology topology{.mounts = parse_mounts(fs.read_or("/proc/self/mountinfo"))};
    read_disks(fs, topology);
    read_controllers(fs, topology);
    read_zfs(fs, topology);
    read_file_systems(fs, topology);
    for (auto& [name, device] : topology.devices) {
        if (!device.file.empty())
            place_loop(fs, topology, device);
    }
    return topology;
}

Location locate(const Fs& fs, const Topology& topology, const std::string& path) {
    if (!contains(path, "/"))
        return {topology.devices.contains(path) ? path : ""};
    const std::string real = fs.real_path(path);
    struct stat status {};
    if (real.empty() || stat(fs.path(real).c_str(), &status) != 0)
        return {};
    const std::string name = last_name(real);
    const bool named = real == "/dev/" + name && topology.devices.contains(name);
    if (S_ISBLK(status.st_mode)) {
        const std::string number =
            fmt::format("{}:{}", major(status.st_rdev), minor(status.st_rdev));
        return {named && topology.devices.at(name).number == number ? name
                                                                    : topology.numbered(number)};
    }
    if (named)
        return {name};
    const Mount* mount = topology.mount_of(real);
    if (mount == nullptr || mount->type == "devtmpfs" ||
        (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return {};
    return {topology.device_of(*mount), real};
}

std::map<Id, Location> locate_volumes(const Fs& fs, const Topology& topology, const Setup& setup) {
    std::map<Id, Location> volumes;
    for (const Kind kind : {Kind::Namespace, Kind::Passthru}) {
        for (const Id& id : all_of_kind(setup, kind)) {
            const Location where = locate(fs, topology, value_of(setup, id, "device_path"));
            if (!where.device.empty())
                volumes[id] = where;
        }
    }
    return volumes;
}

std::map<std::string, std::string> read_stable_paths(const Fs& fs, const Topology& topology) {
    std::map<std::string, std::string> paths;
    for (const auto& entry : topology.devices) {
        const std::string mapped = fs.read_or("/sys/block/" + entry.first + "/dm/name");
        if (!mapped.empty() && fs.exists("/dev/mapper/" + mapped))
            paths[entry.first] = "/dev/mapper/" + mapped;
    }
    for (const Mount& mount : topology.mounts) {
        if (mount.number.starts_with("0:") && topology.mount_of(mount.point) == &mount)
            paths.emplace(topology.device_of(mount), mount.point);
    }
    read_symlinks(fs, "/dev/zvol", paths);
    // Prefer an identifier in the hardware or in an array's superblock, because it is the most
    // stable.
    const Strings ids = fs.list("/dev/disk/by-id");
    for (const char* prefix : {"wwn-", "nvme-eui.", "md-uuid-", ""}) {
        for (const std::string& id : ids) {
            if (id.starts_with(prefix))
                read_symlinks(fs, "/dev/disk/by-id/" + id, paths);
        }
    }
    read_symlinks(fs, "/dev/disk/by-loop-ref", paths);
    read_symlinks(fs, "/dev/disk/by-path", paths);
    return paths;
}

}  // namespace nvmeqos
