// SPDX-License-Identifier: GPL-2.0
#include "sys/configfs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "model/base/address.h"
#include "sys/change_failure.h"
#include "sys/kernel_log.h"

namespace nvmeqos {
namespace {

// Accepts the schema's attributes, and any that a newer nvmet adds to the same groups.
bool belongs_in_setup(const Schema& type, const std::string& name) {
    return type.find(name) != nullptr ||
           (contains(name, "_") && contains(type.groups, name.substr(0, name.find('_'))));
}

Values read_raw_values(const Fs& fs, const Id& id) {
    const Schema& type = schema(id.kind);
    const std::string directory = directory_of(id) + "/";
    Values values;
    for (const std::string& name : type.attributes.empty() ? Strings() : fs.list(directory)) {
        if (belongs_in_setup(type, name) &&
            (type.find(name) != nullptr || fs.is_writable_attribute(directory + name)))
            values[name] = fs.read_or(directory + name);
    }
    return values;
}

// Rewrites values as load_setup() gives them, so that equal values compare equal.
void normalise(Values& values) {
    for (auto& [name, value] : values) {
        if (const auto address = name.ends_with("traddr") ? to_address(value) : std::nullopt)
            value = address->text();
        else if (value == "(null)")
            value.clear();
    }
}

void read_members(const Fs& fs, Kind kind, const std::string& owner, Setup& setup) {
    const Id all{kind, owner, ""};
    const bool single = kind == Kind::Nvmet || kind == Kind::Passthru;
    if (single && fs.exists(directory_of(all)))
        setup[all] = read_raw_values(fs, all);
    for (const std::string& name : single ? Strings() : fs.list(directory_of(all)))
        setup[{kind, owner, name}] = read_raw_values(fs, {kind, owner, name});
}

// Marks the old membership of an interrupted move. Two owners list one name only between the last
// two steps of a move.
void mark_leaving(const Fs& fs, Kind kind, Setup& setup) {
    std::map<std::string, int> owners;
    const std::vector<Id> ids = all_of_kind(setup, kind);
    for (const Id& id : ids)
        owners[id.name]++;
    for (const Id& id : ids) {
        if (owners[id.name] > 1 && fs.read_or(directory_of(id) + "/" + kLeaving) == "1") {
            setup[id][kLeaving] = "1";
            owners[id.name]--;
        }
    }
}

// Before version 0.2 the module has no `leaving` attribute, so the name briefly has no owner.
void move_membership(const Fs& fs, const std::string& from, const std::string& to) {
    const std::string leaving = from + "/" + kLeaving;
    const bool one_step = fs.exists(leaving);
    one_step ? fs.write(leaving, "1") : fs.remove_directory(from);
    try {
        fs.make_directory(to);
    } catch (const Error&) {
        one_step ? fs.write(leaving, "0") : fs.make_directory(from);
        throw;
    }
    if (one_step)
        fs.remove_directory(from);
}

void make_change(const Fs& fs, const Change& change) {
    const std::string directory = directory_of(change.id);
    const auto links_to = schema(change.id.kind).links_to;
    if (change.op == Change::Set) {
        // nvmet clears a key when it is given an empty C string.
        const bool forget = is_secret(change.attribute) && change.value.empty() && !fs.is_plain();
        fs.write(directory + "/" + change.attribute, forget ? std::string(1, '\0') : change.value);
    } else if (change.op == Change::Move) {
        move_membership(fs, directory_of({change.id.kind, change.from, change.id.name}), directory);
    } else if (links_to && change.op == Change::Add) {
        fs.link(directory_of({*links_to, "", change.id.name}), directory);
    } else if (links_to) {
        fs.unlink(directory);
    } else if (change.op == Change::Add) {
        fs.make_directory(directory);
    } else if (!change.id.is_builtin()) {
        fs.remove_directory(directory);
    }
}

// Throws an Error that says why it failed.
void try_change(const Fs& fs, const KernelLog& log, const Change& change) {
    log.skip_to_end();
    try {
        make_change(fs, change);
    } catch (const Error& error) {
        throw explain_change_failure(fs, change, error, log.quotation());
    }
}

// Undoes the changes, newest first. Returns a line for each that could not be undone.
Strings roll_back(const Fs& fs, const Changes& made) {
    Strings lines;
    for (auto change = made.rbegin(); change != made.rend(); ++change) {
        try {
            for (const Change& back : inverse(*change))
                make_change(fs, back);
        } catch (const Error& stuck) {
            lines.push_back(fmt::format("could not undo \"{}\": {}", describe(*change),
                                        std::strerror(stuck.code())));
        }
    }
    return lines;
}

// Undoes the changes to one object. If it is a port, later changes restore the exports that are
// wanted.
void roll_back_object(const Fs& fs, const Id& id, const Setup& live, const Setup& goal,
                      Changes& made, Partial& partial) {
    const auto others = [&](const Change& change) {
        return revokes_access(change, live, goal) ||
               (change.id != id && (!schema(change.id.kind).owner || change.id.owner_id() != id));
    };
    const auto first = std::stable_partition(made.begin(), made.end(), others);
    for (const std::string& line : roll_back(fs, Changes(first, made.end())))
        partial.leave_out(id, Error(kExitFailed, line, ""));
    made.erase(first, made.end());
}

}  // namespace

std::string directory_of(const Id& id) {
    return fmt::format("{}/{}", kConfigfs, id.path());
}

Values read_values(const Fs& fs, const Id& id) {
    Values values = read_raw_values(fs, id);
    normalise(values);
    return values;
}

Setup read_raw_setup(const Fs& fs, const std::vector<Kind>& kinds) {
    Setup setup;
    for (const Kind kind : kinds) {
        if (!schema(kind).owner) {
            read_members(fs, kind, "", setup);
            continue;
        }
        for (const Id& owner : members(setup, *schema(kind).owner))
            read_members(fs, kind, owner.name, setup);
        if (is_membership(kind))
            mark_leaving(fs, kind, setup);
    }
    return setup;
}

Setup read_setup(const Fs& fs, const std::vector<Kind>& kinds) {
    Setup setup = read_raw_setup(fs, kinds);
    for (auto& [id, values] : setup)
        normalise(values);
    return setup;
}

Fd lock_configfs(const Fs& fs) {
    Fd fd(open(fs.path(kConfigfs).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!fd || flock(fd.get(), LOCK_EX) != 0)
        throw os_failure(fs.path(kConfigfs), errno);
    return fd;
}

Changes make_changes(const Fs& fs, const Changes& changes, const Skip& skip) {
    const KernelLog log(fs);
    Changes made;
    try {
        for (const Change& change : changes) {
            if (skip && skip(change))
                continue;
            try_change(fs, log, change);
            made.push_back(change);
        }
    } catch (const Error& error) {
        const Strings stuck = roll_back(fs, made);
        throw Error(kExitFailed, error.what(),
                    error.remedy() + "\n" +
                        (stuck.empty() ? "the set-up is as it was before" : join(stuck, "\n")));
    }
    return made;
}

Changes make_changes_partial(const Fs& fs, const Changes& changes, const Setup& live,
                             const Setup& goal, Partial& partial, const Skip& skip) {
    const KernelLog log(fs);
    Changes made;
    // Returns whether any changes were rolled back.
    const auto attempt = [&](const Change& change) {
        if (!partial.allows(change, live, goal) || skip(change))
            return false;
        try {
            try_change(fs, log, change);
            made.push_back(change);
            return false;
        } catch (const Error& error) {
            const bool port_listens =
                change.id.kind == Kind::Export &&
                !fs.list(directory_of({Kind::Export, change.id.owner})).empty();
            if (port_listens) {
                partial.leave_out(change.id, error);
                return false;
            }
            const std::optional<Id> abandoned = partial.fail(change, error, goal);
            if (abandoned)
                roll_back_object(fs, *abandoned, live, goal, made, partial);
            return abandoned.has_value();
        }
    };
    for (const Change& change : changes) {
        // If the port could not listen with its new settings, retry the export with the old ones.
        if (attempt(change) && change.id.kind == Kind::Export)
            attempt(change);
    }
    return made;
}

}  // namespace nvmeqos
