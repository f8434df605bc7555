// SPDX-License-Identifier: GPL-2.0
// nvmeqos pool sync|set|remove|list|measure: manages the pools of disks and their command costs.
#include <fmt/core.h>

#include "cmd/edit.h"
#include "model/base/json.h"
#include "model/pools/scratch.h"
#include "model/setup/changes.h"
#include "output/changes.h"
#include "output/classes.h"
#include "output/print.h"
#include "output/snapshot.h"
#include "sys/configfs.h"
#include "sys/measure.h"
#include "sys/preflight.h"
#include "sys/snapshot.h"
#include "sys/topology.h"

namespace nvmeqos {
namespace {

Id pool_id(const Args& args) {
    return {Kind::Pool, "", parse_id(Kind::Pool, "pool name", args.get("NAME"))};
}

int run_sync(const Args& args) {
    Fd waiter_lock;
    if (args.has("--coalesce")) {
        require_target_0_2(args.fs, "pools");
        waiter_lock = lock_sync_waiter(args.fs);
        if (!waiter_lock) {
            print_changes({}, args.json(), args.dry_run());
            return kExitOk;
        }
    }
    Edit edit(args, Kind::Pool, std::move(waiter_lock));
    return edit.commit(edit.user_setup());
}

int run_pool_set(const Args& args) {
    const Id id = pool_id(args);
    const Values values = given_values(args, id.kind);
    if (id.is_auto_pool() && (args.has("--disk") || args.has("--remove-disk")))
        throw bad_input(id.label(), "its disks are for `pool sync` to choose",
                        "list them in a pool whose name does not start with \"auto-\"");
    if (id.is_auto_pool() && !read_setup(args.fs, {id.kind}).contains(id) &&
        !read_topology(args.fs).is_listable(disk_of_auto_pool(id)))
        throw bad_input(id.label(), "there is no disk " + disk_of_auto_pool(id),
                        "a pool of your own needs a name that does not start with \"auto-\"");
    return set_object(args, id, values);
}

int run_pool_list(const Args& args) {
    require_target_0_2(args.fs, "pools");
    const std::vector<Pool> pools = read_pools(args.fs);
    Json list = Json::array();
    for (const Pool& pool : pools)
        list.push_back(to_json(pool));
    if (args.json())
        print_json(Json::object({{"pools", list}}));
    else
        print(pools.empty() ? "No pools: each disk is a pool by itself.\n"
                            : pool_table(pools).render());
    return kExitOk;
}

// Throws if the device is in use. Returns its kernel name and its device number.
std::pair<std::string, std::string> check_scratch(const Fs& fs, const std::string& path) {
    const Topology topology = read_topology(fs);
    const Location scratch = locate(fs, topology, path);
    if (!scratch.file.empty() || !(topology.is(scratch.device, BlockDevice::Disk) ||
                                   topology.is(scratch.device, BlockDevice::Partition)))
        throw bad_input(path, "is not a block device", "see: lsblk");
    const Setup exports = read_setup(fs, {Kind::Subsystem, Kind::Namespace, Kind::Passthru});
    const std::string use =
        why_in_use(scratch.device, topology, locate_volumes(fs, topology, exports));
    if (!use.empty())
        throw failure(path, "is in use: " + use,
                      "measure on an unused partition or logical volume of the same disks");
    return {scratch.device, topology.devices.at(scratch.device).number};
}

int set_costs(const Args& args, const std::string& scratch, const Values& costs) {
    Edit edit(args, Kind::Pool);
    const Setup user_setup = edit.user_setup();
    const std::string disk = edit.pools().topology().disk_of(scratch);
    const auto owners = owners_of(edit.pools().complete(user_setup, edit.live()), Kind::PoolDisk);
    const Id pool = owners.contains(disk) ? Id{Kind::Pool, "", owners.at(disk)} : auto_pool(disk);
    return edit.commit(resolve(user_setup, {{pool, costs}}, false));
}

int run_measure(const Args& args) {
    const std::string path = args.get("--scratch");
    const double seconds = args.seconds("--seconds", 2, 50, 45);
    if (path.empty())
        throw bad_input("pool measure", "needs a device that it may overwrite",
                        "give --scratch DEVICE");
    require_target_0_2(args.fs, "pools");
    const auto [name, number] = check_scratch(args.fs, path);
    if (args.dry_run()) {
        note(fmt::format("would overwrite {} for up to {} s, then set its pool's costs", name,
                         seconds));
        print_changes({}, args.json(), true);
        return kExitOk;
    }
    if (!args.has("--yes"))
        throw bad_input(path, "all its data would be destroyed", "add --yes if that is meant");

    ScratchDevice scratch(args.fs, name, number);
    note(fmt::format("overwriting {} for up to {} s; other I/O to its disks spoils the result",
                     name, seconds));
    const DeviceRates rates = scratch.measure(seconds);
    note(describe(rates));
    if (rates.cpu_bound)
        warn("the CPUs were as busy as the device, so these costs are partly theirs");
    return set_costs(args, name, costs_of(rates));
}

Command pool_sync() {
    return {.name = "pool sync",
            .summary = "Pool the dm, md, loop and ZFS volumes that lie on common disks",
            .example = "nvmeqos pool sync --dry-run",
            .reports = true,
            .writes = true,
            .options = {{"--coalesce", "",
                         "Leave the work to another such run that has yet to begin, as udev does"}},
            .run = run_sync};
}

Command pool_set() {
    return {.name = "pool set",
            .summary = "Make a pool that the block topology does not show, or set a pool's costs",
            .example =
                "nvmeqos pool set array --disk /dev/sdb --disk /dev/sdc\n"
                "nvmeqos pool set array --write-cost 300",
            .reports = true,
            .writes = true,
            .options =
                std::vector<Option>{
                    {"NAME", "", "The pool"},
                    {"--description", "TEXT", "A line for people, or \"\""},
                    {"--command-cost", "BYTES",
                     "What a command costs besides its length; at first 4Ki"},
                    {"--write-cost", "PERCENT", "Of a read of that length: 1..10000, at first 100"},
                    {"--flush-cost", "BYTES", "What a flush costs; at first 4Ki"},
                    {"--discard-cost", "BYTES", "What a discard costs; at first 4Ki"}} +
                membership_options(Kind::PoolDisk, "DEVICE", "Add a disk, and what lies on it") +
                std::vector<Option>{{"--move", "", "Take the disks from any other pool of yours"},
                                    if_exists_option()},
            .run = run_pool_set};
}

Command pool_remove() {
    return {.name = "pool remove",
            .summary = "Remove a pool and its costs; its disks are pooled by the topology again",
            .example = "nvmeqos pool remove array",
            .reports = true,
            .writes = true,
            .options = {{"NAME", "", "The pool"}, if_exists_option()},
            .run = [](const Args& args) { return remove_object(args, pool_id(args)); }};
}

Command pool_list() {
    return {.name = "pool list",
            .summary = "List the pools, with their costs and disks",
            .example = "nvmeqos pool list",
            .reports = true,
            .run = run_pool_list};
}

Command pool_measure() {
    return {.name = "pool measure",
            .summary = "Find and set a pool's costs, by overwriting a spare device in it",
            .example = "nvmeqos pool measure --scratch /dev/vg0/spare --yes",
            .reports = true,
            .writes = true,
            .options = {{"--scratch", "DEVICE",
                         "A disk, partition or logical volume whose data is not needed"},
                        {"--yes", "", "Agree to lose all data on that device"},
                        {"--seconds", "SECONDS",
                         "The longest that it should take: 2..50 (default 45)"}},
            .run = run_measure};
}

const Registration kPoolSync(pool_sync);
const Registration kPoolSet(pool_set);
const Registration kPoolRemove(pool_remove);
const Registration kPoolList(pool_list);
const Registration kPoolMeasure(pool_measure);

}  // namespace
}  // namespace nvmeqos
