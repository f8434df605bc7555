// SPDX-License-Identifier: GPL-2.0
#include "sys/configfs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>

#include "model/address.h"

namespace nvmeqos {
namespace {

std::string directory_of(const Id& id) {
    return fmt::format("{}/{}", kConfigfs, id.path());
}

// Our tables' attributes, and any others that a newer nvmet has in the same groups.
bool belongs_in_setup(const Schema& type, const std::string& name) {
    return type.find(name) != nullptr ||
           (contains(name, "_") && contains(type.groups, name.substr(0, name.find('_'))));
}

Values read_values(const Fs& fs, const Id& id) {
    const Schema& type = schema(id.kind);
    const std::string directory = directory_of(id) + "/";
    Values values;
    for (const std::string& name : type.attributes.empty() ? Strings() : fs.list(directory)) {
        if (!belongs_in_setup(type, name) ||
            (type.find(name) == nullptr && !fs.is_writable_attribute(directory + name)))
            continue;
        std::string value = fs.read_or(directory + name);
        if (const auto address = name.ends_with("traddr") ? to_address(value) : std::nullopt)
            value = address->text();
        values[name] = value == "(null)" ? "" : value;
    }
    return values;
}

void read_members(const Fs& fs, Kind kind, const std::string& owner, Setup& setup) {
    const Id all{kind, owner, ""};
    const bool single = kind == Kind::Nvmet || kind == Kind::Passthru;
    if (single && fs.exists(directory_of(all)))
        setup[all] = read_values(fs, all);
    for (const std::string& name : single ? Strings() : fs.list(directory_of(all)))
        setup[{kind, owner, name}] = read_values(fs, {kind, owner, name});
}

// Two owners list one name only between the last two steps of a move.
void mark_taken_over(const Fs& fs, Kind kind, Setup& setup) {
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

// Without `leaving`, as in the module's first release, the name has no owner for a moment.
void move_listing(const Fs& fs, const std::string& from, const std::string& to) {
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
        // nvmet forgets a key when it is given an empty C string.
        const bool forget = is_secret(change.attribute) && change.value.empty() && !fs.is_plain();
        fs.write(directory + "/" + change.attribute, forget ? std::string(1, '\0') : change.value);
    } else if (change.op == Change::Move) {
        move_listing(fs, directory_of({change.id.kind, change.from, change.id.name}), directory);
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

// The cause and the remedy, where the errno's own words would not help.
std::pair<std::string, std::string> explain(const Change& change, const Error& error) {
    const int code = error.code();
    const std::string& name = change.attribute;
    const std::string words = std::strerror(code);
    if ((code == EACCES || code == EPERM) && geteuid() != 0)
        return {words, error.remedy()};
    if (code == EOPNOTSUPP && (name == "tos_policy" || change.id.kind == Kind::Export))
        return {"only RoCE shows the target a host's mark, and this port's device is not RoCE",
                "use the override policy"};
    if (code == EEXIST && is_qos(change.id.kind))
        return {"another class or pool has just taken it", "see: nvmeqos show"};
    if (code == ENOENT && change.op == Change::Set && name != "enable")
        return {"this kernel has no such attribute", "take it out of the file"};
    // The RDMA CM gives the second errno when one of the two listens on every address.
    if (code == EADDRINUSE || code == EADDRNOTAVAIL)
        return {"something else listens on that address and port", "see: rdma resource show cm_id"};
    if (change.id.kind == Kind::Export && code == ENODEV)
        return {"the port's address is on no RDMA device", "see: rdma link show"};
    const Strings identity = {"attr_serial", "attr_model", "attr_version", "attr_firmware",
                              "attr_ieee_oui"};
    if (code == EINVAL && change.old && contains(identity, name))
        return {words, "nvmet fixes a subsystem's identity once a host has seen it"};
    return {words, "the kernel may say more: sudo dmesg | tail"};
}

}  // namespace

Setup read_setup(const Fs& fs, const std::vector<Kind>& kinds) {
    Setup setup;
    for (const Kind kind : kinds) {
        if (!schema(kind).owner) {
            read_members(fs, kind, "", setup);
            continue;
        }
        for (const Id& owner : members(setup, *schema(kind).owner))
            read_members(fs, kind, owner.name, setup);
        if (is_listing(kind))
            mark_taken_over(fs, kind, setup);
    }
    return setup;
}

Fd lock_configfs(const Fs& fs) {
    Fd fd(open(fs.path(kConfigfs).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!fd || flock(fd.get(), LOCK_EX) != 0)
        throw os_failure(fs.path(kConfigfs), errno);
    return fd;
}

void make_changes(const Fs& fs, const Changes& changes,
                  const std::function<bool(const Change&)>& skip) {
    size_t done = 0;
    try {
        for (; done < changes.size(); done++) {
            if (!skip || !skip(changes[done]))
                make_change(fs, changes[done]);
        }
    } catch (const Error& error) {
        const Change& failed = changes[done];
        const auto [cause, remedy] = explain(failed, error);
        Strings lines = {remedy};
        while (done-- > 0) {
            try {
                for (const Change& back : inverse(changes[done]))
                    make_change(fs, back);
            } catch (const Error& stuck) {
                lines.push_back(fmt::format("could not undo \"{}\": {}", describe(changes[done]),
                                            std::strerror(stuck.code())));
            }
        }
        if (lines.size() == 1)
            lines.emplace_back("the set-up is as it was before");
        throw failure("cannot " + describe(failed), cause, join(lines, "\n"));
    }
}

}  // namespace nvmeqos
