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
    std::optional<bool> drops_link = false;  // nothing if that is not known
    Warnings warnings;
};

// What `nic show` says of one interface. Text is empty where there is none.
struct NicReport {
    std::string interface, method, device;
    std::string trust;  // "dscp" or "pcp"
    NicSettings settings;
    NicPlan plan;          // of `nic apply`
    std::string obstacle;  // why it would refuse
};

// The lanes give each DSCP its class's name.
std::string render(const std::vector<NicChange>& changes,
                   const std::vector<DscpShare>& dscp_shares);
std::string render(const NicReport& nic, const std::vector<DscpShare>& dscp_shares);
void add_plan(Json& object, const NicPlan& plan);
Json to_json(const NicReport& nic);

}  // namespace nvmeqos
