// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>

#include "model/base/address.h"
#include "output/classes.h"
#include "output/print.h"
#include "output/snapshot.h"
#include "output/table.h"

namespace nvmeqos {
namespace {

std::string number(const std::optional<uint64_t>& value) {
    return value ? std::to_string(*value) : "";
}

std::string text_if_set(Mark mark) {
    return mark.is_set() ? brief(mark) : "";
}

std::string serving(bool ours, bool stock, const std::string& our_name, const char* stock_name) {
    if (!stock)
        return ours ? our_name : "not loaded";
    return fmt::format("{}stock {}", ours ? our_name + " and " : "", stock_name);
}

Table port_table(const Snapshot& snapshot) {
    Table table({"PORT", "ADDRESS", "STATE", "TOS/DSCP", "POLICY", "ANNOUNCE"});
    for (const Port& port : snapshot.ports) {
        const std::string address = endpoint(port.traddr, port.trsvcid);
        const char* state = port.subsystems.empty() ? "idle" : "listening";
        table.add({std::to_string(port.id),
                   port.trtype == "rdma" ? address : trim(port.trtype + " " + address),
                   port.has_nvmet ? state : "not in nvmet", brief(port.tos), port.tos_policy,
                   port.announce});
    }
    return table;
}

Table rule_table(const Snapshot& snapshot) {
    Table table({"RULE", "TOS/DSCP", "ADMIN", "READ", "POLL", "TRADDR", "SUBSYSTEM"});
    for (const Rule& rule : snapshot.rules)
        table.add({rule.name, brief(rule.tos), text_if_set(rule.admin_tos),
                   text_if_set(rule.read_tos), text_if_set(rule.poll_tos),
                   rule.traddr.empty() ? "any" : rule.traddr,
                   rule.subsysnqn.empty() ? "any" : rule.subsysnqn});
    return table;
}

Table controller_table(const Snapshot& snapshot) {
    Table table({"CONTROLLER", "STATE", "TOS/DSCP", "TARGET", "SUBSYSTEM"});
    for (const Controller& controller : snapshot.controllers)
        table.add({controller.name, controller.state,
                   controller.tos ? brief(*controller.tos) : "unknown (stock)",
                   endpoint(controller.traddr, controller.trsvcid), controller.subsysnqn});
    return table;
}

Table queue_table(const Snapshot& snapshot, bool target) {
    Table table(target ? Strings{"PORT", ">CNTLID", ">QID", "PEER", "CLASS", "HOST SENT", "ASKED",
                                 "ON QP", "HOST"}
                       : Strings{"CONTROLLER", ">QID", "KIND", "PEER", "ASKED", "ON QP", "DEVICE"});
    for (const Queue& q : snapshot.queues) {
        const std::string qid = std::to_string(q.qid);
        if (q.target && target)
            table.add({number(q.portid), number(q.cntlid), qid, q.peer_addr, q.class_name,
                       text_if_set(q.tos_peer), brief(q.tos_asked), text_if_set(q.tos_qp),
                       q.hostnqn});
        if (!q.target && !target)
            table.add({q.controller(), qid, q.kind, endpoint(q.peer_addr, q.peer_port),
                       brief(q.tos_asked), text_if_set(q.tos_qp), q.device});
    }
    return table;
}

}  // namespace

std::string render(const Snapshot& snapshot) {
    const Modules& m = snapshot.modules;
    std::string text =
        fmt::format("Target: {}\nHost:   {}\n",
                    serving(m.target, m.stock_target, "nvmeqos-target", "nvmet-rdma"),
                    serving(m.host, m.stock_host, "nvmeqos-host", "nvme-rdma"));
    const auto add = [&](const char* title, const Table& table) {
        if (!table.empty())
            text += fmt::format("\n{}{}", title, table.render());
    };
    add("", port_table(snapshot));
    add("", class_table(snapshot.classes));
    add("", pool_table(snapshot.pools));
    add("Target queues (marks are TOS/DSCP)\n", queue_table(snapshot, true));
    add("", rule_table(snapshot));
    add("", controller_table(snapshot));
    add("Host queues (marks are TOS/DSCP)\n", queue_table(snapshot, false));
    std::map<std::string, std::string> caveats;
    for (const Queue& queue : snapshot.queues) {
        if (!queue.qp_caveat.empty())
            caveats[queue.device] = queue.qp_caveat;
    }
    for (const auto& [device, caveat] : caveats)
        text += fmt::format("\nON QP is empty for {}: {}.\n", printable(device), caveat);
    return text;
}

}  // namespace nvmeqos
