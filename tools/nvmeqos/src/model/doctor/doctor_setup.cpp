// SPDX-License-Identifier: GPL-2.0
// The checks on classes that need no counters.
#include <fmt/core.h>

#include <algorithm>

#include "model/doctor/doctor_tiers.h"
#include "model/state/match.h"

namespace nvmeqos {
namespace {

// Limits the search for typos, because a class may list thousands of volumes that do not exist yet,
// and `apply` must stay fast.
constexpr size_t kMaxComparisons = 2'000'000;

std::string class_set(const std::string& name) {
    return "sudo nvmeqos class set " + shell_word(name);
}

bool has_classes(const Setup& setup) {
    return std::ranges::any_of(members(setup, Kind::Class), [&](const Id& id) {
        return !id.is_builtin() || std::ranges::any_of(setup.at(id), [](const auto& entry) {
            return !is_initial(Kind::Class, entry.first, entry.second);
        });
    });
}

void check_transports(const Setup& setup, Findings& out) {
    for (const Id& port : has_classes(setup) ? members(setup, Kind::Port) : std::vector<Id>()) {
        const std::string type = value_of(setup, port, "addr_trtype");
        const std::vector<Id> served = members(setup, Kind::Export, port.name);
        if (type == "rdma" || served.empty())
            continue;
        Strings names;
        for (const Id& id : served)
            names.push_back(id.name);
        out.push_back({"other-transport", port.label(),
                       fmt::format("exports {} over {}, which bypasses the classes: no weight or "
                                   "ceiling holds those hosts, "
                                   "and they slow all others on the same disks",
                                   join(names, ", "), type),
                       "export them over rdma alone, or keep them on disks of their own, in a "
                       "separate pool"});
    }
}

void check_default_weight(const Setup& setup, Findings& out) {
    const Id rest{Kind::Class, "", "default"};
    uint64_t least = UINT64_MAX, most = 0;
    for (const Id& id : members(setup, Kind::Class)) {
        if (id != rest) {
            least = std::min(least, number_of(setup, id, "weight"));
            most = std::max(most, number_of(setup, id, "weight"));
        }
    }
    const std::string weight = setting_of(setup, rest, "weight");
    if (most != 0 && most < number_of(setup, rest, "weight") &&
        is_initial(Kind::Class, "weight", weight))
        out.push_back(
            {"default-weight", rest.label(),
             fmt::format("its weight of {} outranks every class, so a host gains by being in none",
                         weight),
             "lower it", fmt::format("{} --weight {}", class_set(rest.name), least)});
}

// Looks for typos in the listed NQNs. `known` holds the NQNs that exist. An NQN that some class
// already lists is not suggested as a correction.
void check_names(const Setup& setup, Kind kind, const std::set<std::string>& known, Findings& out) {
    const auto nqn_of = [&](const std::string& name) {
        return kind == Kind::ClassNamespace ? volume_id(name).owner : name;
    };
    std::set<std::string> free = known;
    for (const Id& id : kind == Kind::ClassNamespace ? std::vector<Id>() : all_of_kind(setup, kind))
        free.erase(id.name);
    size_t comparisons = 0;
    for (const Id& id : all_of_kind(setup, kind)) {
        const std::string nqn = nqn_of(id.name);
        if (known.contains(nqn) || (comparisons += free.size()) > kMaxComparisons)
            continue;
        const auto near = std::ranges::find_if(
            free, [&](const std::string& name) { return is_likely_typo(nqn, name); });
        if (near == free.end())
            continue;
        const std::string meant = id.name.substr(0, id.name.size() - nqn.size()) + *near;
        const std::string& noun = schema(kind).noun;
        if (!setup.contains({kind, id.owner, meant}))
            out.push_back({"near-miss", id.owner_id().label(),
                           fmt::format("lists {} {}, which matches nothing but is nearly {}", noun,
                                       id.name, meant),
                           "if that one is meant, list it instead",
                           fmt::format("{0} --remove-{1} {2} --{1} {3}", class_set(id.owner), noun,
                                       shell_word(id.name), shell_word(meant))});
    }
}

void check_listed_names(const Setup& setup, const std::vector<Queue>& queues, Findings& out) {
    std::set<std::string> hosts, subsystems;
    for (const Queue& queue : queues)
        hosts.insert(queue.hostnqn);
    hosts.erase("");
    for (const Id& id : all_of_kind(setup, Kind::AllowedHost))
        hosts.insert(id.name);
    for (const Id& id : members(setup, Kind::Subsystem))
        subsystems.insert(id.name);
    check_names(setup, Kind::ClassHost, hosts, out);
    check_names(setup, Kind::ClassSubsystem, subsystems, out);
    check_names(setup, Kind::ClassNamespace, subsystems, out);
}

// nvmet checks allowed_hosts only when a host connects, so a revoked host stays connected.
void check_access(const Setup& setup, const std::vector<Queue>& queues, Findings& out) {
    std::set<Id> revoked;
    for (const Queue& queue : queues) {
        const Id allowed{Kind::AllowedHost, queue.subsysnqn, queue.hostnqn};
        if (setup.contains(allowed.owner_id()) && !setup.contains(allowed) &&
            setting_of(setup, allowed.owner_id(), "attr_allow_any_host") == "0")
            revoked.insert(allowed);
    }
    for (const Id& id : revoked)
        out.push_back(
            {"revoked-host", "host " + id.name,
             fmt::format("is no longer allowed on {}, but is still connected to it", id.owner),
             "close its connections",
             fmt::format("sudo nvmeqos host disconnect {}{}", id.name.starts_with('-') ? "-- " : "",
                         shell_word(id.name))});
}

}  // namespace

Findings check_limits(const Setup& setup, const Id& id) {
    Findings out;
    for (const std::string unit : {"iops", "bps"}) {
        const uint64_t least = number_of(setup, id, "min_" + unit);
        const uint64_t most = number_of(setup, id, "max_" + unit);
        const uint64_t burst = number_of(setup, id, "burst_" + unit);
        if (most != 0 && least > most)
            out.push_back(
                {"class-limits", id.label(),
                 fmt::format("its min_{0} of {1} is above its max_{0} of {2}, and the ceiling wins",
                             unit, least, most),
                 "lower the minimum, or raise the ceiling",
                 fmt::format("{} --min-{} {}", class_set(id.name), unit, most)});
        if (burst != 0 && (most == 0 || burst <= most))
            out.push_back({"class-limits", id.label(),
                           fmt::format("its burst_{0} of {1} does nothing without a lower max_{0}",
                                       unit, burst),
                           "set such a ceiling, or drop the burst",
                           fmt::format("{} --burst-{} 0", class_set(id.name), unit)});
    }
    return out;
}

Findings check_setup(const Setup& setup, const std::vector<Queue>& queues) {
    Findings out;
    check_transports(setup, out);
    check_default_weight(setup, out);
    check_listed_names(setup, queues, out);
    check_access(setup, queues, out);
    for (const Id& id : members(setup, Kind::Class))
        std::ranges::move(check_limits(setup, id), std::back_inserter(out));
    return out;
}

std::string as_warning(const Finding& finding) {
    return fmt::format("{}: {}; {}{}{}", finding.object, finding.cause, finding.remedy,
                       finding.command.empty() ? "" : ": ", finding.command);
}

}  // namespace nvmeqos
