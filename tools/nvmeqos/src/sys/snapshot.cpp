// SPDX-License-Identifier: GPL-2.0
#include "sys/snapshot.h"

#include <fmt/core.h>

#include "model/rdma/drivers.h"
#include "model/state/views.h"
#include "sys/configfs.h"
#include "sys/rdma.h"

namespace nvmeqos {
namespace {

constexpr const char* kNvmet = "/sys/kernel/config/nvmet";
constexpr const char* kTarget = "/sys/kernel/config/nvmeqos_target";
constexpr const char* kHost = "/sys/kernel/config/nvmeqos_host";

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
    return ports_of(read_raw_setup(fs, {Kind::PortQos, Kind::Port, Kind::Export}));
}

std::vector<Class> read_classes(const Fs& fs) {
    std::vector<Class> classes = classes_of(read_raw_setup(
        fs, {Kind::Class, Kind::ClassHost, Kind::ClassSubsystem, Kind::ClassNamespace}));
    for (Class& entry : classes) {
        const std::string dir = directory_of({Kind::Class, "", entry.name});
        entry.stat =
            parse_class_stat(fs.read_or(dir + "/stat"), fs.read_or(dir + "/latency_histogram"));
    }
    return classes;
}

std::vector<Pool> read_pools(const Fs& fs) {
    return pools_of(read_raw_setup(fs, {Kind::Pool, Kind::PoolDisk}));
}

std::vector<Rule> read_rules(const Fs& fs) {
    return rules_of(read_raw_setup(fs, {Kind::Rule}));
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
            controllers.back().tos = Mark{static_cast<int>(fs.read_int(dir + "tos", -1))};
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
