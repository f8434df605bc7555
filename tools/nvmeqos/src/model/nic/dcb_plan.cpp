// SPDX-License-Identifier: GPL-2.0
// The switches and the NIC's other users depend on its existing priorities, PFC settings and strict
// traffic classes. So a plan has three steps, each of which starts from the current settings: it
// chooses a priority for each DSCP, a traffic class for each of those priorities, and an ETS share
// for each of those traffic classes.
#include "model/nic/dcb_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/rdma/drivers.h"

namespace nvmeqos {
namespace {

bool has(const Numbers& numbers, uint64_t number) {
    return std::find(numbers.begin(), numbers.end(), number) != numbers.end();
}

bool ties_tc_to_priority(const Dcb& dcb) {
    return driver_named(dcb.driver).dscp_table == DscpTable::TiesTcToPriority;
}

class Planner {
public:
    Planner(const std::string& interface, const Dcb& dcb, const std::vector<DscpShare>& dscp_shares,
            Warnings& notes)
        : interface_(interface),
          dcb_(dcb),
          dscp_shares_(dscp_shares),
          notes_(notes),
          classes_(std::min<size_t>(dcb.traffic_classes, kPriorities)),
          prio_tc_(table(kPrioTc)),
          tsa_(table(kTcTsa)),
          bw_(table(kTcBw)),
          pfc_(table(kPrioPfc)) {
        for (uint64_t priority = 0; priority < kPriorities; priority++) {
            if (dcb.is_strict(priority))
                strict_.insert(priority);
        }
    }

    NicSettings plan(bool pfc) {
        if (!dcb_.trusts_dscp())
            check_change_of_trust();
        if (ties_tc_to_priority(dcb_))
            tie_tc_to_priority();
        choose_priorities();
        assign_bandwidth(choose_classes());
        NicSettings wanted = {{kPrioTc, prio_tc_}, {kTcTsa, tsa_}, {kTcBw, bw_}};
        for (const auto& [dscp, priority] : priority_of_) {
            if (dscp >= 0)
                wanted[key_of(kDscpPrio, dscp)] = {priority};
        }
        if (pfc)
            wanted[kPrioPfc] = turn_on_pfc();
        return wanted;
    }

private:
    Numbers table(const char* key) const {
        Numbers values = setting(dcb_.settings, key);
        values.resize(kPriorities);
        return values;
    }

    bool lossless(uint64_t priority) const { return pfc_.at(priority) != 0; }
    bool strict(uint64_t priority) const { return strict_.contains(priority); }
    uint64_t priorities() const { return ties_tc_to_priority(dcb_) ? classes_ : kPriorities; }

    std::string map_command(const std::string& entry) const {
        return fmt::format("sudo dcb app replace dev {} dscp-prio {}", shell_word(interface_),
                           entry);
    }

    // The first DSCP entry makes the NIC classify all traffic by DSCP, not only ours.
    void check_change_of_trust() const {
        std::map<uint64_t, std::string> claimed = dcb_.claimed;
        claimed.emplace(0, "untagged traffic");
        for (const auto& [priority, who] : claimed) {
            if (strict(priority) || (lossless(priority) && has(pfc_, 0)))
                throw failure(
                    interface_,
                    fmt::format("{} has priority {}, which is {}; the first DSCP entry would make "
                                "the NIC ignore VLAN priorities, and move that traffic",
                                who, priority, strict(priority) ? "strict" : "lossless"),
                    "map each DSCP of that traffic first: " +
                        map_command(fmt::format("DSCP:{}", priority)));
        }
    }

    // Moves each priority's TSA and bandwidth to the traffic class with the same number. The driver
    // spreads the other DSCPs over all traffic classes, so each needs at least 1% or it would
    // starve.
    void tie_tc_to_priority() {
        const Numbers old_tc = prio_tc_, old_bw = bw_;
        for (uint64_t priority = 0; priority < classes_; priority++)
            prio_tc_[priority] = priority;
        if (prio_tc_ == old_tc)
            return;
        std::set<uint64_t> carried = {old_tc[0]};
        for (uint64_t tc = 0; tc < classes_; tc++) {
            tsa_[tc] = kTsaEts;
            bw_[tc] = carried.insert(old_tc[tc]).second
                          ? std::max<uint64_t>(old_bw.at(old_tc[tc]), 1)
                          : 1;
        }
        for (const uint64_t priority : std::set(strict_)) {
            tsa_.at(prio_tc_[priority]) = kTsaStrict;
            strict_.insert(prio_tc_[priority]);
        }
        reshare_ = true;
    }

    std::optional<uint64_t> entry_of(int dscp) const {
        const Numbers entries = setting(dcb_.settings, key_of(kDscpPrio, dscp));
        if (entries.empty() || entries.back() >= kPriorities)
            return std::nullopt;
        return entries.back();
    }

    // Without an APP table entry, NICs and switches use the DSCP's top three bits.
    uint64_t current_priority(int dscp) const {
        const uint64_t priority = entry_of(dscp).value_or(dscp >> 3);
        return priority < priorities() ? priority : 0;
    }

