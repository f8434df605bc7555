// SPDX-License-Identifier: GPL-2.0
#include "sys/rdma.h"

#include <fmt/core.h>

#include "model/rdma/drivers.h"

namespace nvmeqos {
namespace {

std::string device_directory(const std::string& name) {
    return fmt::format("{}/{}", kRdmaDevices, name);
}

RdmaPort read_port(const Fs& fs, const std::string& device, const std::string& number) {
    const std::string dir = fmt::format("{}/ports/{}/", device, number);
    const Strings state = split(fs.read_or(dir + "state"), ":");  // "4: ACTIVE"
    RdmaPort port{
        .number = static_cast<int>(to_signed(number).value_or(0)),
        .state = state.empty() ? "" : lower(state.back()),
        .forced_class = fs.read_or(fmt::format("{}/tc/{}/traffic_class", device, number))};
    if (contains(fs.read_or(device + "/node_type"), "RNIC"))
        port.fabric = Fabric::Iwarp;
    else if (fs.read_or(dir + "link_layer") == "InfiniBand")
        port.fabric = Fabric::InfiniBand;

    const std::string names = dir + "gid_attrs/ndevs/";
    for (const std::string& index : fs.list(names)) {
        const std::string netdev = fs.read_or(names + index);
        if (!netdev.empty() && !contains(port.netdevs, netdev))
            port.netdevs.push_back(netdev);
    }
    if (port.fabric != Fabric::InfiniBand)
        return port;
    // No GID names an IPoIB interface, so look for the interfaces of the same PCI function.
    for (const std::string& netdev : fs.list(device + "/device/net")) {
        if (fs.read_int("/sys/class/net/" + netdev + "/dev_port", 0) == port.number - 1)
            port.netdevs.push_back(netdev);
    }
    return port;
}

}  // namespace

std::string read_rdma_driver(const Fs& fs, const std::string& name) {
    constexpr std::string_view kKey = "DRIVER=";
    const std::string dir = device_directory(name);
    if (!fs.exists(dir + "/device") && fs.exists(dir + "/ports"))
        return contains(fs.read_or(dir + "/node_type"), "RNIC") ? "siw" : "rxe";
    for (const std::string& line : split(fs.read_or(dir + "/device/uevent"), "\n")) {
        if (line.starts_with(kKey))
            return line.substr(kKey.size());
    }
    return "";
}

std::vector<RdmaDevice> read_rdma_devices(const Fs& fs) {
    std::vector<RdmaDevice> devices;
    for (const std::string& name : fs.list(kRdmaDevices)) {
        const std::string dir = device_directory(name);
        RdmaDevice device{.name = name,
                          .driver = read_rdma_driver(fs, name),
                          .soft = !fs.exists(dir + "/device"),
                          .firmware = fs.read_or(dir + "/fw_ver")};
        for (const std::string& number : fs.list(dir + "/ports"))
            device.ports.push_back(read_port(fs, dir, number));
        devices.push_back(std::move(device));
    }
    return devices;
}

RdmaDevice find_rdma_device(const std::vector<RdmaDevice>& devices, const std::string& name) {
    Strings names;
    for (const RdmaDevice& device : devices) {
        if (device.name == name)
            return device;
        names.push_back(device.name);
    }
    throw failure(quote(name), "no such RDMA device",
                  names.empty() ? "this machine has none" : "there is: " + join(names, ", "));
}

void read_default_tos(const Fs& fs, RdmaDevice& device) {
    const std::string root = fmt::format("{}/rdma_cm", kConfigfs);
    const std::string dir = root + "/" + device.name;
    // The RDMA CM keeps the value without its configfs directory, so create that only to read it.
    const bool temporary = !fs.is_plain() && fs.exists(root) && !fs.exists(dir);
    if (temporary)
        fs.make_directory(dir);
    for (RdmaPort& port : device.ports) {
        if (port.fabric == Fabric::Roce)
            port.default_tos = static_cast<int>(
                fs.read_int(fmt::format("{}/ports/{}/default_roce_tos", dir, port.number), 0));
    }
    if (temporary)
        fs.remove_directory(dir);
}

std::optional<uint64_t> count_sent_packets(const Fs& fs, const RdmaDevice& device,
                                           const RdmaPort& port) {
    const std::string dir = fmt::format("{}/ports/{}/", device_directory(device.name), port.number);
    std::optional<uint64_t> total;
    for (const std::string& file : driver_named(device.driver).sent) {
        const auto count = to_unsigned(fs.read_or(dir + file));
        if (!count)
            return std::nullopt;
        total = total.value_or(0) + *count;
    }
    return total;
}

}  // namespace nvmeqos
