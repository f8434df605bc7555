// SPDX-License-Identifier: GPL-2.0
#include "model/nic/nic.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "model/rdma/drivers.h"

namespace nvmeqos {

bool Dcb::takes_dscp() const {
    const DscpTable table = driver_named(driver).dscp_table;
    return table != DscpTable::Refused && table != DscpTable::Unused;
}

bool Dcb::trusts_dscp() const {
    return takes_dscp() && std::any_of(settings.begin(), settings.end(), [](const auto& entry) {
               return entry.first.starts_with(kDscpPrio);
           });
}

bool Dcb::is_strict(uint64_t priority) const {
    const Numbers prio_tc = setting(settings, kPrioTc), tsa = setting(settings, kTcTsa);
    const auto strict = [&](uint64_t tc) { return tc < tsa.size() && tsa[tc] == kTsaStrict; };
    return priority < prio_tc.size() && strict(prio_tc[priority]) &&
           std::any_of(prio_tc.begin(), prio_tc.end(),
                       [&](uint64_t other) { return other < prio_tc[priority] || !strict(other); });
}

std::string why_no_dscp(const Dcb& dcb) {
    const bool refused = driver_named(dcb.driver).dscp_table == DscpTable::Refused;
    return fmt::format("its driver, {}, {} DSCP entries", dcb.driver,
                       refused ? "refuses" : "makes no use of");
}

std::string key_of(const char* prefix, int dscp) {
    return prefix + std::to_string(dscp);
}

std::optional<int> dscp_in(const std::string& key, const char* prefix) {
    const auto number = key.starts_with(prefix)
                            ? to_unsigned(key.substr(std::string_view(prefix).size()))
                            : std::nullopt;
    return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

Numbers setting(const NicSettings& settings, const std::string& key) {
    const auto found = settings.find(key);
    return found == settings.end() ? Numbers() : found->second;
}

bool is_htb(const std::string& key) {
    return key.starts_with("htb ");
}

std::string show_setting(const std::string& key, const Numbers& value) {
    if (value.empty())
        return "none";
    if (is_htb(key))
        return fmt::format("{:g} Mbit/s", static_cast<double>(value[0]) * 8 / 1e6);
    if (key.starts_with(kDscpPrio)) {
        Strings priorities;
        for (const uint64_t priority : value)
            priorities.push_back(std::to_string(priority));
        return join(priorities, " ");
    }
    Strings words;
    for (size_t i = 0; i < value.size(); i++) {
        std::string word = key == kPrioPfc ? "on" : std::to_string(value[i]);
        if (key == kTcTsa && (value[i] == kTsaEts || value[i] == kTsaVendor))
            word = value[i] == kTsaEts ? "ets" : "vendor";
        if (value[i] != 0)
            words.push_back(fmt::format("{}:{}", i, word));
    }
    const char* rest = key == kPrioPfc ? "all:off" : key == kTcTsa ? "all:strict" : "all:0";
    if (words.size() < value.size())
        words.insert(words.begin(), rest);
    return join(words, " ");
}

Numbers percentages(const Numbers& weights, uint64_t whole) {
    // Give each percentage point to the entry that is furthest below its exact share.
    const auto total =
        static_cast<int64_t>(std::accumulate(weights.begin(), weights.end(), uint64_t{0}));
    Numbers shares(weights.size(), 1);
    const auto shortfall = [&](size_t i) {
        return static_cast<int64_t>(weights[i] * whole) - static_cast<int64_t>(shares[i]) * total;
    };
    for (size_t given = shares.size(); given < whole; given++) {
        size_t furthest_below = 0;
        for (size_t i = 1; i < shares.size(); i++)
            furthest_below = shortfall(i) > shortfall(furthest_below) ? i : furthest_below;
        shares[furthest_below]++;
    }
    return shares;
}

NicSettings plan_htb(const NicSettings& now, const std::vector<DscpShare>& dscp_shares,
                     uint64_t rate) {
    NicSettings wanted;
    for (const auto& [key, value] : now) {
        if (is_htb(key))
            wanted[key] = {};
    }
    uint64_t weights = 0;
    for (const DscpShare& dscp_share : dscp_shares)
        weights += dscp_share.weight;
    wanted[kHtbTotal] = {rate};
    for (const DscpShare& dscp_share : dscp_shares)
        wanted[dscp_share.dscp < 0 ? kHtbDefault : key_of(kHtbDscp, dscp_share.dscp)] = {
            std::max<uint64_t>(rate * dscp_share.weight / weights, 1)};
    return wanted;
}

std::vector<NicChange> nic_changes(const NicSettings& now, const NicSettings& wanted) {
    std::vector<NicChange> changes;
    for (const auto& [key, value] : wanted) {
        if (setting(now, key) != value)
            changes.push_back({key, setting(now, key), value});
    }
    return changes;
}

}  // namespace nvmeqos
