// SPDX-License-Identifier: GPL-2.0
#include "model/state/views.h"

#include <algorithm>

namespace nvmeqos {
namespace {

Strings names_of(const Setup& setup, Kind kind, const std::string& owner = "") {
    Strings names;
    for (const Id& id : members(setup, kind, owner))
        names.push_back(id.name);
    std::sort(names.begin(), names.end(), natural_less);
    return names;
}

// Reads the attributes of one object.
struct Object {
    const Setup& setup;
    Id id;

    std::string text(const char* name) const { return setting_of(setup, id, name); }
    uint64_t count(const char* name) const { return number_of(setup, id, name); }
    int integer(const char* name) const { return integer_of(setup, id, name); }
    Mark mark(const char* name) const { return {integer(name)}; }
    Strings list(Kind kind) const { return names_of(setup, kind, id.name); }
};

}  // namespace

std::vector<Port> ports_of(const Setup& setup) {
    std::map<int64_t, Port> by_id;
    for (const std::string& name : names_of(setup, Kind::Port)) {
        const Object object{setup, {Kind::Port, "", name}};
        Port& port = by_id[to_signed(name).value_or(0)];
        port.has_nvmet = true;
        port.trtype = object.text("addr_trtype");
        port.traddr = object.text("addr_traddr");
        port.trsvcid = object.text("addr_trsvcid");
        port.subsystems = object.list(Kind::Export);
    }
    for (const std::string& name : names_of(setup, Kind::PortQos)) {
        const Object object{setup, {Kind::PortQos, "", name}};
        Port& port = by_id[to_signed(name).value_or(0)];
        port.tos = object.mark("tos");
        port.tos_policy = object.text("tos_policy");
        port.announce = object.text("announce");
    }
    std::vector<Port> ports;
    for (auto& [id, port] : by_id) {
        port.id = static_cast<int>(id);
        ports.push_back(std::move(port));
    }
    return ports;
}

std::vector<Class> classes_of(const Setup& setup) {
    std::vector<Class> classes;
    for (const std::string& name : names_of(setup, Kind::Class)) {
        const Object object{setup, {Kind::Class, "", name}};
        classes.push_back({.name = name,
                           .dscp = object.integer("dscp"),
                           .weight = object.integer("weight"),
                           .max_iops = object.count("max_iops"),
                           .max_bps = object.count("max_bps"),
                           .max_read_bps = object.count("max_read_bps"),
                           .max_write_bps = object.count("max_write_bps"),
                           .hosts = object.list(Kind::ClassHost),
                           .description = object.text("description"),
                           .per = object.text("per"),
                           .min_iops = object.count("min_iops"),
                           .min_bps = object.count("min_bps"),
                           .burst_iops = object.count("burst_iops"),
                           .burst_bps = object.count("burst_bps"),
                           .burst_seconds = object.count("burst_seconds"),
                           .latency_us = object.count("latency_us"),
                           .ionice = object.count("ionice") != 0,
                           .subsystems = object.list(Kind::ClassSubsystem),
                           .namespaces = object.list(Kind::ClassNamespace)});
    }
    return classes;
}

std::vector<Pool> pools_of(const Setup& setup) {
    std::vector<Pool> pools;
    for (const std::string& name : names_of(setup, Kind::Pool)) {
        const Object object{setup, {Kind::Pool, "", name}};
        pools.push_back({.name = name,
                         .description = object.text("description"),
                         .disks = object.list(Kind::PoolDisk),
                         .command_cost = object.count("command_cost"),
                         .write_cost = object.count("write_cost"),
                         .flush_cost = object.count("flush_cost"),
                         .discard_cost = object.count("discard_cost")});
    }
    return pools;
}

std::vector<Rule> rules_of(const Setup& setup) {
    std::vector<Rule> rules;
    for (const std::string& name : names_of(setup, Kind::Rule)) {
        const Object object{setup, {Kind::Rule, "", name}};
        rules.push_back({.name = name,
                         .subsysnqn = object.text("subsysnqn"),
                         .traddr = object.text("traddr"),
                         .tos = object.mark("tos"),
                         .admin_tos = object.mark("admin_tos"),
                         .read_tos = object.mark("read_tos"),
                         .poll_tos = object.mark("poll_tos")});
    }
    return rules;
}

}  // namespace nvmeqos
