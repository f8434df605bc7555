// SPDX-License-Identifier: GPL-2.0
// Follows a mark from the RDMA device, through VLANs, tunnels and bonds, to the NIC's priority.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/doctor/doctor.h"
#include "model/nic/dcb_plan.h"
#include "model/rdma/drivers.h"

namespace nvmeqos {
namespace {

constexpr int kEcnCongested = 3;

// This matches the kernel's rt_tos2priority(), which the RDMA CM uses. It reads the TOS bits of RFC
// 1349.
unsigned socket_priority(Mark mark) {
    constexpr std::array<unsigned, 4> kPriority = {0, 2, 6, 4};
    return kPriority.at((mark.tos >> 3) & 3);
}

bool is_6_12_or_older(const std::string& release) {
    Strings parts = split(release, ".-");
    parts.resize(2);
    const auto major = to_unsigned(parts[0]), minor = to_unsigned(parts[1]);
    return major && minor && std::pair(*major, *minor) <= std::pair<uint64_t, uint64_t>(6, 12);
}

// Checks the path of one sender's packets through one RDMA port.
class PathCheck {
public:
    PathCheck(const Machine& machine, const Sender& sender, const RdmaDevice& device,
              const RdmaPort& port, Diagnosis& out)
        : machine_(machine), sender_(sender), device_(device), port_(port), out_(out) {}

    void start(const std::string& netdev_name) {
        Hop hop{.mark = sender_.mark};
        hop.steps.push_back(fmt::format("{} ({}{})", device_.name, device_.soft ? "soft " : "",
                                        fabric_name(port_.fabric)));
        check_default_tos(hop);
        check_multicast();
        if (port_.fabric == Fabric::Roce)
            check_overrides(hop);
        if (check_transport() && port_.fabric != Fabric::InfiniBand)
            descend(netdev_name, hop);
        else
            finish(hop);
    }

private:
    struct Hop {
        Mark mark;  // on the outermost IP header
        const Netdev* vlan = nullptr;
        Strings steps, seen;
    };

    void finish(const Hop& hop) {
        out_.traces.push_back({sender_.object, sender_.mark, hop.steps});
    }

    const Driver& driver() const { return driver_named(device_.driver); }

    void check_multicast() {
        for (const Port& port : machine_.state.ports) {
            if (sender_.object == fmt::format("port {}", port.id) && !port.announce.empty() &&
                (!driver().multicast || port_.fabric == Fabric::Iwarp))
                out_.add({"no-multicast", sender_.object,
                          fmt::format("{} ({}) cannot join a multicast group, so nothing is "
                                      "announced to {}",
                                      device_.name, driver().multicast ? "iWARP" : driver().name,
                                      port.announce),
                          "give the hosts this port's address, and turn the announcements off",
                          fmt::format("sudo nvmeqos port set {} --announce ''", port.id)});
        }
    }

    // Distributions backport fixes, so a live queue's report is better evidence than the kernel
    // version.
    bool misreads_mark() const {
        bool evidence = false;
        for (const Queue& queue : machine_.state.queues) {
            if (queue.device == device_.name && queue.qp_misread)
                return true;
            evidence = evidence || (queue.device == device_.name && queue.tos_qp.dscp() > 0);
        }
        return !evidence && driver().report == QpReport::DscpOrWholeByte &&
               is_6_12_or_older(machine_.kernel);
    }

    void check_overrides(Hop& hop) {
        if (!port_.forced_class.empty()) {
            hop.steps.push_back(fmt::format("tc/{}/traffic_class", port_.number));
            out_.add({"device-overrides", device_.name, describe_forced_class(device_, port_),
                      "clear it, then reconnect", clear_forced_class_command(device_, port_)});
        }
        if (hop.mark.dscp() > 0 && misreads_mark())
            out_.add({"device-overrides", sender_.object,
                      fmt::format("up to Linux 6.12, {} gives the whole byte to the firmware as "
                                  "the DSCP, so {} does not send tos {} as DSCP {}",
                                  driver().name, device_.name, hop.mark.tos, hop.mark.dscp()),
                      "use a newer kernel or the vendor's driver, and check the wire with "
                      "`nvmeqos verify` on a mirror port",
                      ""});
    }

