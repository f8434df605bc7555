// SPDX-License-Identifier: GPL-2.0
// Describes the configfs objects that make up a set-up, and their attributes. This one table is
// used to read, validate, compare and save them.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/base/error.h"
#include "model/base/text.h"

namespace nvmeqos {

// Objects are created in this order, so marks and classes are in place before any port listens.
enum class Kind {
    Class,
    ClassHost,
    ClassSubsystem,
    ClassNamespace,  // named <nsid>@<nqn>
    Pool,
    PoolDisk,  // named as in the kernel, but by a path in a set-up file
    Rule,
    PortQos,
    Nvmet,
    Host,
    Subsystem,
    AllowedHost,
    Namespace,
    Passthru,
    Port,
    AnaGroup,
    Referral,
    Export,  // a subsystem on a port
};

struct Attribute {
    enum Type { Tos, Dscp, Int, Quantity, Bool, Choice, Text, Ip, Group, Uuid, Key, Oui, Version };

    std::string name;
    Type type = Text;
    const char* initial = nullptr;  // a new object's value, if that is known
    int64_t min = 0, max = 0;       // of an Int; max also bounds a Text or a Quantity
    Strings choices;
    bool locked = false;     // cannot change while its object is enabled or listening
    bool since_0_2 = false;  // nvmeqos-target has it only since version 0.2
};

struct Schema {
    std::string noun;
    std::optional<Kind> owner;
    std::string directory;  // under configfs, or under the owner
    std::string list;       // its key in the file
    std::string id_key;
    Attribute id;
    std::optional<Kind> links_to;
    Strings groups;                     // nvmetcli writes addr_traddr as "addr": {"traddr"}
    std::vector<Attribute> attributes;  // in the order they must be written

    const Attribute* find(const std::string& name) const;
};

const Schema& schema(Kind kind);
std::vector<Kind> all_kinds();
std::vector<Kind> qos_kinds();
inline bool is_qos(Kind kind) {
    return kind <= Kind::PortQos;
}
// A membership is a host, subsystem or namespace in a class, or a disk in a pool. Each name has at
// most one owner, and can move to another.
inline bool is_membership(Kind kind) {
    return is_qos(kind) && schema(kind).owner;
}
// nvmeqos-target has these kinds only since version 0.2.
inline bool is_since_0_2(Kind kind) {
    return kind >= Kind::ClassSubsystem && kind <= Kind::PoolDisk;
}

struct Id {
    Kind kind{};
    std::string owner;  // the name of the class, pool, subsystem or port it is in
    std::string name;   // empty where there can be only one

    std::string path() const;  // under /sys/kernel/config
    std::string label() const;
    Id owner_id() const;
    bool is_builtin() const;    // the kernel makes it, and it cannot be removed
    bool is_auto_pool() const;  // `pool sync` makes it, and decides which disks it has
    auto operator<=>(const Id&) const = default;
};

inline constexpr std::string_view kAutoPool = "auto-";

// A membership has this attribute in a Setup only if a second owner lists the same name, which an
// interrupted move causes.
inline constexpr const char* kLeaving = "leaving";

using Values = std::map<std::string, std::string>;
using Setup = std::map<Id, Values>;

// Returns the objects of one kind in one owner, sorted by name.
std::vector<Id> members(const Setup& setup, Kind kind, const std::string& owner = "");
// Returns the objects of one kind in all owners.
std::vector<Id> all_of_kind(const Setup& setup, Kind kind);
// Maps each member's name to its owner, for one kind of membership.
std::map<std::string, std::string> owners_of(const Setup& setup, Kind kind);
// Returns "" if the set-up has no such object or value.
std::string value_of(const Setup& setup, const Id& id, const std::string& attribute);
// These three return the attribute's initial value if the set-up has none.
std::string setting_of(const Setup& setup, const Id& id, const std::string& attribute);
uint64_t number_of(const Setup& setup, const Id& id, const std::string& attribute);
int integer_of(const Setup& setup, const Id& id, const std::string& attribute);  // may be -1
bool is_initial(Kind kind, const std::string& attribute, const std::string& value);
// Returns whether a value in a file means "keep what the kernel has". That holds for a param_ of
// -1, which the kernel fills in, and for an empty value, except that our attributes and the keys
// can be cleared.
bool means_unspecified(Kind kind, const std::string& attribute, const std::string& value);
bool is_secret(const std::string& attribute);
// Formats a value for display. A mark is shown as TOS and DSCP, and a secret is hidden.
std::string show_value(Kind kind, const std::string& attribute, const std::string& value);

// These convert between an nvmet namespace and "<nsid>@<nqn>", the name that a class lists.
std::string volume_name(const Id& ns);
Id volume_id(const std::string& name);

// Both return the value as the kernel shows it. On bad input they throw an Error that names `what`.
std::string parse_id(Kind kind, const std::string& what, const std::string& text);
std::string parse_attribute(const Attribute& attribute, const std::string& what,
                            const std::string& text, Warnings& warnings);

}  // namespace nvmeqos
