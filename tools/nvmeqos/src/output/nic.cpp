// SPDX-License-Identifier: GPL-2.0
#include "output/nic.h"

#include <fmt/core.h>

#include "model/base/json.h"
#include "output/table.h"

namespace nvmeqos {
namespace {

// HTB rates are shown in bits a second, the unit of --rate.
Json to_json(const std::string& key, const Numbers& value) {
    if (value.empty() || is_htb(key))
        return value.empty() ? Json() : Json(value[0] * 8);
    return value;
}

}  // namespace

void add_plan(Json& object, const NicPlan& plan) {
    Json list = Json::array();
    for (const auto& [key, from, to] : plan.changes)
        list.push_back(Json::object(
            {{"setting", key}, {"from", to_json(key, from)}, {"to", to_json(key, to)}}));
    object["changes"] = list;
    object["drops_link"] = plan.drops_link;
    object["warnings"] = plan.warnings;
}

std::string render(const std::vector<NicChange>& changes,
                   const std::vector<DscpShare>& dscp_shares) {
    Table table({"", "", "", "", ""});
    for (const auto& [key, from, to] : changes) {
        std::string owner = " ";
        for (const DscpShare& dscp_share : dscp_shares) {
            if (key == key_of(kDscpPrio, dscp_share.dscp) ||
                key == key_of(kHtbDscp, dscp_share.dscp))
                owner = "(" + dscp_share.name + ")";
        }
        table.add({"  " + key, show_setting(key, from), "->", show_setting(key, to), owner});
    }
    return table.render();
}

Json to_json(const NicReport& nic) {
    Json settings = Json::object();
    for (const auto& [key, value] : nic.settings)
        settings[key] = to_json(key, value);
    Json object = Json::object({{"interface", nic.interface},
                                {"method", or_null(nic.method)},
                                {"trust", or_null(nic.trust)},
                                {"settings", settings},
                                {"obstacle", or_null(nic.obstacle)}});
    add_plan(object, nic.plan);
    return object;
}

std::string render(const NicReport& nic, const std::vector<DscpShare>& dscp_shares) {
    const std::string title = fmt::format("{}: method {}, RDMA device {}", nic.interface,
                                          nic.method.empty() ? "none" : nic.method,
                                          nic.device.empty() ? "none" : nic.device);
    Table table({"", ""});
    if (!nic.trust.empty())
        table.add({"  trust", nic.trust});
    for (const auto& [key, value] : nic.settings)
        table.add({"  " + key, show_setting(key, value)});
    const std::string outlook = !nic.obstacle.empty() ? "nic apply would refuse: " + nic.obstacle
                                : nic.plan.changes.empty() ? "nic apply would change nothing"
                                                           : "nic apply would change:";
    return fmt::format("{}\n{}{}\n{}", printable(title), table.render(), printable(outlook),
                       render(nic.plan.changes, dscp_shares));
}

}  // namespace nvmeqos