    // Returns whether the transport puts the mark on its packets at all.
    bool check_transport() {
        const bool siw = driver().iwarp == IwarpMark::None;
        const bool infiniband = port_.fabric == Fabric::InfiniBand;
        const bool lost = siw || (infiniband && sender_.target);
        if (sender_.mark.dscp() <= 0 ||
            (sender_.target && sender_.set_mark_command.empty() && port_.fabric != Fabric::Roce))
            return !lost;
        if (siw)
            out_.add(
                {"transport", sender_.object,
                 fmt::format("{} is siw, which ignores the mark: its packets carry tos 0, not {}",
                             device_.name, sender_.mark.tos),
                 "use soft RoCE in its place, on both sides",
                 fmt::format(
                     "sudo rdma link delete {} && sudo rdma link add rxe0 type rxe netdev {}",
                     shell_word(device_.name),
                     port_.netdevs.empty() ? "INTERFACE" : shell_word(port_.netdevs[0]))});
        else if (lost)
            out_.add(
                {"transport", sender_.object,
                 fmt::format("{} is InfiniBand, where the service level comes from the host's "
                             "path record; the port's tos only chooses a class",
                             device_.name),
                 "map a QoS class to a service level in the subnet manager, and on each host run",
                 fmt::format("sudo nvmeqos retag nvmeN --tos {}", sender_.mark.tos)});
        else if (sender_.target && port_.fabric == Fabric::Iwarp &&
                 driver().iwarp == IwarpMark::LargerOrHostMark)
            out_.add({"transport", sender_.object,
                      fmt::format("on iWARP, {} sends the larger of the port's mark and the "
                                  "host's, or the host's while the NIC trusts DSCP",
                                  driver().name),
                      "give each host the same mark",
                      fmt::format("sudo nvmeqos retag nvmeN --tos {}", sender_.mark.tos)});
        return !lost;
    }

    void check_default_tos(Hop& hop) {
        if (sender_.mark.is_set() || port_.default_tos == 0)
            return;
        const Mark fallback{port_.default_tos};
        const std::string cause =
            fmt::format("the CM's default_roce_tos on {} is {}", device_.name, describe(fallback));
        if (sender_.target) {
            out_.add({"default-tos", sender_.object,
                      cause + ", which a target does not use: it mirrors each host",
                      "to send that mark, give it to the port",
                      fmt::format("{} --tos {}", sender_.set_mark_command, fallback.tos)});
            return;
        }
        hop.mark = fallback;
        hop.steps.push_back(fmt::format("default_roce_tos {}", fallback.tos));
        const std::string dir = "/sys/kernel/config/rdma_cm/" + shell_word(device_.name);
        out_.add(
            {"default-tos", sender_.object, cause + ", so \"not set\" is not 0 on the wire",
             "connect with a tos, which may be 0, or clear the default for all who use the CM",
             fmt::format("sudo mkdir -p {0} && echo 0 | sudo tee {0}/ports/{1}/default_roce_tos",
                         dir, port_.number)});
    }

    void descend(const std::string& name, Hop hop) {
        const Netdev* netdev = netdev_named(machine_.netdevs, name);
        if (netdev == nullptr || contains(hop.seen, name))
            return finish(hop);
        hop.seen.push_back(name);
        hop.steps.push_back(netdev->kind.empty() ? name
                                                 : fmt::format("{} ({})", name, netdev->kind));
        if (netdev->kind == "vlan")
            hop.vlan = netdev;
        if (netdev->tunnel_tos)
            enter_tunnel(*netdev, hop);
        if (netdev->dcb && hop.mark.dscp() > 0)
            check_nic(*netdev, hop);
        if (netdev->lowers.empty())
            finish(hop);
        for (const std::string& lower : netdev->lowers)
            descend(lower, hop);
    }

