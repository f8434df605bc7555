// SPDX-License-Identifier: GPL-2.0
// Keeps the pools in line with the block topology during a change of the set-up. Create a PoolSync
// only while holding lock_configfs().
#pragma once

#include <functional>

#include "model/pools/pools.h"
#include "sys/fd.h"
#include "sys/fs.h"

namespace nvmeqos {

// Takes the lock of the one sync that may wait for lock_configfs(). Returns an invalid Fd if
// another sync holds it. That sync has not read the topology yet, so it will see all that the
// caller would.
Fd lock_sync_waiter(const Fs& fs);

class PoolSync {
public:
    explicit PoolSync(const Fs& fs);

    const Topology& topology() const { return topology_; }
    // Returns the kernel name that a pool would list for `path`, or "" if there is no such disk. A
    // disk that `live` lists need not exist.
    std::string disk_at(const std::string& path, const Setup& live) const;

    // Returns the set-up as the user defined it, without the disks that a sync added.
    Setup user_setup(const Setup& live) const { return without_synced_disks(live, joined_); }
    // Adds the disks that the current topology implies. It adds nothing if the module has no pools.
    Setup complete(Setup user_setup, const Setup& live);
    // Calls `change`, which must make the kernel match what complete() returned.
    void commit(const std::function<void()>& change) const;

    // These convert to and from a set-up file, which names disks by path, and holds an automatic
    // pool only to keep its costs.
    Setup from_file(const Setup& file, const Setup& live, std::vector<Id>& absent) const;
    Setup to_file(const Setup& live, Warnings& warnings) const;

private:
    const Fs& fs_;
    bool supported_;
    Topology topology_;
    JoinedDisks joined_, next_joined_;
};

}  // namespace nvmeqos
