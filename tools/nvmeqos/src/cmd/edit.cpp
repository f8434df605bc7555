// SPDX-License-Identifier: GPL-2.0
#include "cmd/edit.h"

#include "model/changes.h"
#include "output/changes.h"
#include "output/print.h"
#include "sys/configfs.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

// One locked read, change and write of the objects of a kind.
class Edit {
public:
    Edit(const Args& args, Kind kind) : args_(args) {
        (kind == Kind::Rule ? require_host : require_target)(read_modules(args.fs));
        lock_ = lock_configfs(args.fs);
        live_ = read_setup(args.fs, {kind, Kind::ClassHost});
    }

    const Setup& live() const { return live_; }

    int commit(const Setup& goal) const {
        const Changes changes = changes_between(live_, goal);
        if (!args_.dry_run())
            make_changes(args_.fs, changes);
        print_changes(changes, args_.json(), args_.dry_run());
        return kExitOk;
    }

private:
    const Args& args_;
    Fd lock_;
    Setup live_;
};

}  // namespace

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

int set_object(const Args& args, const Id& id, const Values& values, const Strings& add_hosts,
               const Strings& remove_hosts) {
    Setup wanted = {{id, values}};
    for (const std::string& host : add_hosts)
        wanted[{Kind::ClassHost, id.name, host}] = {};
    const Edit edit(args, id.kind);
    Setup base = edit.live();
    for (const std::string& host : remove_hosts) {
        if (base.erase({Kind::ClassHost, id.name, host}) == 0)
            throw failure(id.label(), "does not list host " + host, "see: nvmeqos show");
    }
    return edit.commit(resolve(base, wanted, false));
}

int remove_object(const Args& args, const Id& id) {
    if (id.is_builtin())
        throw bad_input(id.label(), "cannot be removed", "set its attributes instead");
    const Edit edit(args, id.kind);
    Setup goal = edit.live();
    if (goal.erase(id) == 0)
        throw failure(id.label(), "does not exist", "see: nvmeqos show");
    for (const Id& host : members(goal, Kind::ClassHost, id.name))
        goal.erase(host);
    return edit.commit(goal);
}

}  // namespace nvmeqos
