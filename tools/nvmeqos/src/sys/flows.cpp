// SPDX-License-Identifier: GPL-2.0
#include "sys/flows.h"

#include "sys/genl.h"

namespace nvmeqos {
namespace {

using genl::number;
using genl::text;
using Attributes = std::array<nlattr*, NQOS_A_MAX + 1>;

int add_flow(nl_msg* message, void* list) {
    Attributes a{};
    if (const int code = genlmsg_parse(nlmsg_hdr(message), 0, a.data(), NQOS_A_MAX, nullptr))
        return code;
    Flow flow{.id = number(a[NQOS_A_FLOW_ID]).value_or(0),
              .class_name = text(a[NQOS_A_CLASS]),
              .pool = text(a[NQOS_A_POOL]),
              .hostnqn = text(a[NQOS_A_HOSTNQN]),
              .subsysnqn = text(a[NQOS_A_SUBSYSNQN]),
              .nsid = static_cast<uint32_t>(number(a[NQOS_A_NSID]).value_or(0))};
    Counters& counters = flow.counters;
    nla_memcpy(counters.values.data(), a[NQOS_A_COUNTERS], sizeof(counters.values));
    nla_memcpy(counters.histogram.data(), a[NQOS_A_HISTOGRAM], sizeof(counters.histogram));
    static_cast<std::vector<Flow>*>(list)->push_back(std::move(flow));
    return NL_OK;
}

int add_pool(nl_msg* message, void* list) {
    Attributes a{};
    if (const int code = genlmsg_parse(nlmsg_hdr(message), 0, a.data(), NQOS_A_MAX, nullptr))
        return code;
    static_cast<std::vector<PoolState>*>(list)->push_back(
        {.name = text(a[NQOS_A_POOL]),
         .window = number(a[NQOS_A_WINDOW]),
         .rate = number(a[NQOS_A_RATE]),
         .iops = number(a[NQOS_A_IOPS]),
         .latency_ns = number(a[NQOS_A_LATENCY_NS]),
         .lockings = number(a[NQOS_A_LOCKINGS]).value_or(0),
         .commands = number(a[NQOS_A_COMMANDS]).value_or(0)});
    return NL_OK;
}

}  // namespace

std::optional<std::vector<Flow>> read_flows() {
    return genl::dump<Flow>("the flows", {NQOS_GENL_NAME, NQOS_GENL_VERSION, NQOS_CMD_GET_FLOWS},
                            add_flow);
}

std::optional<std::vector<PoolState>> read_pool_states() {
    return genl::dump<PoolState>("the pools",
                                 {NQOS_GENL_NAME, NQOS_GENL_VERSION, NQOS_CMD_GET_POOLS}, add_pool);
}

}  // namespace nvmeqos
