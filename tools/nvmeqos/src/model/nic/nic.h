// SPDX-License-Identifier: GPL-2.0
// A NIC's QoS settings, and those that the classes call for.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/base/text.h"

namespace nvmeqos {

// One flat table, so that showing, comparing and undoing work alike for DCB and HTB. The DCB keys
// are those of iproute2's `dcb`. A value with no numbers stands for a setting that is not there.
using Numbers = std::vector<uint64_t>;
using NicSettings = std::map<std::string, Numbers>;

inline constexpr size_t kPriorities = 8;
inline constexpr const char* kPrioTc = "prio-tc";       // each priority's traffic class
inline constexpr const char* kTcTsa = "tc-tsa";         // each traffic class's algorithm
inline constexpr const char* kTcBw = "tc-bw";           // each traffic class's percentage
inline constexpr const char* kPrioPfc = "prio-pfc";     // 0 or 1 for each priority
inline constexpr const char* kDscpPrio = "dscp-prio ";  // and a DSCP: its priorities
// In bytes a second. What an interrupted change left half made has the rate 0.
inline constexpr const char* kHtbTotal = "htb rate";
inline constexpr const char* kHtbDefault = "htb default";
inline constexpr const char* kHtbDscp = "htb dscp ";  // and a DSCP

inline constexpr uint64_t kTsaStrict = 0, kTsaEts = 2, kTsaVendor = 255;

struct Dcb {
    NicSettings settings;
    unsigned traffic_classes = 0;  // 0 without ETS
    unsigned pfc_classes = 0;      // how many may have PFC at once; 0 if it does not say
    bool firmware_managed = false;
    std::string driver;
    // Priorities that traffic gets by something other than its DSCP, and which traffic that is.
    std::map<uint64_t, std::string> claimed;

    bool takes_dscp() const;  // whether the driver can sort by DSCP at all
    // As in mlx5 and ice: DSCP once the table has an entry for one, and else the VLAN priority.
    bool trusts_dscp() const;
    // Whether its traffic class is strict, and so goes before some other class that is in use.
    bool is_strict(uint64_t priority) const;
};

std::string why_no_dscp(const Dcb& dcb);  // of one that does not take DSCP entries

// The traffic of one DSCP, or with -1 all the rest.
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

// Whole percentages in proportion to the weights, none below 1, that add up to `whole`.
Numbers percentages(const Numbers& weights, uint64_t whole = 100);

// The first lane is the one for all the rest. model/nic/dcb_plan.h has the plan for DCB.
NicSettings plan_htb(const NicSettings& now, const std::vector<DscpShare>& dscp_shares,
                     uint64_t rate);

std::vector<NicChange> nic_changes(const NicSettings& now, const NicSettings& wanted);

}  // namespace nvmeqos
