// SPDX-License-Identifier: GPL-2.0
// The configfs objects that make up a set-up, and their attributes. Reading, validating,
// comparing and saving all go by this one table.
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

// In the order they are made: marks and classes are in place before any port listens.
enum class Kind {
    Class,
    ClassHost,
    ClassSubsystem,
    ClassNamespace,  // named <nsid>@<nqn>
    Pool,
    PoolDisk,  // by its kernel name, but by a path in a set-up file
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
    const char* initial = nullptr;  // what a new object has, where that is certain
    int64_t min = 0, max = 0;       // of an Int; max also bounds a Text or a Quantity
    Strings choices;
    bool locked = false;     // cannot change while its object is in service
    bool since_0_2 = false;  // the first release of nvmeqos-target lacks it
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
// What a class or a pool lists. Each name has one owner at most, and can move to another.
inline bool is_membership(Kind kind) {
    return is_qos(kind) && schema(kind).owner;
}
// The first release of nvmeqos-target lacks these.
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

// The only value of a listing that another owner has taken over. An interrupted move leaves one.
inline constexpr const char* kLeaving = "leaving";

using Values = std::map<std::string, std::string>;
using Setup = std::map<Id, Values>;

// The objects of one kind in one owner, by name.
std::vector<Id> members(const Setup& setup, Kind kind, const std::string& owner = "");
// The objects of one kind in all owners.
std::vector<Id> all_of_kind(const Setup& setup, Kind kind);
// The owner of each name that is listed, for a kind of listing.
std::map<std::string, std::string> owners_of(const Setup& setup, Kind kind);
// "" if the set-up has no such object or value.
std::string value_of(const Setup& setup, const Id& id, const std::string& attribute);
// The same, but an attribute that is not there has its initial value.
std::string setting_of(const Setup& setup, const Id& id, const std::string& attribute);
uint64_t number_of(const Setup& setup, const Id& id, const std::string& attribute);
int integer_of(const Setup& setup, const Id& id, const std::string& attribute);  // may be -1
bool is_initial(Kind kind, const std::string& attribute, const std::string& value);
// The kernel fills in a parameter of -1, and only our attributes and keys can be emptied. Elsewhere
// a file means "whatever it is" by both.
bool means_unspecified(Kind kind, const std::string& attribute, const std::string& value);
bool is_secret(const std::string& attribute);
// A value for people: marks as TOS and DSCP, secrets hidden.
std::string show_value(Kind kind, const std::string& attribute, const std::string& value);

// A namespace of nvmet as a class lists it, and back.
std::string volume_name(const Id& ns);
Id volume_id(const std::string& name);

// Each returns the form the kernel shows, or refuses the text, naming `what`.
std::string parse_id(Kind kind, const std::string& what, const std::string& text);
std::string parse_attribute(const Attribute& attribute, const std::string& what,
                            const std::string& text, Warnings& warnings);

}  // namespace nvmeqos
