// SPDX-License-Identifier: GPL-2.0
// doctor's checks of ports, controllers, rules and classes. doctor_path.cpp checks the network
// path.
#include "model/doctor/doctor.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/state/match.h"
#include "model/state/policy.h"
#include "sizing.h"

namespace nvmeqos {
namespace {

constexpr uint64_t kTypicalDepth = 128;
constexpr uint64_t kLargestTransfer = NQ_MAX_PAGES * 4096;

std::string port_name(uint64_t id) {
    return fmt::format("port {}", id);
}

std::string owner_of(const Queue& queue) {
    return queue.target ? port_name(queue.portid.value_or(0))
                        : fmt::format("nvme{}", queue.instance.value_or(0));
}

Mark mark_of(const Queue& queue) {
    return queue.tos_asked.is_set() ? queue.tos_asked : queue.tos_qp;
}

void check_port(const Machine& machine, const Port& port, Diagnosis& out) {
    const std::string name = port_name(port.id);
    if (!port.has_nvmet || port.trtype != "rdma") {
        if (port.tos.is_set())
            out.add({"no-port", name,
                     fmt::format("has the mark {}, but {}", describe(port.tos),
                                 port.has_nvmet ? "its transport is not rdma"
                                                : "nvmet has no port of that id"),
                     "make an rdma port with this id, or remove the setting",
                     fmt::format("sudo nvmeqos port remove {}", port.id)});
        return;
    }
    const bool stock = machine.state.modules.stock_target;
    std::set<int> marks = {stock ? -1 : port.tos.tos};
    size_t stale = 0;
    for (const Queue& queue : machine.state.queues) {
        if (!queue.target || queue.portid != static_cast<uint64_t>(port.id))
            continue;
        marks.insert(mark_of(queue).tos);
        stale += queue.tos_asked != effective_mark(port, queue.tos_peer) ? 1 : 0;
    }
    if (stale != 0)
        out.add({"stale-queues", name,
                 fmt::format("{} live queues connected before its mark or policy changed, and "
                             "keep the old mark",
                             stale),
                 "on each host, reset the controller", "sudo nvme reset /dev/nvmeN"});
    // If the port mirrors its hosts' marks, it may have to send the DSCP of any class.
    for (const Class& entry : machine.state.classes) {
        if (entry.dscp >= 0 && !stock && (!port.tos.is_set() || port.tos_policy == "fallback") &&
            std::none_of(marks.begin(), marks.end(),
                         [&](int tos) { return tos >> 2 == entry.dscp; }))
            marks.insert(Mark::from_dscp(entry.dscp).tos);
    }
    for (const int tos : marks)
        follow_mark(machine,
                    {name,
                     {tos},
                     true,
                     port.traddr,
                     tos == port.tos.tos ? fmt::format("sudo nvmeqos port set {}", port.id) : "",
                     tos != port.tos.tos},
                    out);
}

std::string source_for(const Machine& machine, const std::string& traddr) {
    const auto found = machine.sources.find(traddr);
    return found == machine.sources.end() ? "" : found->second.text();
}

void check_controller(const Machine& machine, const Controller& controller, Diagnosis& out) {
    std::string address = controller.host_traddr.empty() ? source_for(machine, controller.traddr)
                                                         : controller.host_traddr;
    std::set<int> marks;
    for (const Queue& queue : machine.state.queues) {
        if (!queue.target && owner_of(queue) == controller.name) {
            marks.insert(queue.tos_asked.tos);
            address = queue.local_addr;
        }
    }
    if (address.empty()) {
        out.add({"no-path", controller.name, "there is no route to " + controller.traddr,
                 "bring up the interface that leads there", ""});
        return;
    }
    if (marks.empty())
        marks.insert(controller.tos.value_or(Mark()).tos);
    for (const int tos : marks) {
        if (controller.tos)  // the stock module does not report its mark
            follow_mark(
                machine,
                {controller.name, {tos}, false, address, "sudo nvmeqos retag " + controller.name},
                out);
    }
}

void check_rule(const Machine& machine, const Rule& rule, Diagnosis& out) {
    for (const int tos :
         std::set{rule.tos.tos, rule.admin_tos.tos, rule.read_tos.tos, rule.poll_tos.tos}) {
        if (tos >= 0)
            follow_mark(
                machine,
                {"rule " + rule.name,
                 {tos},
                 false,
                 source_for(machine, rule.traddr),
                 tos == rule.tos.tos ? "sudo nvmeqos rule set " + shell_word(rule.name) : ""},
                out);
    }
}

// Checks that the QP has the requested DSCP. The device may set its own ECN bits, so those are
// ignored. Only RoCE is checked, because InfiniBand gets its traffic class from the subnet manager.
void check_queue(const Machine& machine, const Queue& queue, Diagnosis& out) {
    const auto is_roce = [&](const RdmaDevice& device) {
        return device.name == queue.device && !device.ports.empty() &&
               device.ports[0].fabric == Fabric::Roce;
    };
    if (queue.tos_asked.is_set() && queue.tos_qp.is_set() &&
        queue.tos_asked.dscp() != queue.tos_qp.dscp() &&
        std::any_of(machine.devices.begin(), machine.devices.end(), is_roce))
        out.add({"device-overrides", owner_of(queue),
                 fmt::format("asked {} for DSCP {}, and the QP has DSCP {}", queue.device,
                             queue.tos_asked.dscp(), queue.tos_qp.dscp()),
                 "clear the traffic class that the driver forces, then reconnect", ""});
}

void check_class_is_used(const Snapshot& state, const Class& entry, Diagnosis& out) {
    if (entry.name == "default" || !entry.hosts.empty() || !entry.subsystems.empty() ||
        !entry.namespaces.empty())
        return;
    const std::string object = "class " + entry.name;
    const std::string set = "sudo nvmeqos class set " + shell_word(entry.name);
    if (entry.dscp < 0) {
        out.add({"class-unused", object, "has neither a DSCP nor hosts, so no queue can be in it",
                 "give it one of them", set + " --dscp N"});
        return;
    }
    const Port* fixed = nullptr;
    bool hosts_choose = false;
    for (const Port& port : state.ports) {
        if (port.trtype != "rdma")
            continue;
        if (port.tos.dscp() == entry.dscp)
            return;
        if (port.tos.is_set() && port.tos_policy != "fallback")
            fixed = &port;
        else
            hosts_choose = true;
    }
    for (const Queue& queue : state.queues) {
        if (queue.target && queue.qid != 0 && std::max(queue.tos_asked.dscp(), 0) == entry.dscp)
            return;
    }
    Finding finding{
        "class-unused", object,
        fmt::format("its DSCP {} matches no port and no live queue", describe_dscp(entry.dscp)),
        "give a port that mark, or on a host, mark a controller",
        fmt::format("sudo nvmeqos retag nvmeN --dscp {}", entry.dscp)};
    if (fixed != nullptr && !hosts_choose) {
        finding.cause +=
            fmt::format("; port {} puts all its hosts in DSCP {}", fixed->id, fixed->tos.dscp());
        finding.remedy = "let hosts choose their class by their own mark";
        finding.command = fmt::format("sudo nvmeqos port set {} --tos-policy fallback", fixed->id);
    }
    out.add(finding);
}

// Checks that a ceiling cannot cause an I/O timeout. When all queues are full, the last command
// waits for all those before it.
void check_ceilings(const Machine& machine, const Class& entry, Diagnosis& out) {
    uint64_t commands = 0;
    std::map<std::string, uint64_t> by_tenant;  // each tenant has its own ceiling
    for (const Queue& queue : machine.state.queues) {
        if (!queue.target || queue.qid == 0 || queue.class_name != entry.name)
            continue;
        uint64_t& own = by_tenant[tenant_of(entry, queue.subsysnqn, queue.hostnqn)];
        own += queue.depth.value_or(0);
        commands = std::max(commands, own);
    }
    const char* whose = commands != 0 ? "its live queues hold" : "even one queue holds";
    commands = commands != 0 ? commands : kTypicalDepth;
    for (const auto& [name, ceiling] : {std::pair("max_iops", entry.max_iops),
                                        {"max_bps", entry.max_bps},
                                        {"max_read_bps", entry.max_read_bps},
                                        {"max_write_bps", entry.max_write_bps}}) {
        const bool bytes = contains(name, "bps");
        const uint64_t work = commands * (bytes ? kLargestTransfer : 1);
        if (ceiling == 0 || work / ceiling < machine.host_timeout)
            continue;
        // Suggest a ceiling that drains the queues in half the timeout, leaving half for the disk.
        const uint64_t enough = 2 * work / machine.host_timeout + 1;
        out.add({"ceiling-timeout", "class " + entry.name,
                 fmt::format("{} {} commands{}, which take {} s at {} {}; the host's I/O timeout "
                             "is {} s",
                             whose, commands, bytes ? " of up to 1 MiB" : "", work / ceiling, name,
                             ceiling, machine.host_timeout),
                 "connect with fewer or smaller queues, or raise the ceiling",
                 fmt::format("sudo nvmeqos class set {} --{} {}", shell_word(entry.name),
                             replace_all(name, '_', '-'), enough)});
    }
}

}  // namespace

void Diagnosis::add(Finding finding) {
    if (std::none_of(findings.begin(), findings.end(), [&](const Finding& known) {
            return known.object == finding.object && known.cause == finding.cause;
        }))
        findings.push_back(std::move(finding));
}

Strings check_names() {
    return {"no-module",       "no-configfs", "stock-module",  "no-port",      "no-path",
            "transport",       "default-tos", "ecn-congested", "stale-queues", "device-overrides",
            "tunnel-tos",      "trust-pcp",   "dscp-unmapped", "no-pfc",       "class-unused",
            "ceiling-timeout", "fallback",    "vendor-rdma",   "dcbx-owner",   "no-dscp",
            "no-multicast"};
}

Diagnosis diagnose(const Machine& machine) {
    const Snapshot& state = machine.state;
    Diagnosis out;
    check_modules(machine, out);
    for (const Port& port : state.ports)
        check_port(machine, port, out);
    for (const Controller& controller : state.controllers)
        check_controller(machine, controller, out);
    for (const Rule& rule : state.rules)
        check_rule(machine, rule, out);
    // With nothing set up yet, check the path that a first connection would take.
    if (state.modules.host && state.controllers.empty() && state.rules.empty() &&
        state.ports.empty())
        follow_mark(machine, {.object = "a new connection"}, out);
    for (const Queue& queue : state.queues)
        check_queue(machine, queue, out);
    for (const Class& entry : state.classes) {
        check_class_is_used(state, entry, out);
        check_ceilings(machine, entry, out);
    }
    return out;
}

}  // namespace nvmeqos
