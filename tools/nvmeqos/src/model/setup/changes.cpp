// SPDX-License-Identifier: GPL-2.0
#include "model/setup/changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace nvmeqos {
namespace {

// Returns the attributes' names in the order in which the kernel needs them written.
Strings write_order(Kind kind, const Values& values, const Values& before) {
    Strings names;
    for (const auto& [name, value] : values) {
        if (schema(kind).find(name) == nullptr)
            names.push_back(name);
    }
    for (const Attribute& attribute : schema(kind).attributes) {
        if (values.contains(attribute.name))
            names.push_back(attribute.name);
    }
    const auto least = std::find(names.begin(), names.end(), "attr_cntlid_min");
    if (least != names.end() && values.contains("attr_cntlid_max") &&
        before.contains("attr_cntlid_max") &&
        to_signed(values.at(*least)) > to_signed(before.at("attr_cntlid_max")))
        std::iter_swap(least, least + 1);
    return names;
}

// Returns the first attribute that must change but cannot while the object is enabled or listening,
// or "".
std::string locked_change(const Id& id, const Values& now, const Values& goal) {
    for (const auto& [name, value] : goal) {
        const Attribute* known = schema(id.kind).find(name);
        const bool locked = known != nullptr ? known->locked : id.kind != Kind::Subsystem;
        if (locked && now.contains(name) && now.at(name) != value)
            return name;
    }
    return "";
}

// Tracks the state after each planned change, so that every change records the value that it
// replaces.
class Planner {
public:
    Planner(Setup live, const Setup& goal) : now_(std::move(live)), goal_(goal) {}

    // Changes that drop connections come as late as possible, so that most failures happen before
    // them.
    Changes plan() {
        clear_conflicts();
        bool ports_stopped = false;
        for (const auto& [id, values] : goal_) {
            if (id.kind >= Kind::Port && !std::exchange(ports_stopped, true))
                stop_ports();
            update(id, values);
        }
        for (const Id& id : unwanted())
            remove(id);
        return std::move(changes_);
    }

    Changes recreate(const Id& id) {
        update(id, goal_.at(id));
        return std::move(changes_);
    }

private:
    // Returns the objects to remove. Each comes before its owner, and before the object that it
    // links to.
    std::vector<Id> unwanted() const {
        std::vector<Id> ids;
        for (auto it = now_.rbegin(); it != now_.rend(); ++it) {
            if (!goal_.contains(it->first))
                ids.push_back(it->first);
        }
        return ids;
    }

    // A member that moves to another owner stays with the old one until the new one is configured.
    void find_moves(Kind kind) {
        const std::map<std::string, std::string> next = owners_of(goal_, kind);
        for (const Id& id : all_of_kind(now_, kind)) {
            if (now_.at(id).contains(kLeaving) || !next.contains(id.name))
                remove(id);
            else if (next.at(id.name) != id.owner)
                moves_[{kind, next.at(id.name), id.name}] = id.owner;
        }
    }

    // Frees DSCPs for their new classes, and revokes hosts' access before anything is added.
    void clear_conflicts() {
        for (const Id& id : unwanted()) {
            if (id.kind == Kind::AllowedHost)
                remove(id);
        }
        for (const Kind kind : all_kinds()) {
            if (is_membership(kind))
                find_moves(kind);
        }
        std::map<std::string, std::string> dscp_owner;
        for (const Id& id : members(goal_, Kind::Class))
            dscp_owner[value_of(goal_, id, "dscp")] = id.name;
        for (const Id& id : members(now_, Kind::Class)) {
            const auto taker = dscp_owner.find(value_of(now_, id, "dscp"));
            if (taker != dscp_owner.end() && !taker->first.empty() && taker->second != id.name)
                set(id, "dscp", "-1");
        }
    }

    // Stops the ports that change or are removed, so that their addresses are free for other ports.
    void stop_ports() {
        for (const Id& port : members(now_, Kind::Port)) {
            const bool serves = !members(goal_, Kind::Export, port.name).empty();
            if (serves && locked_change(port, now_.at(port), goal_.at(port)).empty())
                continue;
            for (const Id& id : members(now_, Kind::Export, port.name))
                remove(id);
        }
    }

