// SPDX-License-Identifier: GPL-2.0
// A NIC's settings, and changes to them, as text or as JSON.
#pragma once

#include "model/json.h"
#include "model/nic.h"

namespace nvmeqos {

// What `nic show` says of one interface. Text is empty where there is none.
struct NicReport {
    std::string interface, method, device;
    std::string trust;  // "dscp" or "pcp"
    NicSettings settings;
    std::vector<NicChange> changes;  // that `nic apply` would make
    std::string obstacle;            // why it would refuse
};

// The lanes give each DSCP its class's name.
std::string render(const std::vector<NicChange>& changes, const std::vector<Lane>& lanes);
std::string render(const NicReport& nic, const std::vector<Lane>& lanes);
Json to_json(const std::vector<NicChange>& changes);
Json to_json(const NicReport& nic);

}  // namespace nvmeqos
