// SPDX-License-Identifier: GPL-2.0
// The pools' part in a change of the set-up. Make one while holding lock_configfs().
#pragma once

#include <functional>

#include "model/pools/pools.h"
#include "sys/fd.h"
#include "sys/fs.h"

namespace nvmeqos {

// The one place for a sync that waits for its turn, or nothing if another has it. That one has yet
// to read the topology, so it will see all that the caller would.
Fd lock_sync_waiter(const Fs& fs);

class PoolSync {
public:
    explicit PoolSync(const Fs& fs);

    const Topology& topology() const { return topology_; }
    // The kernel name by which a pool would list what is at `path`, or "" if nothing is. A disk
    // that `live` lists need not exist.
    std::string disk_at(const std::string& path, const Setup& live) const;

    // What the operator has stated: the set-up less the disks that a sync placed.
    Setup user_setup(const Setup& live) const { return without_synced_disks(live, joined_); }
    // The reverse, by the topology as it is now. It adds nothing if the module has no pools.
    Setup complete(Setup user_setup, const Setup& live);
    // Calls `change`, which must make the kernel match what complete() returned.
    void commit(const std::function<void()>& change) const;

    // A file names disks by path, and has a pool that a sync made only for its costs.
    Setup from_file(const Setup& file, const Setup& live, std::vector<Id>& absent) const;
    Setup to_file(const Setup& live, Warnings& warnings) const;

private:
    const Fs& fs_;
    bool supported_;
    Topology topology_;
    JoinedDisks joined_, next_joined_;
};

}  // namespace nvmeqos
