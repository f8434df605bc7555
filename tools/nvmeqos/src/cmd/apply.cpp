// SPDX-License-Identifier: GPL-2.0
// nvmeqos apply and diff: bring the kernel in line with a set-up file, or say how it differs.
#include <fmt/core.h>

#include "cmd/command.h"
#include "cmd/load.h"
#include "model/doctor_tiers.h"
#include "output/changes.h"
#include "output/print.h"
#include "sys/clock.h"
#include "sys/configfs.h"
#include "sys/pools.h"
#include "sys/preflight.h"
#include "sys/snapshot.h"
#include "sys/target.h"

namespace nvmeqos {
namespace {

constexpr double kPollSeconds = 0.25;
constexpr double kLongestWait = 86400;

// Storage comes before its QoS: what the stock transports cannot do is left out.
void drop_unserved(const Modules& modules, Setup& wanted) {
    const auto of_host = [](const auto& entry) { return entry.first.kind == Kind::Rule; };
    const auto of_target = [&](const auto& entry) {
        return is_qos(entry.first.kind) && !of_host(entry);
    };
    if (!modules.target && std::erase_if(wanted, of_target) != 0)
        warn("nvmeqos-target is not loaded, so marks and classes are left out; see nvmeqos doctor");
    if (!modules.host && std::erase_if(wanted, of_host) != 0)
        warn("nvmeqos-host is not loaded, so rules are left out; see nvmeqos doctor");
}

void drop_recent(Setup& wanted) {
    size_t dropped =
        std::erase_if(wanted, [](const auto& entry) { return is_recent(entry.first.kind); });
    for (const Id& id : members(wanted, Kind::Class)) {
        dropped += std::erase_if(wanted[id], [](const auto& entry) {
            return schema(Kind::Class).find(entry.first)->recent &&
                   !is_initial(Kind::Class, entry.first, entry.second);
        });
    }
    if (dropped != 0)
        warn(
            "the loaded nvmeqos-target is too old for pools, and for all of a class but its "
            "DSCP, hosts, weight and ceilings, so those are left out");
}

// A file saved on 6.12 has attributes that 6.1 lacks. Hosts can do without these; anything that
// guards or locates their data must still fail.
bool can_leave_out(const Fs& fs, const Id& id, const std::string& name, const std::string& value) {
    const bool dispensable = name == "attr_firmware" || name == "attr_ieee_oui" ||
                             name == "param_max_queue_size" ||
                             (name == "addr_tsas" && value == "connected");
    const std::string directory = fmt::format("{}/{}/", kConfigfs, id.path());
    return dispensable && !fs.is_plain() && fs.exists(directory) && !fs.exists(directory + name);
}

// Only an object that exists shows which attributes the kernel has.
void drop_absent(const Fs& fs, Setup& wanted) {
    for (auto& object : wanted) {
        std::erase_if(object.second, [&](const auto& entry) {
            const bool absent = can_leave_out(fs, object.first, entry.first, entry.second);
            if (absent)
                warn(fmt::format("{}: this kernel has no {}, so it is left out",
                                 object.first.label(), entry.first));
            return absent;
        });
    }
}

// Leaves in `changes` those that were made.
void make_supported_changes(const Fs& fs, Changes& changes, Setup& wanted) {
    const auto absent = [&](const Change& change) {
        return can_leave_out(fs, change.id, change.attribute, change.value);
    };
    make_changes(fs, changes, absent);
    std::erase_if(changes, absent);
    drop_absent(fs, wanted);
}

Setup read_file(const Args& args) {
    Setup wanted = read_setup_file(args.get("FILE"), args.has("--force"));
    if (args.has("--skip-unsupported")) {
        drop_unserved(read_modules(args.fs), wanted);
        if (!has_recent_target(args.fs))
            drop_recent(wanted);
        drop_absent(args.fs, wanted);
    }
    require_modules(args.fs, wanted);
    return wanted;
}

void note_unnamed(const Setup& goal, const Setup& wanted) {
    Strings labels;
    for (const auto& [id, values] : goal) {
        const bool in_unnamed = schema(id.kind).owner && !wanted.contains(id.owner_id());
        if (!wanted.contains(id) && !id.is_builtin() && !id.is_auto_pool() && !in_unnamed)
            labels.push_back(id.label());
    }
    if (!labels.empty())
        note(fmt::format("not in the file, and kept without --prune: {}{}", labels[0],
                         labels.size() > 1 ? fmt::format(" and {} more", labels.size() - 1) : ""));
}

// A transport may lower a port's parameters as it starts listening.
void warn_of_surprises(const Fs& fs, const Setup& wanted, const Setup& goal) {
    for (const auto& [id, values] : read_setup(fs, {Kind::Port})) {
        for (const auto& [name, value] : values) {
            const std::string asked = value_of(wanted, id, name);
            if (name.starts_with("param_") && !asked.empty() && asked != "-1" && asked != value)
                warn(
                    fmt::format("{}: the kernel made {} {}, not {}; put that in the file, or "
                                "each apply will restart the port",
                                id.label(), name, value, asked));
        }
    }
    if (read_modules(fs).stock_target && !members(goal, Kind::PortQos).empty())
        warn("the stock nvmet-rdma is loaded, and the ports it serves ignore their qos");
}

// What applying a file would do, with the machine as it is now.
struct Plan {
    Plan(const Args& args, const Setup& file)
        : live(read_setup(args.fs)),
          pools(args.fs),
          wanted(pools.from_file(file, live, absent_disks)),
          stated(resolve(pools.stated(live), wanted, args.has("--prune"))),
          goal(pools.complete(stated, live)),
          changes(changes_between(live, goal)) {
        require_support(args.fs, changes);
    }

