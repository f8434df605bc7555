// SPDX-License-Identifier: GPL-2.0
// A NIC's settings, and changes to them, as text or as JSON.
#pragma once

#include "model/base/error.h"
#include "model/base/json_fwd.h"
#include "model/nic/nic.h"

namespace nvmeqos {

// What `nic apply` or `nic undo` is about to do.
struct NicPlan {
    std::vector<NicChange> changes;
    std::optional<bool> drops_link = false;  // nullopt if that is unknown
    Warnings warnings;
};

// What `nic show` reports for one interface. A string is empty if it does not apply.
struct NicReport {
    std::string interface, method, device;
    std::string trust;  // "dscp" or "pcp"
    NicSettings settings;
    NicPlan plan;          // what `nic apply` would do
    std::string obstacle;  // why `nic apply` would refuse
};

// `dscp_shares` gives the name of each DSCP's class.
std::string render(const std::vector<NicChange>& changes,
                   const std::vector<DscpShare>& dscp_shares);
std::string render(const NicReport& nic, const std::vector<DscpShare>& dscp_shares);
void add_plan(Json& object, const NicPlan& plan);
Json to_json(const NicReport& nic);

}  // namespace nvmeqos
