// SPDX-License-Identifier: GPL-2.0
#include "sys/preflight.h"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "model/base/address.h"
#include "sys/configfs.h"
#include "sys/fd.h"
#include "sys/owned.h"
#include "sys/rdma.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

Error not_present_yet(const Id& id, const std::string& cause, const std::string& remedy) {
    return failure(id.label(), cause, remedy)
        .or_give("--wait", "if it is still to come, as at boot, add --wait SECONDS");
}

bool holds(const ifaddrs& entry, const Address& address) {
    if (entry.ifa_addr == nullptr || entry.ifa_addr->sa_family != (address.v6 ? AF_INET6 : AF_INET))
        return false;
    if (!address.v6) {
        const auto* own = reinterpret_cast<const sockaddr_in*>(entry.ifa_addr);
        return std::memcmp(&own->sin_addr, address.bytes.data(), sizeof(own->sin_addr)) == 0;
    }
    const auto* own = reinterpret_cast<const sockaddr_in6*>(entry.ifa_addr);
    if (std::memcmp(&own->sin6_addr, address.bytes.data(), sizeof(own->sin6_addr)) != 0 ||
        (!address.scope.empty() && address.scope != entry.ifa_name &&
         address.scope != std::to_string(own->sin6_scope_id)))
        return false;
    // An address is listed during duplicate address detection, but nothing can bind to it yet.
    const Fd probe(socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    return bind(probe.get(), entry.ifa_addr, sizeof(*own)) == 0;
}

Strings interfaces_with(const Address& address) {
    ifaddrs* first = nullptr;
    if (getifaddrs(&first) != 0)
        throw os_failure("listing the interfaces", errno);
    const Owned<ifaddrs, freeifaddrs> owner(first);
    Strings names;
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
        if (holds(*entry, address))
            names.push_back(split(entry->ifa_name, ":").front());  // "eth0:1" is a label on eth0
    }
    return names;
}

// Returns true for an IPoIB interface, and for one that a GID of a RoCE or iWARP device names.
bool has_rdma_device(const Fs& fs, const std::string& interface) {
    if (fs.read_int("/sys/class/net/" + interface + "/type", 0) == ARPHRD_INFINIBAND)
        return true;
    for (const RdmaDevice& device : read_rdma_devices(fs)) {
        if (device.port_on(interface) != nullptr)
            return true;
    }
    return false;
}

std::optional<Error> missing_address(const Fs& fs, const Setup& goal, const Id& port) {
    const std::string type = value_of(goal, port, "addr_trtype");
    const auto address = to_address(value_of(goal, port, "addr_traddr"));
    if (!address || address->is_any() || (type != "rdma" && type != "tcp"))
        return std::nullopt;
    const Strings interfaces = address->is_loopback() ? Strings{"lo"} : interfaces_with(*address);
    if (interfaces.empty())
        return not_present_yet(port, "its address " + address->text() + " is on no interface",
                               "see: ip address");
    // The RDMA CM serves a loopback address with any device.
    if (type == "tcp" || (address->is_loopback() && !fs.list(kRdmaDevices).empty()))
        return std::nullopt;
    for (const std::string& interface : interfaces) {
        if (has_rdma_device(fs, interface))
            return std::nullopt;
    }
    int unit = 0;
    while (fs.exists(fmt::format("{}/rxe{}", kRdmaDevices, unit)))
        unit++;
    return failure(port.label(),
                   fmt::format("its address {} is on {}, which has no RDMA device", address->text(),
                               interfaces[0]),
                   fmt::format("bring the interface up and load its NIC's RDMA driver, or for soft "
                               "RoCE run:\nsudo rdma link add rxe{} type rxe netdev {}",
                               unit, shell_word(interfaces[0])));
}

std::optional<Error> missing_device(const Fs& fs, const Setup& goal, const Id& id) {
    const std::string path = value_of(goal, id, "device_path");
    struct stat status {};
    if (stat((path.starts_with("/dev/") ? fs.path(path) : path).c_str(), &status) != 0)
        return errno == ENOENT
                   ? not_present_yet(id, "its device " + path + " does not exist", "see: lsblk")
                   : os_failure(id.label() + ": " + path, errno);
    if (id.kind == Kind::Namespace && !S_ISBLK(status.st_mode) && !S_ISREG(status.st_mode))
        return bad_input(id.label(), path + " is neither a block device nor a file");
    return std::nullopt;
}

}  // namespace

void require_modules(const Fs& fs, const Setup& wanted) {
    const Modules modules = read_modules(fs);
    require_configfs(modules);
    for (const auto& [id, values] : wanted)
        (id.kind == Kind::Rule ? require_host
         : is_qos(id.kind)     ? require_target
                               : require_nvmet)(modules);
}

// An ordinary directory under --root accepts any attribute, unless it imitates an older module's
// files.
bool target_is_0_2_or_later(const Fs& fs) {
    return fs.exists(directory_of({Kind::Pool})) ||
           (fs.is_plain() && !fs.exists(directory_of({Kind::Class, "", "default"}) + "/stat"));
}

void require_target_0_2(const Fs& fs, const std::string& what) {
    require_target(read_modules(fs));
    if (!target_is_0_2_or_later(fs))
        throw failure(what, "the loaded nvmeqos-target is too old to have this",
                      "install the modules that came with this tool, then reload them or reboot");
}

void require_support(const Fs& fs, const Changes& changes) {
    const auto first =
        std::ranges::find_if(changes, [](const Change& c) { return is_since_0_2(c); });
    if (first != changes.end())
        require_target_0_2(
            fs, first->id.label() + (first->attribute.empty() ? "" : ": " + first->attribute));
}

std::optional<Error> why_missing(const Fs& fs, const Setup& goal, const Id& id) {
    if (id.kind == Kind::Port)
        return missing_address(fs, goal, id);
    if (id.kind != Kind::PoolDisk)
        return missing_device(fs, goal, id);
    if (fs.exists(id.name) || fs.exists("/sys/class/block/" + id.name))
        return std::nullopt;
    return not_present_yet(id, "does not exist", "see: lsblk");
}

std::vector<LeftOut> find_missing(const Fs& fs, const Setup& goal, const Changes& changes,
                                  const std::vector<Id>& disks) {
    std::set<Id> needed;
    for (const Change& change : changes) {
        if (change.op == Change::Add && change.id.kind == Kind::Export)
            needed.insert(change.id.owner_id());
        if (change.attribute == "enable" && change.value == "1" && change.id.kind != Kind::Referral)
            needed.insert(change.id);
    }
    std::vector<LeftOut> missing;
    for (const Id& id : needed) {
        if (const std::optional<Error> reason = why_missing(fs, goal, id))
            missing.push_back({id, *reason});
    }
    for (const Id& disk : disks)
        missing.push_back({disk, not_present_yet(disk, "does not exist", "see: lsblk")});
    return missing;
}

}  // namespace nvmeqos
