// SPDX-License-Identifier: GPL-2.0
#include "cmd/setup_plan.h"

#include <fmt/core.h>

#include "cmd/load.h"
#include "model/doctor/doctor_tiers.h"
#include "sys/configfs.h"
#include "sys/overrides.h"
#include "sys/preflight.h"
#include "sys/snapshot.h"
#include "sys/target.h"

namespace nvmeqos {
namespace {

// Drops the QoS objects whose module is not loaded, so that the stock transport still serves the
// storage.
void drop_without_module(const Modules& modules, Setup& wanted, Warnings& dropped) {
    const auto of_host = [](const auto& entry) { return entry.first.kind == Kind::Rule; };
    const auto of_target = [&](const auto& entry) {
        return is_qos(entry.first.kind) && !of_host(entry);
    };
    if (!modules.target && std::erase_if(wanted, of_target) != 0)
        dropped.emplace_back(
            "nvmeqos-target is not loaded, so marks and classes are left out; see nvmeqos doctor");
    if (!modules.host && std::erase_if(wanted, of_host) != 0)
        dropped.emplace_back(
            "nvmeqos-host is not loaded, so rules are left out; see nvmeqos doctor");
}

void drop_since_0_2(Setup& wanted, Warnings& dropped) {
    size_t count =
        std::erase_if(wanted, [](const auto& entry) { return is_since_0_2(entry.first.kind); });
    for (const Id& id : members(wanted, Kind::Class)) {
        count += std::erase_if(wanted[id], [](const auto& entry) {
            return schema(Kind::Class).find(entry.first)->since_0_2 &&
                   !is_initial(Kind::Class, entry.first, entry.second);
        });
    }
    if (count != 0)
        dropped.emplace_back(
            "the loaded nvmeqos-target is too old for pools, and for all of a class but its "
            "DSCP, hosts, weight and ceilings, so those are left out");
}

// This works only for objects that exist, because only their directories show which attributes the
// kernel has.
void drop_skippable_attributes(const Fs& fs, Setup& wanted) {
    for (auto& object : wanted) {
        std::erase_if(object.second, [&](const auto& entry) {
            const bool absent = is_skippable_attribute(fs, object.first, entry.first, entry.second);
            if (absent && !is_initial(object.first.kind, entry.first, entry.second))
                warn(skipped_attribute_warning(object.first, entry.first));
            return absent;
        });
    }
}

std::vector<Kind> kinds_to_read(bool qos_only) {
    return qos_only ? qos_kinds() : all_kinds();
}

Setup with_overrides(const Fs& fs, const Setup& live, Setup wanted) {
    accept_overrides(fs, live, wanted);
    return wanted;
}

}  // namespace

// A file saved on a newer kernel has attributes that an older one lacks. An attribute that controls
// access to the hosts' data, or says where that data is, must never be skipped.
bool is_skippable_attribute(const Fs& fs, const Id& id, const std::string& name,
                            const std::string& value) {
    const bool asks_for_nothing =
        schema(id.kind).find(name) == nullptr &&
        (value.empty() || to_signed(value) == 0 || (name.starts_with("param_") && value == "-1"));
    const bool minor = name == "attr_firmware" || name == "attr_ieee_oui" ||
                       name == "param_max_queue_size" ||
                       (name == "addr_tsas" && value == "connected");
    const std::string directory = directory_of(id) + "/";
    return !name.empty() && (asks_for_nothing || minor) && !fs.is_plain() && fs.exists(directory) &&
           !fs.exists(directory + name);
}

std::string skipped_attribute_warning(const Id& id, const std::string& name) {
    return fmt::format("{}: this kernel has no {}, so it is left out", id.label(), name);
}

Setup read_wanted(const Args& args, Warnings& dropped) {
    const auto of_nvmet = [](const auto& entry) { return !is_qos(entry.first.kind); };
    Setup wanted = read_setup_file(args.get("FILE"), args.has("--force"));
    const Modules modules = read_modules(args.fs);
    if (args.has("--qos-only"))
        std::erase_if(wanted, of_nvmet);
    if (args.has("--skip-unsupported") || args.has("--partial")) {
        drop_without_module(modules, wanted, dropped);
        if (!target_is_0_2_or_later(args.fs))
            drop_since_0_2(wanted, dropped);
        drop_skippable_attributes(args.fs, wanted);
    }
    require_modules(args.fs, wanted);
    return wanted;
}

SetupPlan::SetupPlan(const Fs& fs, const Setup& file, bool prune, bool qos_only)
    : live(read_setup(fs, kinds_to_read(qos_only))),
      pools(fs),
      wanted(with_overrides(fs, live, pools.from_file(file, live, absent_disks))),
      user_setup(resolve(pools.user_setup(live), wanted, prune)),
      goal(pools.complete(user_setup, live)),
      changes(changes_between(live, goal)) {
    require_support(fs, changes);
}

SetupPlan::SetupPlan(const Args& args, const Setup& file)
    : SetupPlan(args.fs, file, args.has("--prune"), args.has("--qos-only")) {}

Outcome outcome_of(const Args& args, const SetupPlan& plan) {
    Outcome outcome{plan.changes, find_unnamed(plan.user_setup, plan.wanted)};
    if (args.has("--prune")) {
        const Modules modules = read_modules(args.fs);
        outcome.cut_off = find_cut_off(plan.changes, plan.live, read_target_queues(),
                                       modules.target && !modules.stock_target);
    }
    return outcome;
}

// Asks only on a terminal. A script gets the warnings, and can use --dry-run first.
void confirm_cut_off(const Args& args, const Outcome& outcome) {
    for (const std::string& line : outcome.cut_off)
        warn("this cuts off " + line);
    if (!outcome.cut_off.empty() && !args.dry_run() && !args.has("--yes") && !confirm("Go on?"))
        throw failure(args.get("FILE"), "nothing was changed")
            .or_give("--qos-only", "to leave the exports alone, add --qos-only");
}

void warn_after_apply(const Args& args, const SetupPlan& plan, const Changes& made) {
    if (!args.dry_run())
        warn(record_overrides(args.fs, plan.wanted, plan.changes, made));
    if (read_modules(args.fs).stock_target && !members(plan.goal, Kind::PortQos).empty())
        warn("the stock nvmet-rdma is loaded, and the ports it serves ignore their qos");

    Setup whole = plan.goal;
    if (args.has("--qos-only"))
        whole.merge(read_setup(args.fs, {Kind::Subsystem, Kind::AllowedHost, Kind::Namespace,
                                         Kind::Port, Kind::Export}));
    for (const Finding& finding : check_setup(whole, read_target_queues()))
        warn(as_warning(finding));
}

}  // namespace nvmeqos
