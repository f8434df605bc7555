// SPDX-License-Identifier: GPL-2.0
#include "model/partial.h"

namespace nvmeqos {
namespace {

// An attribute that only a newer kernel has may be one that guards the subsystem.
bool may_guard_access(const Change& change) {
    const Strings harmless = {"attr_vendor_id", "attr_subsys_vendor_id"};
    return change.op != Change::Set || change.attribute == "attr_allow_any_host" ||
           (schema(Kind::Subsystem).find(change.attribute) == nullptr &&
            !contains(harmless, change.attribute));
}

}  // namespace

void keep_as_live(Setup& goal, const Setup& live, const Id& id) {
    if (live.contains(id))
        goal[id] = live.at(id);
    else
        goal.erase(id);
    for (const Kind kind : all_kinds()) {
        if (schema(kind).owner != id.kind)
            continue;
        for (const Id& inner : members(goal, kind, id.name)) {
            if (!live.contains(kind == Kind::Export ? inner : id))
                goal.erase(inner);
        }
    }
}

bool withdraws(const Change& change, const Setup& goal) {
    return change.op == Change::Remove ||
           (change.attribute == "enable" && value_of(goal, change.id, "enable") != "1");
}

void Partial::forget(const Id& id) {
    std::erase_if(left_out_, [&](const LeftOut& entry) { return entry.id == id; });
}

bool Partial::allows(const Change& change, const Setup& live, const Setup& goal) const {
    const Id& id = change.id;
    if (withdraws(change, goal))
        return true;
    // A port whose changes were taken back serves again what it served before.
    if (id.kind == Kind::Export)
        return !withheld_.contains(id.name) &&
               (live.contains(id) || !abandoned_.contains(id.owner_id()));
    if (abandoned_.contains(id) || (schema(id.kind).owner && abandoned_.contains(id.owner_id())))
        return false;
    if (id.kind == Kind::AllowedHost)
        return !abandoned_.contains({Kind::Host, "", id.name});
    if (change.attribute == "attr_allow_any_host")
        return change.value == "0" || !withheld_.contains(id.name);
    if (schema(id.kind).owner == Kind::Subsystem)
        return !withheld_.contains(id.owner);
    return true;
}

void Partial::withhold(const std::string& subsystem, const std::string& because) {
    const Id id{Kind::Subsystem, "", subsystem};
    if (withheld_.insert(subsystem).second)
        leave_out(id, failure(id.label(), "gets no new export or volume, since " + because));
}

std::optional<Id> Partial::fail(const Change& change, const Error& reason, const Setup& goal) {
    const Id& id = change.id;
    leave_out(id, reason);
    if (id.kind == Kind::AllowedHost)
        withhold(id.owner, "its allowed hosts could not be set");
    if (id.kind == Kind::Subsystem && change.op != Change::Remove && may_guard_access(change))
        withhold(id.name, "a setting that may guard it could not be made");
    if (change.op == Change::Remove)
        return std::nullopt;

    switch (id.kind) {
    case Kind::Host:
        for (const Id& allowed : all_of_kind(goal, Kind::AllowedHost)) {
            if (allowed.name == id.name)
                withhold(allowed.owner, "the keys of " + id.label() + " could not be set");
        }
        abandoned_.insert(id);
        return std::nullopt;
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
