// SPDX-License-Identifier: GPL-2.0
#include "model/nic.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "model/error.h"

namespace nvmeqos {
namespace {

uint64_t sum(const Numbers& numbers) {
    return std::accumulate(numbers.begin(), numbers.end(), uint64_t{0});
}

// Switches are set up to match the NIC, so a DSCP keeps the priority it has if it can. Next best
// is its top three bits, which is what most switches assume. Priority 0 is for all the rest.
std::array<const Lane*, kPriorities> assign_priorities(const Dcb& dcb,
                                                       const std::vector<Lane>& lanes) {
    std::array<const Lane*, kPriorities> owners{&lanes.front()};
    const auto offer = [&](const Lane& lane, uint64_t priority) {
        if (priority < kPriorities && owners.at(priority) == nullptr &&
            std::find(owners.begin(), owners.end(), &lane) == owners.end())
            owners.at(priority) = &lane;
    };
    for (const Lane& lane : lanes) {
        for (const uint64_t priority : setting(dcb.settings, key_of(kDscpPrio, lane.dscp)))
            offer(lane, priority);
    }
    for (const Lane& lane : lanes)
        offer(lane, lane.dscp >> 3);
    for (const Lane& lane : lanes) {
        for (uint64_t priority = 1; priority < kPriorities; priority++)
            offer(lane, priority);
    }
    return owners;
}

Numbers plan_pfc(const std::string& interface, const Dcb& dcb, const Numbers& prio_tc) {
    Numbers on = setting(dcb.settings, kPrioPfc);
    if (on.empty())
        throw failure(interface, "its driver has no PFC", "leave out --pfc");
    for (size_t priority = 0; priority < kPriorities; priority++)
        on.at(priority) |= prio_tc[priority] != 0 ? 1 : 0;
    if (dcb.pfc_classes != 0 && sum(on) > dcb.pfc_classes)
        throw failure(interface,
                      fmt::format("can have PFC on {} priorities, and this needs {}",
                                  dcb.pfc_classes, sum(on)),
                      fmt::format("leave out --pfc, and choose them with: sudo dcb pfc set dev {} "
                                  "prio-pfc PRIORITY:on",
                                  shell_word(interface)));
    return on;
}

}  // namespace

bool Dcb::trusts_dscp() const {
    return std::any_of(settings.begin(), settings.end(),
                       [](const auto& entry) { return entry.first.starts_with(kDscpPrio); });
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
        const bool ets = key == kTcTsa && value[i] == kTsaEts;
        if (value[i] != 0)
            words.push_back(fmt::format("{}:{}", i,
                                        key == kPrioPfc ? "on"
                                        : ets           ? "ets"
                                                        : std::to_string(value[i])));
    }
    const char* rest = key == kPrioPfc ? "all:off" : key == kTcTsa ? "all:strict" : "all:0";
    if (words.size() < value.size())
        words.insert(words.begin(), rest);
    return join(words, " ");
}

Numbers percentages(const Numbers& weights) {
    // Each point goes to whoever is furthest below their exact share.
    const auto total = static_cast<int64_t>(sum(weights));
    Numbers shares(weights.size(), 1);
    const auto owed = [&](size_t i) {
        return static_cast<int64_t>(weights[i]) * 100 - static_cast<int64_t>(shares[i]) * total;
    };
    for (size_t given = shares.size(); given < 100; given++) {
        size_t neediest = 0;
        for (size_t i = 1; i < shares.size(); i++)
            neediest = owed(i) > owed(neediest) ? i : neediest;
        shares[neediest]++;
    }
    return shares;
}

NicSettings plan_dcb(const std::string& interface, const Dcb& dcb, const std::vector<Lane>& lanes,
                     bool pfc) {
    if (dcb.firmware_managed)
        throw failure(interface, "its firmware negotiates DCB with the switch",
                      fmt::format("set it on the switch, or take over with: sudo dcb dcbx set dev "
                                  "{} host ieee",
                                  shell_word(interface)));
    if (const size_t room = std::min<size_t>(dcb.traffic_classes, kPriorities); lanes.size() > room)
        throw failure(interface,
                      fmt::format("has {} ETS traffic classes; the marks and all the rest need {}",
                                  room, lanes.size()),
                      "give fewer classes a DSCP; the target shares out its disks without them");

    NicSettings wanted;
    Numbers prio_tc(kPriorities), weights;
    const auto owners = assign_priorities(dcb, lanes);
    for (size_t priority = 0; priority < kPriorities; priority++) {
        const Lane* lane = owners.at(priority);
        if (lane == nullptr)
            continue;
        prio_tc[priority] = weights.size();
        weights.push_back(lane->weight);
        if (lane->dscp >= 0)
            wanted[key_of(kDscpPrio, lane->dscp)] = {priority};
    }
    wanted[kPrioTc] = prio_tc;
    wanted[kTcBw] = percentages(weights);
    wanted[kTcBw].resize(kPriorities);
    wanted[kTcTsa] = Numbers(weights.size(), kTsaEts);
    wanted[kTcTsa].resize(kPriorities, kTsaStrict);
    if (pfc)
        wanted[kPrioPfc] = plan_pfc(interface, dcb, prio_tc);
    return wanted;
}

NicSettings plan_htb(const NicSettings& now, const std::vector<Lane>& lanes, uint64_t rate) {
    NicSettings wanted;
    for (const auto& [key, value] : now) {
        if (is_htb(key))
            wanted[key] = {};
    }
    uint64_t weights = 0;
    for (const Lane& lane : lanes)
        weights += lane.weight;
    wanted[kHtbTotal] = {rate};
    for (const Lane& lane : lanes)
        wanted[lane.dscp < 0 ? kHtbDefault : key_of(kHtbDscp, lane.dscp)] = {
            std::max<uint64_t>(rate * lane.weight / weights, 1)};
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