    bool taken(uint64_t priority) const {
        return std::any_of(priority_of_.begin(), priority_of_.end(),
                           [&](const auto& entry) { return entry.second == priority; });
    }

    // Returns whether a DSCP can move to this priority without becoming lossless or strict, and
    // without sharing it with other traffic.
    bool is_free(uint64_t priority) const {
        for (int dscp = 0; dscp < 64; dscp++) {
            if (entry_of(dscp) == priority && priority != static_cast<uint64_t>(dscp >> 3))
                return false;
        }
        return priority < priorities() && !taken(priority) && !lossless(priority) &&
               !strict(priority) && !dcb_.claimed.contains(priority);
    }

    // Calls `pick` for each DSCP that has no priority yet, and assigns the priority that it
    // returns, if any.
    void assign(auto pick) {
        for (const DscpShare& dscp_share : dscp_shares_) {
            if (priority_of_.contains(dscp_share.dscp))
                continue;
            if (const std::optional<uint64_t> priority =
                    pick(dscp_share.dscp, current_priority(dscp_share.dscp)))
                priority_of_[dscp_share.dscp] = *priority;
        }
    }

    void choose_priorities() {
        using Choice = std::optional<uint64_t>;
        priority_of_ = {{-1, 0}};
        // DSCP 0 stays where it is, because it covers all unmarked traffic and not only ours.
        assign([&](int dscp, uint64_t current) {
            return dscp == 0 || lossless(current) || (strict(current) && dcb_.trusts_dscp())
                       ? current
                       : Choice();
        });
        assign([&](int dscp, uint64_t current) {
            return entry_of(dscp) && !taken(current) ? current : Choice();
        });
        assign([&](int, uint64_t current) {
            return !taken(current) && !strict(current) ? current : Choice();
        });
        assign(
            [&](int dscp, uint64_t) { return is_free(dscp >> 3) ? Choice(dscp >> 3) : Choice(); });
        assign([&](int, uint64_t current) {
            for (uint64_t priority = 1; priority < kPriorities; priority++) {
                if (is_free(priority))
                    return Choice(priority);
            }
            return Choice(strict(current) ? 0 : current);
        });
    }

    // Returns the weight of each traffic class whose bandwidth we set.
    std::map<uint64_t, uint64_t> choose_classes() {
        std::map<uint64_t, uint64_t> weights;
        for (uint64_t priority = 0; priority < kPriorities; priority++) {
            Strings names;
            uint64_t weight = 0;
            for (const DscpShare& dscp_share : dscp_shares_) {
                if (priority_of_.at(dscp_share.dscp) == priority) {
                    names.push_back(dscp_share.name);
                    weight += dscp_share.weight;
                }
            }
            if (names.empty())
                continue;
            explain(priority, names);
            if (strict(priority))
                continue;
            if (weights.contains(prio_tc_[priority]))
                prio_tc_[priority] = unused_class();
            weights[prio_tc_[priority]] = weight;
        }
        return weights;
    }

    void explain(uint64_t priority, const Strings& names) {
        if (strict(priority))
            notes_.push_back(fmt::format("{}: priority {} stays strict, so no share applies to {}",
                                         interface_, priority, join(names, " and ")));
        else if (names.size() > 1)
            notes_.push_back(fmt::format(
                "{}: {} have one share between them, as they stay on priority {}{}; to part them, "
                "set up another priority on the switches, then run: {}",
                interface_, join(names, " and "), priority,
                lossless(priority) ? ", which is lossless" : "", map_command("DSCP:PRIORITY")));
    }

    uint64_t unused_class() const {
        for (uint64_t tc = 0; tc < classes_; tc++) {
            if (!has(prio_tc_, tc))
                return tc;
        }
        throw failure(interface_,
                      fmt::format("has {} ETS traffic classes, too few for the marks beside what "
                                  "uses them already",
                                  classes_),
                      "give fewer classes a DSCP; the target shares out its disks without them");
    }

    // Other traffic's classes keep their percentages, and ours divide the remainder by weight.
    void assign_bandwidth(const std::map<uint64_t, uint64_t>& weights) {
        if (weights.size() < 2 && !reshare_)
            return;
        uint64_t others = 0;
        for (uint64_t tc = 0; tc < kPriorities; tc++) {
            if (weights.contains(tc))
                continue;
            // Make an unused traffic class strict with 0%. Some drivers refuse an ETS class of 0%,
            // and others add up the bandwidth of every class.
            if (!has(prio_tc_, tc) && bw_[tc] != 0)
                tsa_[tc] = kTsaStrict;
            bw_[tc] = tsa_[tc] == kTsaEts ? bw_[tc] : 0;
            others += bw_[tc];
        }
        if (others + weights.size() > 100 || weights.empty())
            throw failure(interface_,
                          fmt::format("other traffic has {}% in ETS classes of its own, which "
                                      "leaves no share for the marks",
                                      others),
                          fmt::format("give priority 0's class more, with: sudo dcb ets set dev {} "
                                      "tc-bw CLASS:PERCENT...",
                                      shell_word(interface_)));
        Numbers list;
        for (const auto& [tc, weight] : weights)
            list.push_back(weight);
        const Numbers shares = percentages(list, 100 - others);
        size_t next = 0;
        for (const auto& [tc, weight] : weights) {
            tsa_.at(tc) = kTsaEts;
            bw_.at(tc) = shares[next++];
        }
    }

