// SPDX-License-Identifier: GPL-2.0
#include "model/nic/dscp_shares.h"

#include "model/base/mark.h"

namespace nvmeqos {

std::vector<DscpShare> dscp_shares_of(const Setup& setup) {
    const auto weight = [&](const Id& id) { return number_of(setup, id, "weight"); };
    const DscpShare rest{.name = "default",
                         .weight = weight({.kind = Kind::Class, .name = "default"})};
    std::map<int, DscpShare> by_dscp;
    for (const Id& id : members(setup, Kind::Class))
        by_dscp[integer_of(setup, id, "dscp")] = {id.name, integer_of(setup, id, "dscp"),
                                                  weight(id)};
    for (const Id& id : members(setup, Kind::PortQos)) {
        if (const int dscp = Mark{integer_of(setup, id, "tos")}.dscp(); dscp > 0)
            by_dscp.emplace(dscp, DscpShare{"port " + id.name, dscp, rest.weight});
    }
    by_dscp[-1] = rest;
    std::vector<DscpShare> dscp_shares;
    for (const auto& [dscp, dscp_share] : by_dscp)
        dscp_shares.push_back(dscp_share);
    return dscp_shares;
}

}  // namespace nvmeqos
