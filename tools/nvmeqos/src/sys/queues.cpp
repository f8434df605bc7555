// SPDX-License-Identifier: GPL-2.0
// The live queues, from each module's generic netlink dump.
#include <net/if.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <tuple>

#include "model/base/address.h"
#include "netlink_abi.h"
#include "sys/genl.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

using genl::number;
using genl::text;

Mark mark(const nlattr* attribute) {
    const auto value = number(attribute);
    return value && *value <= UINT8_MAX ? Mark{static_cast<int>(*value)} : Mark{};
}

void decode_address(const nlattr* attribute, std::string& host, std::string& port) {
    union {
        sockaddr_in v4;
        sockaddr_in6 v6;
    } raw{.v6 = {}};
    nla_memcpy(&raw, attribute, sizeof(raw));
    Address address{.v6 = raw.v6.sin6_family == AF_INET6};
    if (address.v6)
        std::memcpy(address.bytes.data(), &raw.v6.sin6_addr, sizeof(raw.v6.sin6_addr));
    else if (raw.v4.sin_family == AF_INET)
        std::memcpy(address.bytes.data(), &raw.v4.sin_addr, sizeof(raw.v4.sin_addr));
    else
        return;
    std::array<char, IF_NAMESIZE> name{};
    if (address.is_link_local() && if_indextoname(raw.v6.sin6_scope_id, name.data()) != nullptr)
        address.scope = name.data();
    host = address.text();
    port = std::to_string(ntohs(raw.v4.sin_port));
}

int add_queue(nl_msg* message, void* list) {
    constexpr std::array kKinds = {"admin", "io", "read", "poll"};
    std::array<nlattr*, NVMEQOS_A_MAX + 1> a{};
    if (const int code = genlmsg_parse(nlmsg_hdr(message), 0, a.data(), NVMEQOS_A_MAX, nullptr))
        return code;
    const uint64_t kind = number(a[NVMEQOS_A_KIND]).value_or(kKinds.size());
    Queue queue{.qid = static_cast<int>(number(a[NVMEQOS_A_QID]).value_or(0)),
                .kind = kind < kKinds.size() ? kKinds.at(kind) : "",
                .depth = number(a[NVMEQOS_A_DEPTH]),
                .instance = number(a[NVMEQOS_A_INSTANCE]),
                .portid = number(a[NVMEQOS_A_PORTID]),
                .cntlid = number(a[NVMEQOS_A_CNTLID]),
                .qpn = number(a[NVMEQOS_A_QPN]),
                .peer_qpn = number(a[NVMEQOS_A_PEER_QPN]),
                .subsysnqn = text(a[NVMEQOS_A_SUBSYSNQN]),
                .hostnqn = text(a[NVMEQOS_A_HOSTNQN]),
                .class_name = text(a[NVMEQOS_A_CLASS]),
                .device = text(a[NVMEQOS_A_DEVICE]),
                .tos_asked = mark(a[NVMEQOS_A_TOS_ASKED]),
                .tos_qp = mark(a[NVMEQOS_A_TOS_QP]),
                .tos_peer = mark(a[NVMEQOS_A_TOS_PEER]),
                .send_wrs = number(a[NVMEQOS_A_SEND_WRS]),
                .recv_wrs = number(a[NVMEQOS_A_RECV_WRS]),
                .send_sges = number(a[NVMEQOS_A_SEND_SGES]),
                .recv_sges = number(a[NVMEQOS_A_RECV_SGES]),
                .cqes = number(a[NVMEQOS_A_CQES]),
                .mrs = number(a[NVMEQOS_A_MRS]),
                .buffer_bytes = number(a[NVMEQOS_A_BUFFER_BYTES])};
    decode_address(a[NVMEQOS_A_LOCAL_ADDR], queue.local_addr, queue.local_port);
    decode_address(a[NVMEQOS_A_PEER_ADDR], queue.peer_addr, queue.peer_port);
    static_cast<std::vector<Queue>*>(list)->push_back(std::move(queue));
    return NL_OK;
}

bool listed_before(const Queue& a, const Queue& b) {
    return std::tie(a.instance, a.portid, a.cntlid, a.subsysnqn, a.qid) <
           std::tie(b.instance, b.portid, b.cntlid, b.subsysnqn, b.qid);
}

}  // namespace

std::vector<Queue> read_queues() {
    std::vector<Queue> all;
    for (const bool target : {true, false}) {
        const char* family = target ? NVMEQOS_GENL_TARGET : NVMEQOS_GENL_HOST;
        const genl::Request request{family, NVMEQOS_GENL_VERSION, NVMEQOS_CMD_GET_QUEUES};
        auto queues = genl::dump<Queue>(std::string("the queues of ") + family, request, add_queue)
                          .value_or(std::vector<Queue>());
        std::sort(queues.begin(), queues.end(), listed_before);
        for (Queue& queue : queues) {
            queue.target = target;
            all.push_back(std::move(queue));
        }
    }
    return all;
}

}  // namespace nvmeqos
