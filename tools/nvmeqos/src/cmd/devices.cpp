// SPDX-License-Identifier: GPL-2.0
// nvmeqos devices: the RDMA devices and their limits.
#include <fmt/core.h>

#include "cmd/command.h"
#include "model/base/json.h"
#include "output/print.h"
#include "output/table.h"
#include "sys/rdma.h"

namespace nvmeqos {
namespace {

const char* link_layer(const RdmaPort& port) {
    return port.fabric == Fabric::InfiniBand ? "InfiniBand" : "Ethernet";
}

Json to_json(const RdmaPort& port) {
    Json gids = Json::array();
    for (const Gid& gid : port.gids)
        gids.push_back(Json::object(
            {{"index", gid.index}, {"gid", gid.gid}, {"type", gid.type}, {"netdev", gid.netdev}}));
    return Json::object({{"port", port.number},
                         {"state", port.state},
                         {"link_layer", link_layer(port)},
                         {"transport", fabric_name(port.fabric)},
                         {"mtu", port.mtu},
                         {"netdevs", port.netdevs},
                         {"gids", gids}});
}

Json to_json(const RdmaDevice& device) {
    Json ports = Json::array();
    for (const RdmaPort& port : device.ports)
        ports.push_back(to_json(port));

    const TunnelOffloads& tunnels = device.tunnels;
    return Json::object({{"name", device.name},
                         {"driver", device.driver},
                         {"software", device.soft},
                         {"firmware", device.firmware},
                         {"ports", ports},
                         {"limits", device.limits},
                         {"tunnel_offloads", Json::object({{"status", tunnels.status},
                                                           {"protocols", tunnels.protocols},
                                                           {"trial_qp", or_null(tunnels.trial)}})},
                         {"error", or_null(device.error)}});
}

void print_device(const RdmaDevice& device) {
    print_line(fmt::format("{}: driver {}, {}", device.name, device.driver,
                           device.soft ? "in software" : "firmware " + device.firmware));
    Table table({"", ""});
    for (const RdmaPort& port : device.ports) {
        table.add({fmt::format("  port {}", port.number),
                   fmt::format("{} on {}, {}{}", fabric_name(port.fabric), link_layer(port),
                               port.state, port.mtu ? fmt::format(", MTU {}", port.mtu) : "")});
        table.add({"    interfaces", join(port.netdevs, ", ")});
        for (const Gid& gid : port.gids)
            table.add({fmt::format("    GID {}", gid.index),
                       fmt::format("{} ({}) {}", gid.gid, gid.type, gid.netdev)});
    }
    for (const auto& [name, value] : device.limits)
        table.add({"  " + name, std::to_string(value)});
    const TunnelOffloads& tunnels = device.tunnels;
    table.add({"  tunnel offloads", tunnels.protocols.empty() ? tunnels.status
                                                              : join(tunnels.protocols, ", ") +
                                                                    "; trial QP " + tunnels.trial});
    print(table.render());
}

int run_devices(const Args& args) {
    std::vector<RdmaDevice> devices = read_rdma_devices(args.fs);
    if (args.has("DEVICE"))
        devices = {find_rdma_device(devices, args.get("DEVICE"))};
    int status = kExitOk;
    Json list = Json::array();
    for (RdmaDevice& device : devices) {
        query_verbs(device, true);
        if (args.json())
            list.push_back(to_json(device));
        else
            print_device(device);
        if (!device.error.empty()) {
            note(device.name + ": " + device.error);
            status = kExitFailed;
        }
    }
    if (args.json())
        print_json(Json::object({{"devices", list}}));
    if (devices.empty())
        throw failure("RDMA devices", "there is none",
                      "load the NIC's RDMA driver, or for soft RoCE run: "
                      "sudo rdma link add rxe0 type rxe netdev INTERFACE");
    return status;
}

Command devices() {
    return {.name = "devices",
            .summary = "List RDMA devices: link layer, GIDs, limits and tunnel offloads",
            .example = "nvmeqos devices\nnvmeqos devices mlx5_0 --json",
            .reports = true,
            .options = {{"DEVICE", "", "Only this one", true}},
            .run = run_devices};
}

const Registration kDevices(devices);

}  // namespace
}  // namespace nvmeqos
