// SPDX-License-Identifier: GPL-2.0
#include "sys/snapshot.h"

#include <fmt/core.h>

#include "model/rdma/drivers.h"
#include "model/setup/schema.h"
#include "sys/rdma.h"

namespace nvmeqos {
namespace {

constexpr const char* kNvmet = "/sys/kernel/config/nvmet";
constexpr const char* kTarget = "/sys/kernel/config/nvmeqos_target";
constexpr const char* kHost = "/sys/kernel/config/nvmeqos_host";

Mark read_mark(const Fs& fs, const std::string& file) {
    return {static_cast<int>(fs.read_int(file, -1))};
}

uint64_t read_count(const Fs& fs, const std::string& file) {
    return to_unsigned(fs.read_or(file)).value_or(0);
}

void read_tier(const Fs& fs, const std::string& dir, Class& entry) {
    entry.description = fs.read_or(dir + "description");
    entry.per = fs.read_or(dir + "per", entry.per);
    entry.min_iops = read_count(fs, dir + "min_iops");
    entry.min_bps = read_count(fs, dir + "min_bps");
    entry.burst_iops = read_count(fs, dir + "burst_iops");
    entry.burst_bps = read_count(fs, dir + "burst_bps");
    entry.burst_seconds =
        to_unsigned(fs.read_or(dir + "burst_seconds")).value_or(entry.burst_seconds);
    entry.latency_us = read_count(fs, dir + "latency_us");
    entry.ionice = read_count(fs, dir + "ionice") != 0;
    entry.subsystems = fs.list(dir + "subsystems");
    entry.namespaces = fs.list(dir + "namespaces");
}

Error not_loaded(const std::string& ours, const std::string& stock, bool stock_loaded) {
    if (!stock_loaded)
        return failure(ours, "the module is not loaded", "run: sudo modprobe " + ours);
    return failure(ours, "the module is not loaded, and the stock " + stock + " is",
                   fmt::format("end its connections, then run: sudo rmmod {} && sudo modprobe {}",
                               stock, ours));
}

}  // namespace

Modules read_modules(const Fs& fs) {
    // The mount point is there, and empty, whenever configfs is loaded but not mounted.
    const bool mounted = !fs.list(kConfigfs).empty() ||
                         (fs.is_plain() ? fs.exists(kConfigfs)
                                        : contains(fs.read_or("/proc/self/mounts"),
                                                   fmt::format(" {} configfs ", kConfigfs)));
    return {.configfs = mounted,
            .nvmet = fs.exists(kNvmet) || fs.exists("/sys/module/nvmet"),
            .host = fs.exists(kHost) || fs.exists("/sys/module/nvmeqos_host"),
            .target = fs.exists(kTarget) || fs.exists("/sys/module/nvmeqos_target"),
            .stock_host = fs.exists("/sys/module/nvme_rdma"),
            .stock_target = fs.exists("/sys/module/nvmet_rdma")};
}

std::vector<Port> read_ports(const Fs& fs) {
    std::map<int64_t, Port> by_id;
    for (const std::string& name : fs.list(fmt::format("{}/ports", kNvmet))) {
        const std::string dir = fmt::format("{}/ports/{}/", kNvmet, name);
        Port& port = by_id[to_signed(name).value_or(0)];
        port.has_nvmet = true;
        port.trtype = fs.read_or(dir + "addr_trtype");
        port.traddr = fs.read_or(dir + "addr_traddr");
        port.trsvcid = fs.read_or(dir + "addr_trsvcid");
        port.subsystems = fs.list(dir + "subsystems");
    }
    for (const std::string& name : fs.list(fmt::format("{}/ports", kTarget))) {
        const std::string dir = fmt::format("{}/ports/{}/", kTarget, name);
        Port& port = by_id[to_signed(name).value_or(0)];
        port.tos = read_mark(fs, dir + "tos");
        port.tos_policy = fs.read_or(dir + "tos_policy", port.tos_policy);
        port.announce = fs.read_or(dir + "announce");
    }
    std::vector<Port> ports;
    for (auto& [id, port] : by_id) {
        port.id = static_cast<int>(id);
        ports.push_back(std::move(port));
    }
    return ports;
}

std::vector<Class> read_classes(const Fs& fs) {
    std::vector<Class> classes;
    for (const std::string& name : fs.list(fmt::format("{}/classes", kTarget))) {
        const std::string dir = fmt::format("{}/classes/{}/", kTarget, name);
        classes.push_back({.name = name,
                           .dscp = static_cast<int>(fs.read_int(dir + "dscp", -1)),
                           .weight = static_cast<int>(fs.read_int(dir + "weight", Class().weight)),
                           .max_iops = read_count(fs, dir + "max_iops"),
                           .max_bps = read_count(fs, dir + "max_bps"),
                           .max_read_bps = read_count(fs, dir + "max_read_bps"),
                           .max_write_bps = read_count(fs, dir + "max_write_bps"),
                           .hosts = fs.list(dir + "hosts"),
                           .stat = parse_class_stat(fs.read_or(dir + "stat"),
                                                    fs.read_or(dir + "latency_histogram"))});
        read_tier(fs, dir, classes.back());
    }
    return classes;
}

std::vector<Pool> read_pools(const Fs& fs) {
    std::vector<Pool> pools;
    for (const std::string& name : fs.list(fmt::format("{}/pools", kTarget))) {
        const std::string dir = fmt::format("{}/pools/{}/", kTarget, name);
        const auto cost = [&](const char* attribute) {
            return to_unsigned(
                       fs.read_or(dir + attribute, schema(Kind::Pool).find(attribute)->initial))
                .value_or(0);
        };
        pools.push_back({name, fs.read_or(dir + "description"), fs.list(dir + "disks"),
                         cost("command_cost"), cost("write_cost"), cost("flush_cost"),
                         cost("discard_cost")});
    }
    return pools;
}

std::vector<Rule> read_rules(const Fs& fs) {
    std::vector<Rule> rules;
    for (const std::string& name : fs.list(fmt::format("{}/rules", kHost))) {
        const std::string dir = fmt::format("{}/rules/{}/", kHost, name);
        rules.push_back({.name = name,
                         .subsysnqn = fs.read_or(dir + "subsysnqn"),
                         .traddr = fs.read_or(dir + "traddr"),
                         .tos = read_mark(fs, dir + "tos"),
                         .admin_tos = read_mark(fs, dir + "admin_tos"),
                         .read_tos = read_mark(fs, dir + "read_tos"),
                         .poll_tos = read_mark(fs, dir + "poll_tos")});
    }
    return rules;
}

std::vector<Controller> read_controllers(const Fs& fs) {
    std::vector<Controller> controllers;
    for (const std::string& name : fs.list("/sys/class/nvme")) {
        const std::string dir = fmt::format("/sys/class/nvme/{}/", name);
        if (fs.read_or(dir + "transport") != "rdma")
            continue;
        std::map<std::string, std::string> address;
        for (const std::string& pair : split(fs.read_or(dir + "address"), ","))
            address[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
        controllers.push_back({.name = name,
                               .state = fs.read_or(dir + "state"),
                               .subsysnqn = fs.read_or(dir + "subsysnqn"),
                               .hostnqn = fs.read_or(dir + "hostnqn"),
                               .traddr = address["traddr"],
                               .trsvcid = address["trsvcid"],
                               .host_traddr = address["host_traddr"],
                               .idle_tag_shortages = fs.read_int(dir + "idle_tag_shortages", 0)});
        if (fs.exists(dir + "tos"))
            controllers.back().tos = read_mark(fs, dir + "tos");
    }
    return controllers;
}

std::vector<Queue> read_queues(const Fs& fs) {
    std::vector<Queue> queues = read_queues();
    std::map<std::string, std::string> drivers;
    for (Queue& queue : queues) {
        if (!drivers.contains(queue.device))
            drivers[queue.device] = read_rdma_driver(fs, queue.device);
        const QpMark report =
            read_qp_report(driver_named(drivers[queue.device]), queue.tos_asked, queue.tos_qp);
        queue.tos_qp = report.mark;
        queue.qp_caveat = report.caveat;
        queue.qp_misread = report.misread;
    }
    return queues;
}

Snapshot read_snapshot(const Fs& fs) {
    return {.modules = read_modules(fs),
            .ports = read_ports(fs),
            .classes = read_classes(fs),
            .pools = read_pools(fs),
            .rules = read_rules(fs),
            .controllers = read_controllers(fs),
            .queues = read_queues(fs)};
}

void require_configfs(const Modules& modules) {
    if (!modules.configfs)
        throw failure(kConfigfs, "configfs is not mounted",
                      "run: sudo modprobe configfs && sudo mount -t configfs none "
                      "/sys/kernel/config");
}

void require_nvmet(const Modules& modules) {
    require_configfs(modules);
    if (!modules.nvmet)
        throw failure("nvmet", "the module is not loaded", "run: sudo modprobe nvmeqos-target");
}

void require_target(const Modules& modules) {
    require_configfs(modules);
    if (!modules.target)
        throw not_loaded("nvmeqos-target", "nvmet-rdma", modules.stock_target);
}

void require_host(const Modules& modules) {
    require_configfs(modules);
    if (!modules.host)
        throw not_loaded("nvmeqos-host", "nvme-rdma", modules.stock_host);
}

}  // namespace nvmeqos
