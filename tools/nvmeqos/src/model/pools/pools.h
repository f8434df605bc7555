// SPDX-License-Identifier: GPL-2.0
// Creates pools from the block topology, alongside the pools that the user has defined.
//
// Disks that are stacked on one another form a group. A group on top of a disk in a user-defined
// pool joins that pool. Any other group gets the pool "auto-<disk>", named after one of its lowest
// disks. The costs of such a pool belong to that disk, so the empty pool keeps them while the disk
// is in another pool.
#pragma once

#include "model/pools/topology.h"
#include "model/setup/schema.h"

namespace nvmeqos {

// These are the disks that a sync added to user-defined pools, as opposed to those that the user
// listed.
using JoinedDisks = std::set<Id>;

Id auto_pool(const std::string& disk);
std::string disk_of_auto_pool(const Id& pool);
// Returns the first lowest disk under this one, or the disk itself if it has none under it.
std::string bottom_disk(const std::string& disk, const Topology& topology);
// Returns whether any attribute has been set, by `pool measure` or by hand.
bool has_settings(const Setup& setup, const Id& pool);

// Removes the disks that sync_pools() added.
Setup without_synced_disks(Setup setup, const JoinedDisks& joined);

// Adds to pools the disks that `user_setup` does not list. `live` gives their current pools.
JoinedDisks sync_pools(Setup& user_setup, const Setup& live, const Topology& topology);

}  // namespace nvmeqos
