// SPDX-License-Identifier: GPL-2.0
#include "model/base/json.h"
#include "model/setup/setup_file.h"

namespace nvmeqos {
namespace {

bool is_untouched(const Id& id, const Values& values) {
    for (const auto& [name, value] : values) {
        if (!is_initial(id.kind, name, value))
            return false;
    }
    return true;
}

Json number(const std::string& text) {
    const auto value = to_unsigned(text);
    return value ? Json(value) : to_signed(text) ? Json(to_signed(text)) : Json(text);
}

// As in nvmetcli's files, values inside a group are strings, and those outside are numbers.
void add_values(Json& object, const Id& id, const Values& values) {
    const Schema& type = schema(id.kind);
    for (const auto& [name, value] : values) {
        const std::string group = name.substr(0, name.find('_'));
        if (!contains(type.groups, group) || (value.empty() && !is_secret(name)))
            continue;
        object[group][name.substr(group.size() + 1)] = value;
    }
    for (const Attribute& attribute : type.attributes) {
        const std::string& name = attribute.name;
        if (!values.contains(name) || contains(type.groups, name.substr(0, name.find('_'))))
            continue;
        const bool text = attribute.type == Attribute::Text;
        object[name] = text ? Json(values.at(name)) : number(values.at(name));
    }
}

Json save_list(const Setup& setup, Kind kind, const std::string& owner);

Json save_object(const Setup& setup, const Id& id) {
    const Schema& type = schema(id.kind);
    if (type.attributes.empty())
        return id.name;
    Json object = Json::object();
    if (!type.id_key.empty())
        object[type.id_key] = type.id.type == Attribute::Int ? number(id.name) : id.name;
    if (setup.contains(id))
        add_values(object, id, setup.at(id));
    for (const Kind inner : all_kinds()) {
        if (schema(inner).owner != id.kind || !setup.contains(id))
            continue;
        Json list = save_list(setup, inner, id.name);
        if (inner != Kind::Passthru || !list.empty())
            object[schema(inner).list] = std::move(list);
    }
    if (const Id qos{Kind::PortQos, "", id.name}; id.kind == Kind::Port && setup.contains(qos))
        object["qos"] = save_object(setup, qos);
    return object;
}

Json save_list(const Setup& setup, Kind kind, const std::string& owner) {
    Json list = Json::array();
    for (const Id& id : members(setup, kind, owner)) {
        if (id.is_builtin() ? !is_untouched(id, setup.at(id)) : !setup.at(id).contains(kLeaving))
            list.push_back(save_object(setup, id));
    }
    if (kind != Kind::Port)
        return list;
    for (const Id& qos : members(setup, Kind::PortQos)) {
        if (!setup.contains({kind, "", qos.name}))
            list.push_back(save_object(setup, {kind, "", qos.name}));
    }
    return list;
}

}  // namespace

std::string save_setup(const Setup& setup, bool qos_only) {
    Json top = Json::object();
    if (const Id nvmet{Kind::Nvmet}; setup.contains(nvmet) && !is_untouched(nvmet, setup.at(nvmet)))
        add_values(top, nvmet, setup.at(nvmet));
    for (const Kind kind :
         {Kind::Host, Kind::Subsystem, Kind::Port, Kind::Class, Kind::Pool, Kind::Rule}) {
        if (!qos_only || is_qos(kind) || kind == Kind::Port)
            top[schema(kind).list] = save_list(setup, kind, "");
    }
    return format_json(top) + "\n";
}

bool holds_secrets(const Setup& setup) {
    for (const auto& [id, values] : setup) {
        for (const auto& [name, value] : values) {
            if (is_secret(name) && !value.empty())
                return true;
        }
    }
    return false;
}

}  // namespace nvmeqos
