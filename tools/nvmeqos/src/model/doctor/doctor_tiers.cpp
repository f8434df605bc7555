// SPDX-License-Identifier: GPL-2.0
// The checks on classes and pools that need the disks or the counters.
#include "model/doctor/doctor_tiers.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/state/match.h"

namespace nvmeqos {
namespace {

// A minimum in IOPS is compared with what the pool could do in commands of this length.
constexpr uint64_t kTypicalLength = 4096;

void check_shared_disks(const Target& target, const Matcher& matcher, Findings& out) {
    // An old module without pools can only be upgraded, and with no classes there is no need to.
    if (!target.has_pools && target.classes.size() <= 1)
        return;
    std::map<std::string, Id> first_on;
    for (const auto& entry : target.volumes)
        first_on.emplace(matcher.disk_of(entry.first), entry.first);
    for (const Strings& group : target.topology.groups()) {
        std::map<std::string, std::string> by_pool;
        bool chosen = false;
        for (const std::string& disk : group) {
            if (!first_on.contains(disk))
                continue;
            const Id pool{Kind::Pool, "", matcher.pool_of(first_on.at(disk))};
            const bool listed = target.setup.contains({Kind::PoolDisk, pool.name, disk});
            by_pool.emplace(pool.name, fmt::format("{} ({}, in {})", volume_name(first_on.at(disk)),
                                                   disk, listed ? pool.label() : "no pool"));
            chosen |= listed && !pool.is_auto_pool();
        }
        if (by_pool.size() < 2)
            continue;
        Finding finding{
            "no-pool", "volume " + by_pool.begin()->second,
            fmt::format(
                "shares a disk but no pool with {}{}, so no weight or minimum holds between them",
                std::next(by_pool.begin())->second, by_pool.size() > 2 ? " and others" : ""),
            chosen ? "list the disks beneath them in one pool of yours, and no other; then"
                   : "pool them",
            "sudo nvmeqos pool sync"};
        if (!target.has_pools)
            finding = {finding.check, finding.object, finding.cause,
                       "install the modules that came with this tool: the loaded nvmeqos-target "
                       "has no pools"};
        out.push_back(finding);
    }
}

// Maps a pool and then a class to the tenants that use the pool or are listed for one of its
// volumes.
using Tenants = std::map<std::string, std::map<std::string, std::set<std::string>>>;

Tenants find_tenants(const Target& target, const Matcher& matcher) {
    std::map<std::string, const Class*> classes;
    for (const Class& entry : target.classes)
        classes[entry.name] = &entry;
    Tenants tenants;
    const auto add = [&](const std::string& pool, const Match& match, const std::string& volume,
                         const std::string& host) {
        if (classes.contains(match.class_name))
            tenants[pool][match.class_name].insert(
                tenant_of(*classes.at(match.class_name), volume, host));
    };
    for (const auto& entry : target.volumes) {
        const std::string volume = volume_name(entry.first);
        const Match match = matcher.match(volume, "", -1);
        if (match.rule != "default" && classes.contains(match.class_name) &&
            classes.at(match.class_name)->per != "host")
            add(matcher.pool_of(entry.first), match, volume, "");
    }
    // Match the live queues again, because an idle flow remains after its host disconnects or its
    // volume moves to another class.
    std::map<std::pair<std::string, std::string>, std::set<int>> dscps;
    for (const Queue& queue : target.queues)
        dscps[{queue.hostnqn, queue.subsysnqn}].insert(std::max(queue.tos_asked.dscp(), 0));
    for (const Flow& flow : target.flows) {
        for (const int dscp : dscps[{flow.hostnqn, flow.subsysnqn}])
            add(flow.pool, matcher.match(flow.volume(), flow.hostnqn, dscp), flow.volume(),
                flow.hostnqn);
    }
    return tenants;
}

void check_pool(const Target& target, const PoolState& pool, const Tenants::mapped_type& tenants,
                Findings& out) {
    double iops = 0, bps = 0;
    for (const Class& entry : target.classes) {
        if (!tenants.contains(entry.name))
            continue;
        const auto count = static_cast<double>(tenants.at(entry.name).size());
        iops += count * static_cast<double>(entry.min_iops);
        bps += count * static_cast<double>(entry.min_bps);
        const uint64_t own_us = pool.latency_ns.value_or(0) / 1000;
        if (entry.latency_us != 0 && entry.latency_us < own_us)
            out.push_back({"latency-target", "class " + entry.name,
                           fmt::format("its latency_us of {} is below the {} us that pool {} takes "
                                       "with no queue, so it cannot be met, "
                                       "and trying slows the others",
                                       entry.latency_us, own_us, pool.name),
                           "raise it",
                           fmt::format("sudo nvmeqos class set {} --latency-us {}",
                                       shell_word(entry.name), 2 * own_us)});
    }
    if (!pool.rate)
        return;
    // The pool may have been measured only with large commands, so also estimate its IOPS from its
    // throughput.
    const uint64_t usual_cost =
        number_of(target.setup, {Kind::Pool, "", pool.name}, "command_cost") + kTypicalLength;
    const uint64_t most_iops = std::max(pool.iops.value_or(0), *pool.rate / usual_cost);
    for (const auto& [unit, sum, most] :
         {std::tuple{"IOPS", iops, most_iops}, {"bytes a second", bps, *pool.rate}}) {
        if (sum > static_cast<double>(most))
            out.push_back({"minimums", "pool " + pool.name,
                           fmt::format("its tenants' minimums add up to {:.0f} {}, and it has been "
                                       "seen to deliver at most {}, "
                                       "so they shrink in proportion when all are busy",
                                       sum, unit, most),
                           "lower the minimums, or move volumes to other disks"});
    }
}

void check_counters(const Target& target, const Class& entry, Findings& out) {
    const std::string object = "class " + entry.name;
    if (const uint64_t overdue = entry.stat.get("overdue_ios"))
        out.push_back(
            {"overdue", object,
             fmt::format(
                 "{} commands waited for their turn so long that they were let go out of turn "
                 "(overdue_ios; max_hold_ms is {})",
                 overdue, target.max_hold_ms),
             "give it more weight or a minimum, or connect its hosts with fewer or smaller "
             "queues"});
    const uint64_t hinted = entry.stat.get("low_ios") + entry.stat.get("idle_ios");
    if (hinted != 0 && !entry.ionice)
        out.push_back(
            {"ionice-off", object,
             fmt::format("{} commands came with an I/O priority, which does nothing while its "
                         "ionice is off",
                         hinted),
             "turn it on",
             fmt::format("sudo nvmeqos class set {} --ionice 1", shell_word(entry.name))});
}

}  // namespace

Strings tier_check_names() {
    return {"no-pool",      "overdue",         "minimums",       "latency-target",
            "class-limits", "other-transport", "default-weight", "near-miss",
            "revoked-host", "ionice-off",      "hints-off",      "idle-tags"};
}

Findings check_tiers(const Target& target) {
    Findings out = check_setup(target.setup, target.queues);
    const Matcher matcher(target);
    check_shared_disks(target, matcher, out);
    const Tenants tenants = find_tenants(target, matcher);
    for (const PoolState& pool : target.pool_states) {
        if (tenants.contains(pool.name))
            check_pool(target, pool, tenants.at(pool.name), out);
    }
    for (const Class& entry : target.classes)
        check_counters(target, entry, out);
    return out;
}

Findings check_ionice(const std::vector<Controller>& controllers, bool hints_off) {
    Findings out;
    for (const Controller& controller : controllers) {
        if (controller.idle_tag_shortages != 0)
            out.push_back({"idle-tags", "controller " + controller.name,
                           fmt::format("requests of the idle I/O class have held nearly all of a "
                                       "queue's tags {} times since it connected, and other I/O "
                                       "then waits on this host, where no class can help it",
                                       controller.idle_tag_shortages),
                           "run the backup at a lower depth, or on CPUs of its own, or connect "
                           "with a larger --queue-size"});
    }
    if (hints_off)
        out.push_back({"hints-off", "nvmeqos-host",
                       "its parameter ionice_hints is off, so the target never learns a process's "
                       "I/O priority",
                       "unless that is meant (--ignore hints-off), turn it on",
                       "echo Y | sudo tee /sys/module/nvmeqos_host/parameters/ionice_hints"});
    return out;
}

}  // namespace nvmeqos