    std::vector<Id> absent_disks;
    Setup live;
    PoolSync pools;
    Setup wanted;  // the file, with its pools' disks by kernel name
    Setup stated;  // the goal, less what `pool sync` adds
    Setup goal;
    Changes changes;
};

Error absent_disk(const Id& disk) {
    return failure(disk.label(), "does not exist", std::string("see `lsblk`; ") + kWaitHint);
}

void carry_out(const Args& args, Plan& plan) {
    plan.pools.commit([&] {
        if (args.has("--skip-unsupported"))
            make_supported_changes(args.fs, plan.changes, plan.wanted);
        else
            make_changes(args.fs, plan.changes);
    });
    warn_of_surprises(args.fs, plan.wanted, plan.goal);
}

int run_apply(const Args& args) {
    const double patience = args.seconds("--wait", 0, kLongestWait, 0);
    const Setup file = read_file(args);
    const double start = steady_seconds();
    for (bool waiting = false;; sleep_seconds(kPollSeconds)) {
        const Fd lock = lock_configfs(args.fs);
        Plan plan(args, file);
        require_restartable(plan.live, plan.wanted, plan.goal);
        const bool late = steady_seconds() - start >= patience;
        std::optional<Error> missing = find_missing(args.fs, plan.goal, plan.changes);
        if (!missing && !plan.absent_disks.empty() && !(late && args.has("--skip-unsupported")))
            missing = absent_disk(plan.absent_disks.front());
        if (missing) {
            if (late)
                throw Error(*missing);
            if (!std::exchange(waiting, true))
                note(fmt::format("waiting up to {} s: {}", patience, missing->what()));
            continue;
        }
        for (const Id& disk : plan.absent_disks)
            warn(disk.label() + ": does not exist, so it is left out");
        const std::vector<Queue> queues = read_target_queues();
        if (!args.dry_run())
            carry_out(args, plan);
        print_changes(plan.changes, args.json(), args.dry_run());
        note_unnamed(plan.stated, plan.wanted);
        for (const Finding& finding : check_setup(plan.goal, queues))
            warn(as_warning(finding));
        return kExitOk;
    }
}

int run_diff(const Args& args) {
    const Plan plan(args, read_file(args));
    print_changes(plan.changes, args.json(), false);
    note_unnamed(plan.stated, plan.wanted);
    for (const Id& disk : plan.absent_disks)
        warn(absent_disk(disk).what());
    return plan.changes.empty() && plan.absent_disks.empty() ? kExitOk : kExitFailed;
}

std::vector<Option> file_options() {
    return {{"FILE", "", "The set-up as JSON, or - for standard input"},
            {"--prune", "", "Also remove what the file does not name"},
            force_option()};
}

Command apply() {
    return {.name = "apply",
            .summary = "Set up subsystems, ports, classes, pools and rules from a file",
            .example = "nvmeqos apply /etc/nvmet/config.json --wait 30",
            .reports = true,
            .writes = true,
            .options = file_options() +
                       std::vector<Option>{{"--wait", "SECONDS",
                                            "Wait this long for addresses and devices to appear"},
                                           {"--skip-unsupported", "",
                                            "Leave out QoS whose module is not loaded, and minor "
                                            "attributes that the kernel lacks"}},
            .run = run_apply};
}

Command diff() {
    return {.name = "diff",
            .summary = "List what apply would change; exit 1 if anything",
            .example = "nvmeqos diff /etc/nvmet/config.json --prune",
            .reports = true,
            .options = file_options(),
            .run = run_diff};
}

const Registration kApply(apply);
const Registration kDiff(diff);

}  // namespace
}  // namespace nvmeqos
