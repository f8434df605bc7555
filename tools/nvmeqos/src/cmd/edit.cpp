// SPDX-License-Identifier: GPL-2.0
#include "cmd/edit.h"

#include "model/doctor/doctor_tiers.h"
#include "model/setup/changes.h"
#include "output/changes.h"
#include "output/print.h"
#include "sys/configfs.h"
#include "sys/preflight.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

std::vector<Kind> membership_kinds(Kind owner) {
    std::vector<Kind> kinds = all_kinds();
    std::erase_if(kinds, [&](Kind kind) { return schema(kind).owner != owner; });
    return kinds;
}

// Returns the memberships that the options name. The prefix is "--" for --host, and "--remove-" for
// --remove-host.
std::vector<Id> given_memberships(const Args& args, const Id& owner, const std::string& prefix) {
    std::vector<Id> ids;
    for (const Kind kind : membership_kinds(owner.kind)) {
        const std::string option = prefix + schema(kind).noun;
        for (const std::string& text : args.all(option))
            ids.push_back({kind, owner.name, parse_id(kind, option, text)});
    }
    return ids;
}

// Replaces each disk's path with its kernel name, which is what a pool lists.
void name_disks(Edit& edit, std::vector<Id>& ids, bool may_be_gone) {
    for (Id& id : ids) {
        if (id.kind != Kind::PoolDisk)
            continue;
        const std::string disk = edit.pools().disk_at(id.name, edit.live());
        if (disk.empty() && !may_be_gone)
            throw failure(id.label(), "does not exist", "see: lsblk");
        id.name = disk;
    }
}

}  // namespace

Edit::Edit(const Args& args, Kind kind, Fd waiter_lock) : args_(args) {
    (kind == Kind::Rule ? require_host : require_target)(read_modules(args.fs));
    if (kind == Kind::Pool)
        require_target_0_2(args.fs, "pools");
    lock_ = lock_configfs(args.fs);
    waiter_lock = Fd();
    std::vector<Kind> kinds = membership_kinds(kind);
    kinds.insert(kinds.begin(), kind);
    if (kind == Kind::Class)
        kinds.insert(kinds.end(), {Kind::Pool, Kind::PoolDisk});
    live_ = read_setup(args.fs, kinds);
    if (kind == Kind::Class || kind == Kind::Pool)
        pools_.emplace(args.fs);
}

Setup Edit::user_setup() const {
    Setup setup = pools_ ? pools_->user_setup(live_) : live_;
    std::erase_if(setup, [](const auto& entry) { return entry.second.contains(kLeaving); });
    return setup;
}

int Edit::commit(const Setup& user_setup) {
    const Changes changes =
        changes_between(live_, pools_ ? pools_->complete(user_setup, live_) : user_setup);
    require_support(args_.fs, changes);
    const auto change = [&] { make_changes(args_.fs, changes); };
    if (!args_.dry_run())
        pools_ ? pools_->commit(change) : change();
    print_changes(changes, args_.json(), args_.dry_run());
    return kExitOk;
}

Values given_values(const Args& args, Kind kind) {
    Values values;
    Warnings warnings;
    for (const Attribute& attribute : schema(kind).attributes) {
        const std::string name = replace_all(attribute.name, '_', '-');
        if (attribute.type == Attribute::Tos) {
            if (const auto mark = args.mark(name.substr(0, name.rfind("tos"))))
                values[attribute.name] = std::to_string(mark->tos);
        } else if (attribute.type == Attribute::Dscp) {
            if (const auto mark = args.mark())
                values[attribute.name] = std::to_string(mark->dscp());
        } else if (const std::string option = "--" + name; args.has(option)) {
            values[attribute.name] = parse_attribute(attribute, option, args.get(option), warnings);
        }
    }
    warn(warnings);
    return values;
}

std::vector<Option> membership_options(Kind kind, const std::string& value,
                                       const std::string& help) {
    const Schema& type = schema(kind);
    return {{.names = "--" + type.list + ",--" + type.noun,
             .value = value,
             .help = help + "; may be repeated",
             .repeats = true},
            {.names = "--remove-" + type.noun,
             .value = value,
             .help = "Take a " + type.noun + " out; may be repeated",
             .repeats = true}};
}

int set_object(const Args& args, const Id& id, const Values& values) {
    std::vector<Id> added = given_memberships(args, id, "--");
    std::vector<Id> removed = given_memberships(args, id, "--remove-");
    Edit edit(args, id.kind);
    name_disks(edit, added, false);
    name_disks(edit, removed, args.has("--if-exists"));
    Setup base = edit.user_setup();
    for (const Id& membership : removed) {
        const std::string what = schema(membership.kind).noun + " " + membership.name;
        if (base.erase(membership) != 0)
            continue;
        if (edit.live().contains(membership))
            throw failure(id.label(), "has " + what + " because it lies on another of its disks",
                          "take that one out, or list this one in another pool");
        if (!args.has("--if-exists"))
            throw failure(id.label(), "does not list " + what, "see: nvmeqos show");
    }
    Setup wanted = {{id, values}};
    for (const Id& membership : added) {
        wanted[membership] = {};
        for (const Id& other : args.has("--move") ? members(base, id.kind) : std::vector<Id>())
            base.erase({membership.kind, other.name, membership.name});
    }
    const Setup goal = resolve(base, wanted, false);
    const int status = edit.commit(goal);
    for (const Finding& finding : id.kind == Kind::Class ? check_limits(goal, id) : Findings())
        warn(as_warning(finding));
    return status;
}

int remove_object(const Args& args, const Id& id) {
    if (id.is_builtin())
        throw bad_input(id.label(), "cannot be removed", "set its attributes instead");
    Edit edit(args, id.kind);
    Setup goal = edit.user_setup();
    if (goal.erase(id) == 0 && !args.has("--if-exists"))
        throw failure(id.label(), "does not exist", "see: nvmeqos show");
    for (const Kind kind : membership_kinds(id.kind)) {
        for (const Id& membership : members(goal, kind, id.name))
            goal.erase(membership);
    }
    return edit.commit(goal);
}

}  // namespace nvmeqos