    void enter_tunnel(const Netdev& tunnel, Hop& hop) {
        hop.vlan = nullptr;  // an inner VLAN tag is only payload of the tunnel
        const Mark outer{*tunnel.tunnel_tos};
        if (outer.tos == kTosInherit || !hop.mark.is_set() || outer.dscp() == hop.mark.dscp())
            return;
        out_.add({"tunnel-tos", tunnel.name,
                  fmt::format("this {} device lacks `tos inherit`, so switches see DSCP {} on the "
                              "outer header, not {}",
                              tunnel.kind == "vxlan" ? "VXLAN" : "Geneve", outer.dscp(),
                              hop.mark.dscp()),
                  "copy the mark to the outer header",
                  fmt::format("sudo ip link set {} type {} tos inherit", shell_word(tunnel.name),
                              tunnel.kind)});
        hop.mark = outer;
        hop.steps.push_back(fmt::format("outer DSCP {}", outer.dscp()));
    }

    // Returns the priority that the NIC gives the packets, or nullopt if it is wrong or unknown.
    std::optional<uint64_t> priority_at(const Netdev& nic, Hop& hop) {
        const int dscp = hop.mark.dscp();
        const std::string map = fmt::format("sudo dcb app replace dev {} dscp-prio {}:{}",
                                            shell_word(nic.name), dscp, dscp >> 3);
        if (nic.dcb->trusts_dscp()) {
            const Numbers priorities = setting(nic.dcb->settings, key_of(kDscpPrio, dscp));
            if (!priorities.empty())
                return priorities.back();
            out_.add({"dscp-unmapped", nic.name,
                      fmt::format(
                          "its table has no priority for DSCP {}, so the driver's default applies",
                          dscp),
                      "map it, as `nvmeqos nic apply` does for every class", map});
            return std::nullopt;
        }
        const VlanPriority source = device_.soft ? VlanPriority::Zero : driver().vlan_priority;
        if (hop.vlan != nullptr && source == VlanPriority::ServiceLevel && sender_.mirrored) {
            hop.steps.emplace_back("the priority that the host's VLAN gave");
            return std::nullopt;
        }
        const unsigned from = source == VlanPriority::Zero ? 0 : socket_priority(hop.mark);
        if (source != VlanPriority::Firmware && hop.vlan != nullptr &&
            hop.vlan->egress_map.contains(from) && hop.vlan->egress_map.at(from) != 0)
            return hop.vlan->egress_map.at(from);
        const std::string outcome =
            source == VlanPriority::Firmware
                ? fmt::format("{} leaves that to the firmware, so DSCP {} does not choose it",
                              driver().name, dscp)
                : fmt::format("{}, so DSCP {} gets priority 0",
                              hop.vlan == nullptr
                                  ? "the traffic is untagged"
                                  : fmt::format("{} tags the traffic with 0", hop.vlan->name),
                              dscp);
        if (nic.dcb->takes_dscp())
            out_.add({"trust-pcp", nic.name, "the NIC trusts VLAN priority, and " + outcome,
                      "make it trust DSCP, as `nvmeqos nic apply` does", map});
        else
            out_.add({"no-dscp", nic.name,
                      fmt::format("{}; it goes by VLAN priority, and {}", why_no_dscp(*nic.dcb),
                                  outcome),
                      source == VlanPriority::Firmware
                          ? "set the priority of RoCE with the vendor's tool"
                          : fmt::format("use a VLAN whose egress-qos-map has {}:PRIORITY", from),
                      ""});
        return std::nullopt;
    }

    void check_owner(const Netdev& nic) {
        const char* unless = "unless that is meant (--ignore dcbx-owner), ";
        if (nic.dcb->firmware_managed)
            out_.add(
                {"dcbx-owner", nic.name,
                 "its firmware negotiates DCB with the switch, and overwrites what is set here",
                 fmt::format("{}take DCB over", unless), take_dcbx_command(nic.name, *nic.dcb)});
        else if (machine_.lldpad)
            out_.add({"dcbx-owner", nic.name,
                      "lldpad is running, and overwrites the DCB settings of what it manages",
                      fmt::format("{}stop it", unless),
                      "sudo systemctl disable --now lldpad.socket lldpad.service"});
    }

