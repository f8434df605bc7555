// SPDX-License-Identifier: GPL-2.0
// Describes a NIC's DCB and HTB settings, and plans the HTB that implements the classes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/base/text.h"

namespace nvmeqos {

// The settings are one flat table, so that the same code shows, compares and undoes DCB and HTB.
// The DCB keys are those of iproute2's `dcb`. An empty value means that the setting is absent.
using Numbers = std::vector<uint64_t>;
using NicSettings = std::map<std::string, Numbers>;

inline constexpr size_t kPriorities = 8;
inline constexpr const char* kPrioTc = "prio-tc";    // each priority's traffic class
inline constexpr const char* kTcTsa = "tc-tsa";      // each traffic class's algorithm
inline constexpr const char* kTcBw = "tc-bw";        // each traffic class's percentage
inline constexpr const char* kPrioPfc = "prio-pfc";  // 0 or 1 for each priority
// This is followed by a DSCP, and holds that DSCP's priorities.
inline constexpr const char* kDscpPrio = "dscp-prio ";
// HTB rates are in bytes a second. A class that an interrupted change left incomplete has the rate
// 0.
inline constexpr const char* kHtbTotal = "htb rate";
inline constexpr const char* kHtbDefault = "htb default";
inline constexpr const char* kHtbDscp = "htb dscp ";  // followed by a DSCP

inline constexpr uint64_t kTsaStrict = 0, kTsaEts = 2, kTsaVendor = 255;

struct Dcb {
    NicSettings settings;
    unsigned traffic_classes = 0;  // 0 without ETS
    // This many traffic classes may have PFC at once. It is 0 if the driver does not report it.
    unsigned pfc_classes = 0;
    bool firmware_managed = false;
    std::string driver;
    // Maps each priority that is assigned by something other than DSCP to a description of that
    // traffic.
    std::map<uint64_t, std::string> claimed;

    bool takes_dscp() const;  // whether the driver can sort by DSCP at all
    // As in mlx5 and ice, the NIC trusts DSCP once the APP table has a DSCP entry, and otherwise
    // PCP.
    bool trusts_dscp() const;
    // Returns whether the priority's traffic class is strict and takes precedence over another that
    // is in use.
    bool is_strict(uint64_t priority) const;
};

std::string why_no_dscp(const Dcb& dcb);  // for a driver that fails takes_dscp()

// The weight of one DSCP's traffic on a NIC. A DSCP of -1 stands for all other traffic.
struct DscpShare {
    std::string name;
    int dscp = -1;
    uint64_t weight = 100;
};

struct NicChange {
    std::string key;
    Numbers from, to;
};

std::string key_of(const char* prefix, int dscp);
std::optional<int> dscp_in(const std::string& key, const char* prefix);
Numbers setting(const NicSettings& settings, const std::string& key);
bool is_htb(const std::string& key);
std::string show_setting(const std::string& key, const Numbers& value);

// Returns integer percentages in proportion to the weights. Each is at least 1, and they add up to
// `whole`.
Numbers percentages(const Numbers& weights, uint64_t whole = 100);

// The first share is for all other traffic. model/nic/dcb_plan.h plans DCB.
NicSettings plan_htb(const NicSettings& now, const std::vector<DscpShare>& dscp_shares,
                     uint64_t rate);

std::vector<NicChange> nic_changes(const NicSettings& now, const NicSettings& wanted);

}  // namespace nvmeqos
