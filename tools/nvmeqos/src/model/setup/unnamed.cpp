// SPDX-License-Identifier: GPL-2.0
#include "model/setup/unnamed.h"

#include <fmt/core.h>

#include <set>

namespace nvmeqos {

std::string Unnamed::text() const {
    if (attribute.empty())
        return id.label();
    return fmt::format("{} = {} of {}", attribute, show_value(id.kind, attribute, value),
                       id.label());
}

std::vector<Unnamed> find_unnamed(const Setup& goal, const Setup& wanted) {
    std::vector<Unnamed> unnamed;
    for (const auto& [id, values] : goal) {
        if (!wanted.contains(id) && !id.is_builtin() && !id.is_auto_pool()) {
            if (!schema(id.kind).owner || wanted.contains(id.owner_id()))
                unnamed.push_back({id});
            continue;
        }
        for (const auto& [name, value] : values) {
            const bool named = wanted.contains(id) && wanted.at(id).contains(name);
            const bool prune_resets =
                is_qos(id.kind) || (id.kind == Kind::Passthru && name == "enable");
            if (prune_resets && !named && !is_initial(id.kind, name, value))
                unnamed.push_back({id, name, value});
        }
    }
    return unnamed;
}

Strings find_cut_off(const Changes& changes, const Setup& live, const std::vector<Queue>& queues,
                     bool rdma_is_ours) {
    std::set<Id> unlinked;
    std::map<std::string, Strings> volumes;  // the removed ones, by subsystem
    for (const Change& change : changes) {
        const bool goes =
            change.op == Change::Remove || (change.attribute == "enable" && change.value == "0");
        if (goes && change.id.kind == Kind::Export)
            unlinked.insert(change.id);
        else if (goes && value_of(live, change.id, "enable") == "1" &&
                 schema(change.id.kind).owner == Kind::Subsystem)
            volumes[change.id.owner].push_back(change.id.name.empty() ? "passthru"
                                                                      : change.id.name);
    }

    Strings lines;
    for (const Id& served : all_of_kind(live, Kind::Export)) {
        if (!unlinked.contains(served) && !volumes.contains(served.name))
            continue;
        const std::string what =
            unlinked.contains(served)
                ? served.name
                : fmt::format("namespace {} of {}", join(volumes.at(served.name), ", "),
                              served.name);
        const std::string type = value_of(live, served.owner_id(), "addr_trtype");
        if (type != "rdma" || !rdma_is_ours)
            lines.push_back(
                fmt::format("any host on port {} ({}, whose hosts cannot be listed) "
                            "from {}",
                            served.owner, type, what));
        for (const Queue& queue : queues) {
            if (queue.qid == 0 && queue.subsysnqn == served.name && queue.portid &&
                std::to_string(*queue.portid) == served.owner)
                lines.push_back(fmt::format("controller {} of host {} on port {} from {}",
                                            queue.cntlid.value_or(0), queue.hostnqn, served.owner,
                                            what));
        }
    }
    return lines;
}

}  // namespace nvmeqos
