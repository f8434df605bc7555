// SPDX-License-Identifier: GPL-2.0
// Makes pools from the block topology, around the pools that the operator has made.
//
// Disks that lie on one another form a group. A group that lies on a disk of an operator's pool
// joins that pool. Any other has the pool "auto-<disk>", after a disk at its bottom. Such a pool's
// costs belong to that disk: they wait in the empty pool while the disk is elsewhere.
#pragma once

#include "model/pools/topology.h"
#include "model/setup/schema.h"

namespace nvmeqos {

// The disks that have joined operators' pools, as opposed to those that the operators listed.
using JoinedDisks = std::set<Id>;

Id auto_pool(const std::string& disk);
std::string disk_of_auto_pool(const Id& pool);
// The disk itself if it lies on no other, or else the first such disk beneath it.
std::string bottom_disk(const std::string& disk, const Topology& topology);
// Whether any attribute has been set, by `pool measure` or by hand.
bool has_settings(const Setup& setup, const Id& pool);

// Takes out the disks that sync_pools() placed.
Setup without_synced_disks(Setup setup, const JoinedDisks& joined);

// Places the disks that `stated` does not list. `live` says where they have been until now.
JoinedDisks sync_pools(Setup& user_setup, const Setup& live, const Topology& topology);

}  // namespace nvmeqos
