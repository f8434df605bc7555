// SPDX-License-Identifier: GPL-2.0
#include "model/base/json.h"
#include "output/print.h"
#include "output/snapshot.h"

namespace nvmeqos {
namespace {

// Writes null for an unknown mark, which differs from -1 for "not set".
void add_known_mark(Json& object, const std::string& prefix, const std::optional<Mark>& mark) {
    if (mark) {
        add_mark(object, prefix, *mark);
    } else {
        object[prefix + "tos"] = nullptr;
        object[prefix + "dscp"] = nullptr;
    }
}

std::optional<Mark> if_set(Mark mark) {
    return mark.is_set() ? std::optional(mark) : std::nullopt;
}

Json to_json(const Port& port) {
    Json item = Json::object({{"portid", port.id},
                              {"trtype", or_null(port.trtype)},
                              {"traddr", or_null(port.traddr)},
                              {"trsvcid", to_unsigned(port.trsvcid)},
                              {"subsystems", port.subsystems}});
    add_mark(item, "", port.tos);
    item["tos_policy"] = port.tos_policy;
    item["announce"] = port.announce;
    return item;
}

Json to_json(const Rule& rule) {
    Json item =
        Json::object({{"name", rule.name}, {"subsysnqn", rule.subsysnqn}, {"traddr", rule.traddr}});
    add_mark(item, "", rule.tos);
    add_mark(item, "admin_", rule.admin_tos);
    add_mark(item, "read_", rule.read_tos);
    add_mark(item, "poll_", rule.poll_tos);
    return item;
}

Json to_json(const Controller& controller) {
    Json item = Json::object({{"name", controller.name},
                              {"state", controller.state},
                              {"subsysnqn", controller.subsysnqn},
                              {"hostnqn", controller.hostnqn},
                              {"traddr", controller.traddr},
                              {"trsvcid", to_unsigned(controller.trsvcid)},
                              {"host_traddr", or_null(controller.host_traddr)}});
    add_known_mark(item, "", controller.tos);
    return item;
}

Json to_json(const Queue& queue) {
    Json item = Json::object({{"side", queue.target ? "target" : "host"},
                              {"controller", or_null(queue.controller())},
                              {"portid", queue.portid},
                              {"cntlid", queue.cntlid},
                              {"qid", queue.qid},
                              {"kind", or_null(queue.kind)},
                              {"depth", queue.depth},
                              {"subsysnqn", or_null(queue.subsysnqn)},
                              {"hostnqn", or_null(queue.hostnqn)},
                              {"class", or_null(queue.class_name)},
                              {"device", or_null(queue.device)},
                              {"local_addr", or_null(queue.local_addr)},
                              {"local_port", to_unsigned(queue.local_port)},
                              {"peer_addr", or_null(queue.peer_addr)},
                              {"peer_port", to_unsigned(queue.peer_port)},
                              {"qpn", queue.qpn},
                              {"peer_qpn", queue.peer_qpn},
                              {"send_wrs", queue.send_wrs},
                              {"recv_wrs", queue.recv_wrs},
                              {"send_sges", queue.send_sges},
                              {"recv_sges", queue.recv_sges},
                              {"cqes", queue.cqes},
                              {"mrs", queue.mrs},
                              {"buffer_bytes", queue.buffer_bytes}});
    add_mark(item, "asked_", queue.tos_asked);
    add_known_mark(item, "qp_", if_set(queue.tos_qp));
    item["qp_caveat"] = or_null(queue.qp_caveat);
    add_known_mark(item, "peer_", if_set(queue.tos_peer));
    return item;
}

template <typename T>
Json list(const std::vector<T>& items) {
    Json result = Json::array();
    for (const T& item : items)
        result.push_back(to_json(item));
    return result;
}

}  // namespace

Json to_json(const Class& entry) {
    Json item = Json::object({{"name", entry.name}});
    add_mark(item, "", Mark::from_dscp(entry.dscp));
    item["weight"] = entry.weight;
    item["max_iops"] = entry.max_iops;
    item["max_bps"] = entry.max_bps;
    item["max_read_bps"] = entry.max_read_bps;
    item["max_write_bps"] = entry.max_write_bps;
    item["hosts"] = entry.hosts;
    item["subsystems"] = entry.subsystems;
    item["namespaces"] = entry.namespaces;
    item["per"] = entry.per;
    item["min_iops"] = entry.min_iops;
    item["min_bps"] = entry.min_bps;
    item["burst_iops"] = entry.burst_iops;
    item["burst_bps"] = entry.burst_bps;
    item["burst_seconds"] = entry.burst_seconds;
    item["latency_us"] = entry.latency_us;
    item["ionice"] = entry.ionice ? 1 : 0;
    item["description"] = entry.description;
    return item;
}

Json to_json(const Pool& pool) {
    return Json::object({{"name", pool.name},
                         {"disks", pool.disks},
                         {"command_cost", pool.command_cost},
                         {"write_cost", pool.write_cost},
                         {"flush_cost", pool.flush_cost},
                         {"discard_cost", pool.discard_cost},
                         {"description", pool.description}});
}

Json to_json(const Snapshot& snapshot) {
    const Modules& modules = snapshot.modules;
    Json all = Json::object({{"modules", Json::object({{"nvmeqos_target", modules.target},
                                                       {"nvmeqos_host", modules.host},
                                                       {"nvmet_rdma", modules.stock_target},
                                                       {"nvme_rdma", modules.stock_host}})}});
    all["ports"] = list(snapshot.ports);
    all["classes"] = list(snapshot.classes);
    all["rules"] = list(snapshot.rules);
    all["controllers"] = list(snapshot.controllers);
    all["queues"] = list(snapshot.queues);
    all["pools"] = list(snapshot.pools);
    return all;
}

}  // namespace nvmeqos