    Numbers turn_on_pfc() const {
        if (setting(dcb_.settings, kPrioPfc).empty())
            throw failure(interface_, "its driver has no PFC", "leave out --pfc");
        Numbers on = pfc_;
        for (const auto& [dscp, priority] : priority_of_)
            on[priority] |= priority != 0 ? 1 : 0;
        const auto count = std::count(on.begin(), on.end(), 1);
        if (dcb_.pfc_classes != 0 && count > dcb_.pfc_classes && on != pfc_)
            throw failure(interface_,
                          fmt::format("can have PFC on {} priorities, and this needs {}",
                                      dcb_.pfc_classes, count),
                          fmt::format("leave out --pfc, and choose them with: sudo dcb pfc set dev "
                                      "{} prio-pfc PRIORITY:on",
                                      shell_word(interface_)));
        return on;
    }

    const std::string& interface_;
    const Dcb& dcb_;
    const std::vector<DscpShare>& dscp_shares_;
    Warnings& notes_;
    const uint64_t classes_;
    Numbers prio_tc_, tsa_, bw_;
    const Numbers pfc_;
    std::set<uint64_t> strict_;
    std::map<int, uint64_t> priority_of_;  // by DSCP
    bool reshare_ = false;                 // the percentages no longer add up to 100
};

}  // namespace

NicSettings plan_dcb(const std::string& interface, const Dcb& dcb,
                     const std::vector<DscpShare>& dscp_shares, bool pfc, Warnings& notes) {
    if (!dcb.takes_dscp())
        throw failure(interface, why_no_dscp(dcb),
                      "give the traffic its priority with a VLAN's egress-qos-map, or with the "
                      "vendor's tool");
    if (dcb.firmware_managed)
        throw failure(
            interface, "its firmware negotiates DCB with the switch",
            "set it on the switch, or take over with: " + take_dcbx_command(interface, dcb));
    if (dcb.traffic_classes == 0)
        throw failure(interface, "its driver has no ETS", "use the vendor's tool");
    return Planner(interface, dcb, dscp_shares, notes).plan(pfc);
}

void claim_vlan_priorities(const std::vector<Netdev>& netdevs, const std::string& interface,
                           Dcb& dcb) {
    for (const Netdev& netdev : netdevs) {
        for (const auto& [from, priority] : netdev.egress_map) {
            if (priority < kPriorities &&
                netdev_named(nics_below(netdevs, netdev.name), interface) != nullptr)
                dcb.claimed.emplace(priority, "traffic on " + netdev.name);
        }
    }
}

NicSettings plan_undo(const Dcb& dcb, const NicRecord& record, Warnings& notes) {
    if (record.applied.empty())
        return record.before;
    const auto untouched = [&](const std::string& key) {
        return setting(dcb.settings, key) == setting(record.applied, key);
    };
    // The three ETS tables depend on each other, so they are restored together or not at all.
    bool ets_is_ours = untouched(kPrioTc) && untouched(kTcTsa) && untouched(kTcBw);
    for (const auto& [key, value] : dcb.settings) {
        // On such a NIC, another user's DSCP entry keeps each priority tied to its traffic class.
        if (ties_tc_to_priority(dcb) && record.before.contains(kPrioTc) &&
            key.starts_with(kDscpPrio) && !(untouched(key) && record.before.contains(key)))
            ets_is_ours = false;
    }
    NicSettings settings;
    for (const auto& [key, before] : record.before) {
        if (key == kPrioPfc) {
            Numbers& on = settings[key] = setting(dcb.settings, key);
            const Numbers applied = setting(record.applied, key);
            for (size_t i = 0; i < std::min(on.size(), applied.size()); i++)
                on[i] = applied[i] != before.at(i) ? before[i] : on[i];
        } else if (key.starts_with(kDscpPrio) ? untouched(key) : ets_is_ours) {
            settings[key] = before;
        } else {
            notes.push_back(key + " stays as it is, since the NIC was changed after nic apply");
        }
    }
    return settings;
}

std::optional<bool> drops_link(const Dcb& dcb, const std::vector<NicChange>& changes) {
    const Driver& driver = driver_named(dcb.driver);
    for (const NicChange& change : changes) {
        if (is_htb(change.key))
            continue;
        if (driver.name.empty())
            return std::nullopt;
        if (contains(driver.drops_link, change.key.substr(0, change.key.find(' '))))
            return true;
    }
    return false;
}

std::string take_dcbx_command(const std::string& interface, const Dcb& dcb) {
    std::string command = "sudo " + driver_named(dcb.driver).take_dcbx;
    return command.replace(command.find("DEV"), 3, shell_word(interface));
}

}  // namespace nvmeqos
