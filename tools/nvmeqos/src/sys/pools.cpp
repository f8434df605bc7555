// SPDX-License-Identifier: GPL-2.0
#include "sys/pools.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "sys/preflight.h"
#include "sys/snapshot.h"
#include "sys/topology.h"

namespace nvmeqos {
namespace {

// configfs does not record who added a disk to a pool. This file has a line "<disk>/<pool>" for
// each disk that a sync added to a user-defined pool. Like configfs, it does not survive a reboot.
constexpr const char* kJoinedFile = "joined-disks";

JoinedDisks read_joined(const Fs& fs) {
    JoinedDisks joined;
    for (const std::string& line : split(read_run_file(fs, kJoinedFile), "\n")) {
        const size_t slash = line.find('/');
        joined.insert({Kind::PoolDisk, line.substr(slash + 1), line.substr(0, slash)});
    }
    return joined;
}

void write_joined(const Fs& fs, const JoinedDisks& joined) {
    std::string text;
    for (const Id& disk : joined)
        text += disk.name + "/" + disk.owner + "\n";
    write_run_file(fs, kJoinedFile, text);
}

}  // namespace

Fd lock_sync_waiter(const Fs& fs) {
    const std::string path = fs.path(kConfigfs) + "/nvmeqos_target";
    Fd fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (fd && flock(fd.get(), LOCK_EX | LOCK_NB) == 0)
        return fd;
    if (errno != EWOULDBLOCK)
        throw os_failure(path, errno);
    return Fd();
}

PoolSync::PoolSync(const Fs& fs)
    : fs_(fs), supported_(read_modules(fs).target && target_is_0_2_or_later(fs)) {
    if (!supported_)
        return;
    topology_ = read_topology(fs);
    next_joined_ = joined_ = read_joined(fs);
}

std::string PoolSync::disk_at(const std::string& path, const Setup& live) const {
    if (const std::string device = locate(fs_, topology_, path).device; !device.empty())
        return topology_.is(device, BlockDevice::ZfsPool) ? "" : topology_.disk_of(device);
    const std::string name = path.starts_with("/dev/") ? path.substr(sizeof("/dev")) : path;
    return owners_of(live, Kind::PoolDisk).contains(name) ? name : "";
}

Setup PoolSync::complete(Setup user_setup, const Setup& live) {
    if (supported_)
        next_joined_ = sync_pools(user_setup, live, topology_);
    return user_setup;
}

// A disk is recorded before it is added and until after it is removed, so the process can be killed
// at any point.
void PoolSync::commit(const std::function<void()>& change) const {
    JoinedDisks both = joined_;
    both.insert(next_joined_.begin(), next_joined_.end());
    if (both != joined_)
        write_joined(fs_, both);
    try {
        change();
    } catch (const Error&) {
        if (both != joined_)
            write_joined(fs_, joined_);
        throw;
    }
    if (both != next_joined_)
        write_joined(fs_, next_joined_);
}

Setup PoolSync::from_file(const Setup& file, const Setup& live, std::vector<Id>& absent) const {
    Setup setup = file;
    std::erase_if(setup, [](const auto& entry) {
        return entry.first.kind == Kind::Pool || entry.first.kind == Kind::PoolDisk;
    });
    for (const Id& pool : members(file, Kind::Pool)) {
        require_target_0_2(fs_, pool.label());
        const std::vector<Id> paths = members(file, Kind::PoolDisk, pool.name);
        if (pool.is_auto_pool() && paths.size() != 1)
            throw bad_input(pool.label(), "must list one disk, which its costs belong to",
                            "a pool of your own needs a name that does not start with \"auto-\"");
        if (!pool.is_auto_pool())
            setup[pool] = file.at(pool);
        for (const Id& path : paths) {
            const std::string disk = disk_at(path.name, live);
            if (disk.empty())
                absent.push_back(path);
            else if (pool.is_auto_pool())  // the disk may have had another name when it was saved
                setup[auto_pool(bottom_disk(disk, topology_))] = file.at(pool);
            else
                setup[{Kind::PoolDisk, pool.name, disk}] = {};
        }
    }
    return setup;
}

Setup PoolSync::to_file(const Setup& live, Warnings& warnings) const {
    Setup setup = user_setup(live);
    for (const Id& pool : members(live, Kind::Pool)) {
        if (!pool.is_auto_pool())
            continue;
        const std::string disk = disk_of_auto_pool(pool);
        if (has_settings(live, pool) && topology_.is_listable(disk)) {
            setup[{Kind::PoolDisk, pool.name, disk}] = {};
            continue;
        }
        if (has_settings(live, pool))
            warnings.push_back(pool.label() + ": " + disk + " is gone, so its costs are not saved");
        setup.erase(pool);
    }
    const std::vector<Id> disks = all_of_kind(setup, Kind::PoolDisk);
    if (disks.empty())
        return setup;
    const std::map<std::string, std::string> paths = read_stable_paths(fs_, topology_);
    for (const Id& disk : disks) {
        const bool stable = paths.contains(disk.name);
        const std::string path = stable ? paths.at(disk.name) : "/dev/" + disk.name;
        if (!stable)
            warnings.push_back(disk.label() + ": it has no link in /dev/disk, so it is saved as " +
                               path + ", which may be another disk after a reboot");
        setup[{Kind::PoolDisk, disk.owner, path}] = setup.extract(disk).mapped();
    }
    return setup;
}

}  // namespace nvmeqos