    void update(const Id& id, const Values& values) {
        if (const auto move = moves_.find(id); move != moves_.end()) {
            changes_.push_back({.op = Change::Move, .id = id, .from = move->second});
            now_.erase({id.kind, move->second, id.name});
        } else if (!now_.contains(id) && !id.is_builtin()) {
            changes_.push_back({.op = Change::Add, .id = id});
        }
        Values& current = now_[id];
        if (value_of(now_, id, "enable") == "1" && !locked_change(id, current, values).empty())
            set(id, "enable", "0");
        const bool new_type =
            value_of(now_, id, "addr_trtype") != value_of(goal_, id, "addr_trtype");
        // Changing the transport type turns TLS off too, but rolling that back would not restore
        // TLS.
        if (new_type && value_of(now_, id, "addr_tsas") == "tls1.3")
            set(id, "addr_tsas", "none");
        for (const std::string& name : write_order(id.kind, values, current)) {
            // Writing the transport type sets addr_tsas too, and Linux 6.1 has no such attribute.
            if (name == "addr_tsas" && (new_type || !current.contains(name))) {
                if (values.at(name) != "tls1.3")
                    continue;
                current.erase(name);
            }
            set(id, name, values.at(name));
        }
    }

    void set(const Id& id, const std::string& name, const std::string& value) {
        Values& current = now_[id];
        Change change{.id = id, .attribute = name, .value = value};
        if (current.contains(name))
            change.old = current[name];
        // Where the old value is unknown, the object is new or the kernel lacks the attribute.
        if (change.old ? *change.old == value : is_initial(id.kind, name, value))
            return;
        if (!change.old && is_qos(id.kind))
            change.old = schema(id.kind).find(name)->initial;
        current[name] = value;
        if (name == "addr_tsas" && change.old == "tls1.3")  // nvmet then resets addr_treq
            current["addr_treq"] = "not specified";
        changes_.push_back(std::move(change));
    }

    // A built-in object is removed with its owner. Its change only records its values for a
    // rollback.
    void remove(const Id& id) {
        changes_.push_back({.op = Change::Remove, .id = id, .removed = now_.at(id)});
        now_.erase(id);
    }

    Setup now_;
    const Setup& goal_;
    std::map<Id, std::string> moves_;  // maps each moved member to its old owner
    Changes changes_;
};

}  // namespace

Changes changes_between(const Setup& live, const Setup& goal) {
    return Planner(live, goal).plan();
}

void require_restartable(const Setup& live, const Setup& wanted, const Setup& goal) {
    for (const auto& [id, values] : wanted) {
        const std::string name =
            live.contains(id) ? locked_change(id, live.at(id), goal.at(id)) : "";
        if (name.empty())
            continue;
        if (value_of(goal, id, "enable") == "1" && !values.contains("enable"))
            throw bad_input(id.label(), "must be disabled while " + name + " changes",
                            "add \"enable\": 1 to it, so that it comes back");
        if (id.kind != Kind::Port)
            continue;
        for (const Id& served : members(goal, Kind::Export, id.name)) {
            if (!wanted.contains(served))
                throw bad_input(
                    id.label(),
                    fmt::format(
                        "changing {} would disconnect {}, which the file does not list on it", name,
                        served.name),
                    "add that to the port's \"subsystems\"")
                    .or_give("--prune", "or drop it with --prune");
        }
    }
}

Changes inverse(const Change& change) {
    if (change.op == Change::Add)
        return {{.op = Change::Remove, .id = change.id}};
    if (change.op == Change::Move)
        return {{.op = Change::Move,
                 .id = {change.id.kind, change.from, change.id.name},
                 .from = change.id.owner}};
    if ((change.op == Change::Set && !change.old) || change.removed.contains(kLeaving))
        return {};
    if (change.op == Change::Set)
        return {{.id = change.id,
                 .attribute = change.attribute,
                 .value = *change.old,
                 .old = change.value}};
    Values values = change.removed;
    std::erase_if(values, [](const auto& entry) { return entry.second.empty(); });
    return Planner({}, {{change.id, values}}).recreate(change.id);
}

bool is_since_0_2(const Change& change) {
    const Attribute* known = schema(change.id.kind).find(change.attribute);
    return is_since_0_2(change.id.kind) || (known != nullptr && known->since_0_2);
}

std::string describe(const Change& change) {
    const std::string label = change.id.label();
    if (change.op == Change::Move)
        return fmt::format("move {} to {}", Id{change.id.kind, change.from, change.id.name}.label(),
                           change.id.owner_id().label());
    if (change.op != Change::Set)
        return (change.op == Change::Add ? "add " : "remove ") + label;
    const auto shown = [&](const std::string& value) {
        return show_value(change.id.kind, change.attribute, value);
    };
    return fmt::format("set {}: {} = {}{}", label, change.attribute, shown(change.value),
                       change.old ? " (was " + shown(*change.old) + ")" : "");
}

}  // namespace nvmeqos