    void check_nic(const Netdev& nic, Hop& hop) {
        check_owner(nic);
        const auto priority = priority_at(nic, hop);
        if (!priority)
            return;
        const Numbers pfc = setting(nic.dcb->settings, kPrioPfc);
        const bool lossless = *priority < pfc.size() && pfc[*priority] != 0;
        hop.steps.push_back(fmt::format("priority {}, PFC {}", *priority, lossless ? "on" : "off"));
        if (!lossless && !pfc.empty() && port_.fabric == Fabric::Roce)
            out_.add({"no-pfc", nic.name,
                      fmt::format("DSCP {} maps to priority {}, which has no PFC, so congestion "
                                  "drops its packets",
                                  hop.mark.dscp(), *priority),
                      "unless it is meant to be lossy (--ignore no-pfc), turn PFC on here and on "
                      "the switch",
                      fmt::format("sudo dcb pfc set dev {} prio-pfc {}:on", shell_word(nic.name),
                                  *priority)});
    }

    const Machine& machine_;
    const Sender& sender_;
    const RdmaDevice& device_;
    const RdmaPort& port_;
    Diagnosis& out_;
};

// Checks the path from each RDMA port on the interface, or from every port if `netdev` is null.
// Returns whether there was such a port.
bool check_paths_from(const Machine& machine, const Sender& sender, const Netdev* netdev,
                      Diagnosis& out) {
    // For a VLAN or a partition, siw and IPoIB report only the parent interface.
    const auto serves = [&](const RdmaPort& port) {
        return contains(port.netdevs, netdev->name) ||
               (port.fabric != Fabric::Roce && netdev->lowers.size() == 1 &&
                contains(port.netdevs, netdev->lowers[0]));
    };
    bool found = false;
    for (const RdmaDevice& device : machine.devices) {
        for (const RdmaPort& port : device.ports) {
            if (netdev == nullptr && port.state == "down")
                continue;
            const Strings names = netdev == nullptr ? port.netdevs
                                  : serves(port)    ? Strings{netdev->name}
                                                    : Strings();
            for (const std::string& netdev_name : names)
                PathCheck(machine, sender, device, port, out).start(netdev_name);
            found = found || !names.empty();
        }
    }
    return found;
}

}  // namespace

void follow_mark(const Machine& machine, const Sender& sender, Diagnosis& diagnosis) {
    if (sender.mark.ecn() == kEcnCongested)
        diagnosis.add(
            {"ecn-congested", sender.object,
             fmt::format("the ECN bits of tos {} say \"congested\" on every packet, so "
                         "the senders slow down",
                         sender.mark.tos),
             "use the same DSCP without them, where the mark is set",
             sender.set_mark_command.empty()
                 ? ""
                 : fmt::format("{} --dscp {}", sender.set_mark_command, sender.mark.dscp())});

    const auto address = to_address(sender.address);
    const bool anywhere = !address || address->is_any() || address->is_loopback();
    const Netdev* netdev = anywhere ? nullptr : netdev_with_address(machine.netdevs, *address);
    if (!anywhere && netdev == nullptr)
        diagnosis.add({"no-path", sender.object,
                       fmt::format("its address {} is on no interface", sender.address),
                       "add it to the interface of an RDMA device", ""});
    else if (!check_paths_from(machine, sender, netdev, diagnosis))
        diagnosis.add(
            {"no-path", sender.object,
             anywhere ? "no RDMA device is up" : netdev->name + " has no RDMA device",
             "bring the interface up and load its RDMA driver, or for soft RoCE run",
             fmt::format("sudo rdma link add rxe{} type rxe netdev {}", machine.devices.size(),
                         anywhere ? "INTERFACE" : shell_word(netdev->name))});
}

}  // namespace nvmeqos
