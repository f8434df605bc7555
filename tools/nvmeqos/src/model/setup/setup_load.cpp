// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>

#include <cmath>
#include <set>

#include "model/base/address.h"
#include "model/base/json.h"
#include "model/base/mark.h"
#include "model/base/value.h"
#include "model/setup/setup_file.h"

namespace nvmeqos {
namespace {

constexpr size_t kLongestKey = 64;

// Returns the kinds whose lists appear inside an object. The file's top level is the object
// Kind::Nvmet.
std::vector<Kind> listed_in(Kind parent) {
    std::vector<Kind> kinds;
    for (const Kind kind : all_kinds()) {
        const Kind place =
            kind == Kind::PortQos ? Kind::Port : schema(kind).owner.value_or(Kind::Nvmet);
        if (place == parent && kind != Kind::Nvmet)
            kinds.push_back(kind);
    }
    return kinds;
}

// Returns a mark's second key: "admin_dscp" for admin_tos, and "tos" for a class's dscp.
std::string other_spelling(const Attribute& attribute) {
    if (attribute.type == Attribute::Tos)
        return attribute.name.substr(0, attribute.name.rfind("tos")) + "dscp";
    return attribute.type == Attribute::Dscp ? "tos" : "";
}

// addr_trsvcid is a number here. Its type is Text only because some transports do not use numbers.
bool is_free_text(const Attribute& attribute) {
    return attribute.type == Attribute::Version ||
           (attribute.type == Attribute::Text && attribute.name != "addr_trsvcid");
}

Strings keys_of(Kind kind) {
    const Schema& type = schema(kind);
    Strings keys = type.groups;
    keys.push_back(type.id_key);
    for (const Attribute& attribute : type.attributes) {
        if (!contains(type.groups, attribute.name.substr(0, attribute.name.find('_'))))
            keys.push_back(attribute.name);
        keys.push_back(other_spelling(attribute));
    }
    for (const Kind inner : listed_in(kind))
        keys.push_back(schema(inner).list);
    std::erase(keys, "");
    return keys;
}

class Loader {
public:
    Loader(const std::string& file, bool force, Warnings& warnings)
        : file_(file), force_(force), warnings_(warnings) {}

    Setup load(const Json& top) {
        const Id nvmet{Kind::Nvmet};
        load_object(nvmet, "", top);
        if (setup_[nvmet].empty())
            setup_.erase(nvmet);
        return std::move(setup_);
    }

private:
    struct Member {
        std::string key, place;
        const Json& value;
    };

    std::string at(const std::string& place) const {
        return place.empty() ? file_ : file_ + ": " + place;
    }

    // Returns the value as text. 80.0 and 1e9 become integers, but free text stays as written,
    // because the firmware revision 6.10 is not 6.1.
    std::string scalar(const std::string& place, const Json& value, const Attribute& of) const {
        constexpr double kExact = 9007199254740992.0;  // 2^53
        if (value.is_structured() || value.is_null())
            throw bad_input(at(place), "must be a string or a number");
        std::string text = scalar_text(value);
        const bool is_real = value.is_binary();
        if (!is_real || is_free_text(of))
            return text;
        const double number = std::strtod(text.c_str(), nullptr);
        const bool whole = std::abs(number) < kExact && number == std::trunc(number);
        return whole ? std::to_string(static_cast<int64_t>(number)) : text;
    }

    // Keys are case-insensitive, and a key whose value is null is ignored.
    std::vector<Member> members_of(const std::string& place, const Json& object) const {
        if (!object.is_object())
            throw bad_input(at(place), "must be an object: { ... }");
        std::vector<Member> found;
        std::set<std::string> seen;
        for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
            const std::string key = lower(trim(name));
            const std::string where =
                place + (place.empty() ? "" : ".") + key.substr(0, kLongestKey);
            if (!seen.insert(key).second)
                throw bad_input(at(where), "is given twice", "keep one of them");
            if (!value.is_null())
                found.push_back({key, where, value});
        }
        return found;
    }

    void load_list(Kind kind, const std::string& owner, const Member& list) {
        if (!list.value.is_array())
            throw bad_input(at(list.place), "must be a list: [ ... ]");
        std::map<std::string, std::string> places;
        for (size_t i = 0; i < list.value.size(); i++) {
            const Json& item = list.value[i];
            const std::string place = fmt::format("{}[{}]", list.place, i);
            const Id id{kind, owner, name_of(kind, place, item)};
            if (const auto [first, added] = places.emplace(id.name, place); !added)
                throw bad_input(at(place), id.label() + " is already at " + first->second,
                                "keep one of them");
            if (schema(kind).attributes.empty())
                setup_[id] = {};
            else
                load_object(id, place, item);
        }
    }

    std::string name_of(Kind kind, const std::string& place, const Json& item) const {
        const Schema& type = schema(kind);
        if (type.attributes.empty())
            return parse_id(kind, at(place), scalar(place, item, type.id));
        if (type.id_key.empty())
            return "";
        for (const Member& member : members_of(place, item)) {
            if (member.key != type.id_key)
                continue;
            std::string name =
                parse_id(kind, at(member.place), scalar(member.place, member.value, type.id));
            if (kind == Kind::Subsystem && name == kDiscoveryNqn)
                throw bad_input(at(member.place),
                                "is the discovery service's, which nvmet provides");
            return name;
        }
        throw bad_input(at(place), fmt::format("has no \"{}\"", type.id_key));
    }

