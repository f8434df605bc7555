// SPDX-License-Identifier: GPL-2.0
#include "model/pools/pools.h"

#include <algorithm>

namespace nvmeqos {
namespace {

using Owners = std::map<std::string, std::string>;

// Returns the first user-defined pool that holds a disk under the group, or "".
std::string pool_beneath(const Strings& group, const Topology& topology, const Owners& listed) {
    std::set<std::string> pools;
    for (const std::string& name : group) {
        for (const std::string& lower : topology.disks_under(name)) {
            if (listed.contains(lower))
                pools.insert(listed.at(lower));
        }
    }
    return pools.empty() ? "" : *pools.begin();
}

// Returns the lowest disks. Only these name a pool and carry its costs, because the kernel soon
// reuses a name such as dm-3 for another disk.
Strings bottom_of(const Strings& disks, const Topology& topology) {
    Strings bottom;
    for (const std::string& name : disks) {
        if (bottom_disk(name, topology) == name)
            bottom.push_back(name);
    }
    return bottom.empty() ? disks : bottom;
}

// Prefers a pool whose costs are set, and then the pool that is in use, so that few disks move.
Id choose_pool(const Strings& bottom, const Setup& goal, const Owners& before) {
    const auto preference = [&](const std::string& disk) {
        const Id pool = auto_pool(disk);
        return std::pair(has_settings(goal, pool),
                         before.contains(disk) && before.at(disk) == pool.name);
    };
    return auto_pool(*std::ranges::max_element(bottom, {}, preference));
}

// A group that splits off, or loses the disk that its pool was named after, keeps its costs.
Values first_settings(const Strings& bottom, const Setup& goal, const Owners& before) {
    for (const std::string& disk : bottom) {
        const Id old{Kind::Pool, "", before.contains(disk) ? before.at(disk) : ""};
        if (old.is_auto_pool() && has_settings(goal, old))
            return goal.at(old);
    }
    Values values;
    for (const Attribute& attribute : schema(Kind::Pool).attributes)
        values[attribute.name] = attribute.initial;
    return values;
}

}  // namespace

Id auto_pool(const std::string& disk) {
    return {Kind::Pool, "", std::string(kAutoPool) + disk};
}

std::string disk_of_auto_pool(const Id& pool) {
    return pool.name.substr(kAutoPool.size());
}

std::string bottom_disk(const std::string& disk, const Topology& topology) {
    std::string bottom = disk;
    // A stale label can make a zvol seem to be a member of its own pool.
    std::set<std::string> seen;
    for (std::string at = disk; topology.devices.contains(at) && seen.insert(at).second;) {
        if (topology.is_listable(at))
            bottom = at;
        const Strings under = topology.disks_under(at);
        at = under.empty() ? "" : under.front();
    }
    return bottom;
}

bool has_settings(const Setup& setup, const Id& pool) {
    return setup.contains(pool) && std::ranges::any_of(setup.at(pool), [](const auto& entry) {
               return !is_initial(Kind::Pool, entry.first, entry.second);
           });
}

Setup without_synced_disks(Setup setup, const JoinedDisks& joined) {
    for (const Id& disk : all_of_kind(setup, Kind::PoolDisk)) {
        if (disk.owner_id().is_auto_pool() || joined.contains(disk))
            setup.erase(disk);
    }
    return setup;
}

JoinedDisks sync_pools(Setup& user_setup, const Setup& live, const Topology& topology) {
    const Owners listed = owners_of(user_setup, Kind::PoolDisk);
    const Owners before = owners_of(live, Kind::PoolDisk);
    std::set<std::string> taken;
    for (const auto& entry : listed)
        taken.insert(entry.first);

    JoinedDisks joined;
    for (Strings& group : topology.groups(taken)) {
        Id pool{Kind::Pool, "", pool_beneath(group, topology, listed)};
        std::erase_if(group, [&](const std::string& name) { return !topology.is_listable(name); });
        if (pool.name.empty() && !group.empty()) {
            const Strings bottom = bottom_of(group, topology);
            pool = choose_pool(bottom, user_setup, before);
            if (!has_settings(user_setup, pool))
                user_setup[pool] = first_settings(bottom, user_setup, before);
            if (group.size() == 1 && !has_settings(user_setup, pool))
                continue;
        }
        for (const std::string& name : group) {
            const Id disk{Kind::PoolDisk, pool.name, name};
            user_setup[disk] = {};
            if (!pool.is_auto_pool())
                joined.insert(disk);
        }
    }
    for (const Id& pool : members(user_setup, Kind::Pool)) {
        if (pool.is_auto_pool() && !has_settings(user_setup, pool) &&
            members(user_setup, Kind::PoolDisk, pool.name).empty())
            user_setup.erase(pool);
    }
    return joined;
}

}  // namespace nvmeqos
