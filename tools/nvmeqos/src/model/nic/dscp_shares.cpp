// SPDX-License-Identifier: GPL-2.0
#include "model/nic/dscp_shares.h"

#include "model/state/snapshot.h"

namespace nvmeqos {

std::vector<Lane> lanes_of(const Setup& setup) {
    const auto number = [&](const Id& id, const char* attribute, int fallback) {
        return static_cast<int>(to_signed(value_of(setup, id, attribute)).value_or(fallback));
    };
    const auto weight = [&](const Id& id) -> uint64_t {
        return number(id, "weight", Class().weight);
    };
    const Lane rest{.name = "default", .weight = weight({.kind = Kind::Class, .name = "default"})};
    std::map<int, Lane> by_dscp;
    for (const Id& id : members(setup, Kind::Class))
        by_dscp[number(id, "dscp", -1)] = {id.name, number(id, "dscp", -1), weight(id)};
    for (const Id& id : members(setup, Kind::PortQos)) {
        if (const int dscp = Mark{number(id, "tos", -1)}.dscp(); dscp > 0)
            by_dscp.emplace(dscp, Lane{"port " + id.name, dscp, rest.weight});
    }
    by_dscp[-1] = rest;
    std::vector<Lane> lanes;
    for (const auto& [dscp, lane] : by_dscp)
        lanes.push_back(lane);
    return lanes;
}

}  // namespace nvmeqos