    void load_object(const Id& id, const std::string& place, const Json& object) {
        const Schema& type = schema(id.kind);
        const std::vector<Member> members = members_of(place, object);
        setup_[id] = {};
        for (const Member& member : members) {
            if (contains(type.groups, member.key))
                load_group(id, member);
            else if ((type.id_key.empty() || member.key != type.id_key) &&
                     !load_inner(id, member) && !load_attribute(id, member.key, member))
                throw bad_input(at(member.place), "unknown key",
                                suggest(member.key, keys_of(id.kind)));
        }
        if (id.kind == Kind::Port || id.kind == Kind::Referral)
            complete_address(id, place + ".addr.");
        // A port with only "portid" and "qos" sets the marks without creating an nvmet port.
        if (id.kind == Kind::Port && members.size() == 2 &&
            setup_.contains({Kind::PortQos, "", id.name}))
            setup_.erase(id);
    }

    bool load_inner(const Id& id, const Member& member) {
        for (const Kind kind : listed_in(id.kind)) {
            if (member.key != schema(kind).list)
                continue;
            if (kind == Kind::PortQos)
                load_object({kind, "", id.name}, member.place, member.value);
            else
                load_list(kind, id.name, member);
            return true;
        }
        return false;
    }

    // An unknown attribute is accepted, because a newer kernel may have it, unless it looks like a
    // typo.
    void load_group(const Id& id, const Member& group) {
        const std::string prefix = group.key + "_";
        for (const Member& member : members_of(group.place, group.value)) {
            if (load_attribute(id, prefix + member.key, member))
                continue;
            Strings known;
            for (const Attribute& attribute : schema(id.kind).attributes) {
                if (attribute.name.starts_with(prefix))
                    known.push_back(attribute.name.substr(prefix.size()));
            }
            if (member.key.empty() || member.key.size() > kLongestKey ||
                member.key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") !=
                    std::string::npos ||
                !closest(member.key, known).empty() || id.kind == Kind::Host)
                throw bad_input(at(member.place), "unknown key", suggest(member.key, known));
            const Attribute any{.initial = "", .max = 255};
            store(id, prefix + member.key, member,
                  parse_attribute(any, at(member.place), scalar(member.place, member.value, any),
                                  warnings_));
        }
    }

    bool load_attribute(const Id& id, const std::string& name, const Member& member) {
        for (const Attribute& attribute : schema(id.kind).attributes) {
            if (name.empty() || (name != attribute.name && name != other_spelling(attribute)))
                continue;
            const std::string what = at(member.place);
            const std::string text = scalar(member.place, member.value, attribute);
            std::string value;
            if (attribute.type == Attribute::Tos || attribute.type == Attribute::Dscp) {
                const Mark mark = load_mark(name, what, text);
                value = std::to_string(attribute.type == Attribute::Tos ? mark.tos : mark.dscp());
            } else {  // nvmet shows a path that was never set as "(null)"
                value = parse_attribute(attribute, what, text == "(null)" ? "" : text, warnings_);
            }
            store(id, attribute.name, member, value);
            return true;
        }
        return false;
    }

    Mark load_mark(const std::string& key, const std::string& what, const std::string& text) {
        if (key.ends_with("dscp"))
            return Mark::from_dscp(parse_dscp(what, text));
        const Mark mark = parse_tos(what, text, warnings_);
        check_mark(what, mark, force_, warnings_);
        return mark;
    }

    void store(const Id& id, const std::string& name, const Member& from,
               const std::string& value) {
        if (const auto [stored, added] = setup_[id].emplace(name, value); stored->second != value)
            throw bad_input(at(from.place), "disagrees with another key that sets " + name,
                            "keep one of them");
    }

    // Fills in the default address family and service. As in nvmet, a referral or a port without
    // subsystems may have any text as its address.
    void complete_address(const Id& id, const std::string& place) {
        const std::string type = value_of(setup_, id, "addr_trtype");
        const std::string text = value_of(setup_, id, "addr_traddr");
        const bool listens =
            id.kind == Kind::Port && !members(setup_, Kind::Export, id.name).empty();
        if (!contains(Strings{"rdma", "tcp", ""}, type) || text.empty() ||
            (!to_address(text) && (!listens || type.empty())))
            return;
        const Address address =
            listens ? parse_unicast(at(place + "traddr"), text) : *to_address(text);
        const std::string family = address.v6 ? "ipv6" : "ipv4";
        Values& values = setup_[id];
        values["addr_traddr"] = address.text();
        if (values["addr_adrfam"].empty())
            values["addr_adrfam"] = family;
        if (values["addr_trsvcid"].empty())
            values["addr_trsvcid"] = kDefaultService;
        if (!listens)
            return;
        if (values["addr_adrfam"] != family)
            throw bad_input(at(place + "adrfam"), fmt::format("{} is an {} address", text, family),
                            "leave adrfam out, and it follows the address");
        parse_integer(at(place + "trsvcid"), values["addr_trsvcid"], 1, UINT16_MAX);
    }

    const std::string& file_;
    bool force_;
    Warnings& warnings_;
    Setup setup_;
};

}  // namespace

Setup load_setup(const std::string& file, const std::string& text, bool force, Warnings& warnings) {
    const JsonDocument document(file, text, JsonDocument::Reals::AsWritten);
    return Loader(file, force, warnings).load(document.root());
}

}  // namespace nvmeqos
