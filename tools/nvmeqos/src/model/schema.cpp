// SPDX-License-Identifier: GPL-2.0
#include "model/schema.h"

#include <fmt/core.h>

#include "model/address.h"
#include "model/mark.h"
#include "model/value.h"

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

std::vector<Id> members(const Setup& setup, Kind kind, const std::string& owner) {
    std::vector<Id> ids;
    for (auto it = setup.lower_bound({kind, owner, ""});
         it != setup.end() && it->first.kind == kind && it->first.owner == owner; ++it)
        ids.push_back(it->first);
    return ids;
}

std::string value_of(const Setup& setup, const Id& id, const std::string& attribute) {
    const auto object = setup.find(id);
    return object != setup.end() && object->second.contains(attribute)
               ? object->second.at(attribute)
               : "";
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
    return parse_name(what, trim(text), id.max);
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
    case Attribute::Quantity:
        return std::to_string(parse_quantity(what, value));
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
