// SPDX-License-Identifier: GPL-2.0
#include "model/setup/partial.h"

#include <algorithm>

namespace nvmeqos {
namespace {

// An unknown attribute of a newer kernel is assumed to restrict access to the subsystem.
bool may_restrict_access(const Change& change) {
    const Strings harmless = {"attr_vendor_id", "attr_subsys_vendor_id"};
    return change.op == Change::Add || change.attribute == "attr_allow_any_host" ||
           (change.op == Change::Set && schema(Kind::Subsystem).find(change.attribute) == nullptr &&
            !contains(harmless, change.attribute));
}

bool differs(const Setup& live, const Setup& goal, const Id& id, const char* attribute) {
    return value_of(live, id, attribute) != value_of(goal, id, attribute);
}

bool allows_more_hosts(const Setup& live, const Setup& goal, const std::string& subsystem) {
    const Id id{Kind::Subsystem, "", subsystem};
    return value_of(live, id, "attr_allow_any_host") != "1" &&
           (value_of(goal, id, "attr_allow_any_host") == "1" ||
            std::ranges::any_of(members(goal, Kind::AllowedHost, subsystem),
                                [&](const Id& host) { return !live.contains(host); }));
}

bool must_not_serve_old_disk(const Setup& live, const Setup& goal, const Id& volume) {
    return differs(live, goal, volume, "device_path") &&
           allows_more_hosts(live, goal, volume.owner);
}

}  // namespace

void keep_unchanged(Setup& goal, const Setup& live, const Id& id) {
    const bool disable = id.kind != Kind::Port && must_not_serve_old_disk(live, goal, id);
    for (const Kind kind : all_kinds()) {
        if (schema(kind).owner != id.kind)
            continue;
        for (const Id& inner : members(goal, kind, id.name)) {
            if (kind == Kind::Export
                    ? !live.contains(inner) || allows_more_hosts(live, goal, inner.name)
                    : !live.contains(id))
                goal.erase(inner);
        }
    }
    if (!live.contains(id)) {
        goal.erase(id);
        return;
    }
    goal[id] = live.at(id);
    if (disable)
        goal[id]["enable"] = "0";
}

bool revokes_access(const Change& change, const Setup& live, const Setup& goal) {
    return change.op == Change::Remove || (change.attribute == "enable" && change.value == "0" &&
                                           (value_of(goal, change.id, "enable") != "1" ||
                                            must_not_serve_old_disk(live, goal, change.id)));
}

void Partial::forget(const Id& id) {
    std::erase_if(left_out_, [&](const LeftOut& entry) { return entry.id == id; });
}

// A change adds an export that is already live only if its port was stopped to be reconfigured.
bool Partial::allows_export(const Id& id, const Setup& live, const Setup& goal) const {
    const Id port = id.owner_id();
    if (abandoned_.contains(port))
        return live.contains(id) && !allows_more_hosts(live, goal, id.name);
    const auto changes = [&](const char* name) { return differs(live, goal, port, name); };
    return !frozen_.contains(id.name) || (live.contains(id) && !changes("addr_trtype") &&
                                          !changes("addr_traddr") && !changes("addr_tsas"));
}

bool Partial::allows(const Change& change, const Setup& live, const Setup& goal) const {
    const Id& id = change.id;
    if (revokes_access(change, live, goal))
        return true;
    if (id.kind == Kind::Export)
        return allows_export(id, live, goal);
    if (abandoned_.contains(id) || (schema(id.kind).owner && abandoned_.contains(id.owner_id())))
        return false;
    if (change.attribute == "attr_allow_any_host")
        return change.value == "0" || !frozen_.contains(id.name);
    return schema(id.kind).owner != Kind::Subsystem || !frozen_.contains(id.owner);
}

void Partial::freeze_subsystem(const std::string& subsystem, const std::string& because) {
    const Id id{Kind::Subsystem, "", subsystem};
    if (frozen_.insert(subsystem).second)
        leave_out(id, failure(id.label(), "gets no new export, volume or host, since " + because));
}

void Partial::record_skipped(const Change& change, const Setup& goal) {
    const Id& id = change.id;
    if (id.kind == Kind::Subsystem && may_restrict_access(change))
        freeze_subsystem(id.name, "a setting that may guard it is not as the file has it");
    if (id.kind != Kind::Host || change.op == Change::Remove)
        return;
    for (const Id& allowed : all_of_kind(goal, Kind::AllowedHost)) {
        if (allowed.name == id.name)
            freeze_subsystem(allowed.owner,
                             "the keys of " + id.label() + " are not as the file has them");
    }
}

std::optional<Id> Partial::fail(const Change& change, const Error& reason, const Setup& goal) {
    const Id& id = change.id;
    leave_out(id, reason);
    record_skipped(change, goal);
    if (id.kind == Kind::AllowedHost)
        freeze_subsystem(id.owner, "its allowed hosts could not be set");
    if (change.op == Change::Remove)
        return std::nullopt;

    switch (id.kind) {
    case Kind::Rule:
    case Kind::Namespace:
    case Kind::Passthru:
    case Kind::Port:
    case Kind::Referral:
        return *abandoned_.insert(id).first;
    case Kind::AnaGroup:
    case Kind::Export:
        return *abandoned_.insert(id.owner_id()).first;
    default:
        if (change.op == Change::Add)
            abandoned_.insert(id);
        return std::nullopt;
    }
}

}  // namespace nvmeqos
