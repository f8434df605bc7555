// SPDX-License-Identifier: GPL-2.0
#include "model/setup/schema.h"

#include <fmt/core.h>

#include "model/base/address.h"
#include "model/base/mark.h"
#include "model/base/value.h"

namespace nvmeqos {
namespace {

std::string parse_version(const std::string& what, const std::string& text) {
    Strings parts = split(text, ".");
    if (parts.size() != 2 && parts.size() != 3)
        throw bad_input(what, quote(text) + " is not a version such as \"1.3\"");
    for (size_t i = 0; i < parts.size(); i++)
        parts[i] = std::to_string(parse_integer(what, parts[i], 0, i == 0 ? 65535 : 255));
    if (parts.size() == 3 && parts[2] == "0")
        parts.pop_back();
    return join(parts, ".");
}

std::string parse_volume(const std::string& what, const std::string& text) {
    const size_t at = text.find('@');
    if (at == std::string::npos)
        throw bad_input(what, quote(text) + " is not a volume",
                        "write the nsid, \"@\" and the subsystem: 1@nqn.2026-12.org.example:a");
    return parse_id(Kind::Namespace, what, text.substr(0, at)) + "@" +
           parse_id(Kind::Subsystem, what, text.substr(at + 1));
}

}  // namespace

const Attribute* Schema::find(const std::string& name) const {
    for (const Attribute& attribute : attributes) {
        if (attribute.name == name)
            return &attribute;
    }
    return nullptr;
}

Id Id::owner_id() const {
    return {schema(kind).owner.value(), "", owner};
}

std::string Id::path() const {
    const std::string own = schema(kind).directory + (name.empty() ? "" : "/" + name);
    return schema(kind).owner ? owner_id().path() + "/" + own : own;
}

std::string Id::label() const {
    const std::string own = schema(kind).noun + (name.empty() ? "" : " " + name);
    return schema(kind).owner ? own + " of " + owner_id().label() : own;
}

bool Id::is_builtin() const {
    return name.empty() || (kind == Kind::Class && name == "default") ||
           (kind == Kind::AnaGroup && name == "1");
}

bool Id::is_auto_pool() const {
    return kind == Kind::Pool && name.starts_with(kAutoPool);
}

std::vector<Id> members(const Setup& setup, Kind kind, const std::string& owner) {
    std::vector<Id> ids;
    for (auto it = setup.lower_bound({kind, owner, ""});
         it != setup.end() && it->first.kind == kind && it->first.owner == owner; ++it)
        ids.push_back(it->first);
    return ids;
}

std::vector<Id> all_of_kind(const Setup& setup, Kind kind) {
    std::vector<Id> ids;
    for (auto it = setup.lower_bound({kind}); it != setup.end() && it->first.kind == kind; ++it)
        ids.push_back(it->first);
    return ids;
}

std::map<std::string, std::string> owners_of(const Setup& setup, Kind kind) {
    std::map<std::string, std::string> owners;
    for (const Id& id : all_of_kind(setup, kind)) {
        if (!setup.at(id).contains(kLeaving))
            owners[id.name] = id.owner;
    }
    return owners;
}

std::string value_of(const Setup& setup, const Id& id, const std::string& attribute) {
    const auto object = setup.find(id);
    return object != setup.end() && object->second.contains(attribute)
               ? object->second.at(attribute)
               : "";
}

std::string setting_of(const Setup& setup, const Id& id, const std::string& attribute) {
    const std::string value = value_of(setup, id, attribute);
    return value.empty() ? schema(id.kind).find(attribute)->initial : value;
}

uint64_t number_of(const Setup& setup, const Id& id, const std::string& attribute) {
    return to_unsigned(setting_of(setup, id, attribute)).value_or(0);
}

int integer_of(const Setup& setup, const Id& id, const std::string& attribute) {
    return static_cast<int>(to_signed(setting_of(setup, id, attribute)).value_or(-1));
}

bool is_initial(Kind kind, const std::string& attribute, const std::string& value) {
    const Attribute* known = schema(kind).find(attribute);
    return known != nullptr && known->initial != nullptr && value == known->initial;
}

std::string volume_name(const Id& ns) {
    return ns.name + "@" + ns.owner;
}

Id volume_id(const std::string& name) {
    const size_t at = name.find('@');
    return {Kind::Namespace, name.substr(at + 1), name.substr(0, at)};
}

bool means_unspecified(Kind kind, const std::string& attribute, const std::string& value) {
    return value.empty() ? !is_qos(kind) && !is_secret(attribute)
                         : attribute.starts_with("param_") && value == "-1";
}

bool is_secret(const std::string& attribute) {
    return attribute.ends_with("_key");
}

std::string show_value(Kind kind, const std::string& attribute, const std::string& value) {
    const Attribute* known = schema(kind).find(attribute);
    const int number = static_cast<int>(to_signed(value).value_or(-1));
    if (value.empty())
        return "none";
    if (is_secret(attribute))
        return kHidden;
    if (known != nullptr && known->type == Attribute::Tos)
        return number < 0 ? "not set"
                          : fmt::format("{}, DSCP {}", number, describe_dscp(Mark{number}.dscp()));
    if (known != nullptr && known->type == Attribute::Dscp)
        return number < 0
                   ? "not set"
                   : fmt::format("{}, tos {}", describe_dscp(number), Mark::from_dscp(number).tos);
    return value;
}

std::string parse_id(Kind kind, const std::string& what, const std::string& text) {
    const Attribute& id = schema(kind).id;
    if (id.type == Attribute::Int)
        return std::to_string(parse_integer(what, text, id.min, id.max));
    if (kind == Kind::ClassNamespace)
        return parse_volume(what, trim(text));
    return (kind == Kind::PoolDisk ? parse_text : parse_name)(what, trim(text), id.max);
}

std::string parse_attribute(const Attribute& attribute, const std::string& what,
                            const std::string& text, Warnings& warnings) {
    const std::string value = trim(text);
    if (value.empty() && attribute.initial != nullptr && *attribute.initial == '\0')
        return "";
    switch (attribute.type) {
    case Attribute::Tos:
        return std::to_string(parse_tos(what, value, warnings).tos);
    case Attribute::Dscp:
        return std::to_string(parse_dscp(what, value));
    case Attribute::Int:
        return std::to_string(parse_integer(what, value, attribute.min, attribute.max));
    case Attribute::Quantity: {
        const std::string number = std::to_string(parse_quantity(what, value));
        if (attribute.max != 0)
            parse_integer(what, number, 0, attribute.max);
        return number;
    }
    case Attribute::Bool:
        return parse_bool(what, value) ? "1" : "0";
    case Attribute::Choice:
        if (!contains(attribute.choices, lower(value)))
            throw bad_input(what, "unknown value " + quote(value),
                            suggest(value, attribute.choices));
        return lower(value);
    case Attribute::Ip:
        return parse_unicast(what, value).text();
    case Attribute::Group:
        return parse_multicast(what, value, "give one such as 239.255.44.20, or \"\" for none")
            .text();
    case Attribute::Uuid:
        return parse_uuid(what, value);
    case Attribute::Key:
        return parse_secret(what, value);
    case Attribute::Oui:
        return fmt::format("0x{:06x}", parse_integer(what, value, 0, 0xffffff));
    case Attribute::Version:
        return parse_version(what, value);
    case Attribute::Text:
        break;
    }
    return parse_text(what, value, attribute.max);
}

}  // namespace nvmeqos
