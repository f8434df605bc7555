// SPDX-License-Identifier: GPL-2.0
// Merges a wanted set-up into the live one, and validates the result as a whole.
#include <fmt/core.h>

#include "model/base/address.h"
#include "model/base/mark.h"
#include "model/setup/changes.h"

namespace nvmeqos {
namespace {

void reset_for_prune(const Id& id, Values& values) {
    for (auto& [name, value] : values) {
        if (is_qos(id.kind) || (id.kind == Kind::Passthru && name == "enable"))
            value = schema(id.kind).find(name)->initial;
    }
}

// Lets a DSCP or a member move from one owner to another if `wanted` names both owners.
void release_moved(Setup& goal, const Setup& wanted) {
    std::map<std::string, std::string> dscp_owner;
    for (const Id& id : members(wanted, Kind::Class))
        dscp_owner[value_of(wanted, id, "dscp")] = id.name;
    for (const Id& id : members(wanted, Kind::Class)) {
        const std::string dscp = value_of(goal, id, "dscp");
        if (!dscp.empty() && !wanted.at(id).contains("dscp") && dscp_owner.contains(dscp))
            goal[id]["dscp"] = "-1";
    }
    for (const Kind kind : all_kinds()) {
        if (!is_membership(kind))
            continue;
        const std::map<std::string, std::string> listed = owners_of(wanted, kind);
        for (const Id& id : all_of_kind(goal, kind)) {
            if (!wanted.contains(id) && wanted.contains(id.owner_id()) && listed.contains(id.name))
                goal.erase(id);
        }
    }
}

void check_memberships(const Setup& goal, Kind kind) {
    const std::string& noun = schema(kind).noun;
    const Schema& owner = schema(schema(kind).owner.value());
    std::map<std::string, std::string> owners;
    for (const Id& id : all_of_kind(goal, kind)) {
        if (id.owner_id().is_builtin())
            throw bad_input(
                id.owner_id().label(),
                fmt::format("takes no DSCP and no {}s: it holds what is left over", noun),
                "make a class with another name");
        if (const auto [other, added] = owners.emplace(id.name, id.owner); !added)
            throw bad_input(fmt::format("{} {} and {}", owner.list, other->second, id.owner),
                            fmt::format("both would list {} {}", noun, id.name),
                            fmt::format("a {} is in one {} at most: take it out of one of them",
                                        noun, owner.noun))
                .or_give("--move", "or give `" + owner.noun + " set` the option --move");
    }
}

void check_ports(const Setup& goal) {
    std::map<std::string, std::string> listener;
    for (const Id& id : members(goal, Kind::Port)) {
        const std::string type = value_of(goal, id, "addr_trtype");
        const std::string address = value_of(goal, id, "addr_traddr");
        if (members(goal, Kind::Export, id.name).empty())
            continue;
        if (type.empty())
            throw bad_input(id.label(), "has subsystems but no addr.trtype", "set it to \"rdma\"");
        if (type != "rdma" && type != "tcp")
            continue;
        if (address.empty())
            throw bad_input(id.label(), "has subsystems but no addr.traddr");
        const std::string where =
            type + " " + endpoint(address, value_of(goal, id, "addr_trsvcid"));
        if (const auto [other, added] = listener.emplace(where, id.name); !added)
            throw bad_input(fmt::format("ports {} and {}", other->second, id.name),
                            "both would listen on " + where, "give one of them another trsvcid")
                .or_give("--prune", "or drop the old one with --prune");
    }
}

void check_object(const Setup& goal, const Id& id) {
    const Schema& type = schema(id.kind);
    if (type.links_to && !goal.contains({*type.links_to, "", id.name}))
        throw bad_input(id.label(), "is not defined",
                        fmt::format("add it to the top-level \"{}\"", schema(*type.links_to).list));
    if (id.kind == Kind::AllowedHost && value_of(goal, id.owner_id(), "attr_allow_any_host") == "1")
        throw bad_input(id.owner_id().label(),
                        "cannot allow any host and also list allowed host " + id.name,
                        "set allow_any_host to 0, or empty allowed_hosts")
            .or_give("--prune", "a host that is allowed now goes only with --prune");
    if (type.find("device_path") != nullptr && value_of(goal, id, "enable") == "1" &&
        value_of(goal, id, "device_path").empty())
        throw bad_input(id.label(), "is enabled but has no device.path");
    const auto least = to_signed(value_of(goal, id, "attr_cntlid_min"));
    const auto most = to_signed(value_of(goal, id, "attr_cntlid_max"));
    if (least && most && *least > *most)
        throw bad_input(id.label(), "cntlid_min is above cntlid_max");
}

}  // namespace

void check_classes(const Setup& goal) {
    std::map<std::string, std::string> dscp_owner;
    for (const Id& id : members(goal, Kind::Class)) {
        const int dscp = static_cast<int>(to_signed(value_of(goal, id, "dscp")).value_or(-1));
        if (id.is_builtin() && dscp >= 0)
            throw bad_input(id.label(), "takes no DSCP and no hosts: it holds what is left over",
                            "make a class with another name");
        const auto [first, fresh] = dscp_owner.emplace(describe_dscp(dscp), id.name);
        if (dscp >= 0 && !fresh)
            throw bad_input(fmt::format("classes {} and {}", first->second, id.name),
                            "both would have DSCP " + first->first,
                            "give one of them another DSCP, or -1 for none");
    }
    for (const Kind kind : all_kinds()) {
        if (is_membership(kind))
            check_memberships(goal, kind);
    }
}

Setup resolve(const Setup& live, const Setup& wanted, bool prune) {
    Setup goal;
    for (const auto& [id, values] : live) {
        const bool orphan = schema(id.kind).owner && !goal.contains(id.owner_id());
        const bool stays = (id.is_builtin() && !orphan) || id.is_auto_pool();
        if ((prune && !wanted.contains(id) && !stays) || values.contains(kLeaving))
            continue;
        goal[id] = values;
        if (prune)
            reset_for_prune(id, goal[id]);
    }
    for (const auto& [id, values] : wanted) {
        Values& result = goal[id];
        for (const auto& [name, value] : values) {
            if (!means_unspecified(id.kind, name, value))
                result[name] = value;
        }
        // nvmet sets addr_treq like this when TLS is on, and refuses "not specified" afterwards.
        if (value_of(goal, id, "addr_tsas") == "tls1.3" &&
            value_of(goal, id, "addr_treq") == "not specified")
            result["addr_treq"] = "required";
    }
    release_moved(goal, wanted);
    check_classes(goal);
    check_ports(goal);
    for (const auto& [id, values] : goal)
        check_object(goal, id);
    return goal;
}

}  // namespace nvmeqos
