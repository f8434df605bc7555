// SPDX-License-Identifier: GPL-2.0
#include "model/usage/why.h"

#include <algorithm>

namespace nvmeqos {
namespace {

using FlowKey = std::tuple<std::string, std::string, std::string>;  // host, volume and class

std::map<FlowKey, VolumeUse> find_uses(const Target& target,
                                       const std::set<std::string>& subjects) {
    const Matcher matcher(target);
    std::map<std::string, std::set<std::pair<std::string, int>>> connected;
    for (const Queue& queue : target.queues) {
        if (queue.qid != 0)
            connected[queue.subsysnqn].emplace(queue.hostnqn, std::max(queue.tos_asked.dscp(), 0));
    }
    std::map<FlowKey, VolumeUse> uses;
    const auto add = [&](const std::string& host, const std::string& volume,
                         const std::string& pool, int dscp) {
        const Match match = matcher.match(volume, host, dscp);
        uses[{host, volume, match.class_name}] = {host, volume, pool, match};
    };
    for (const auto& entry : target.volumes) {
        const Id& id = entry.first;
        const std::string volume = volume_name(id);
        const bool asked = subjects.contains(volume) || subjects.contains(id.owner);
        for (const auto& [host, dscp] : connected[id.owner]) {
            if (asked || subjects.contains(host))
                add(host, volume, matcher.pool_of(id), dscp);
        }
        if (asked && connected[id.owner].empty())
            add("", volume, matcher.pool_of(id), -1);
    }
    if (!uses.empty())
        return uses;
    // The subject has no connection: it is only listed in a class, or is disabled, or is a host
    // that is not connected.
    for (const std::string& name : subjects) {
        const Id volume = volume_id(name);
        if (target.setup.contains(volume) || matcher.match(name, "", -1).rule == "namespace")
            add("", name, "", -1);
        else if (target.setup.contains({Kind::Subsystem, "", name}) ||
                 matcher.match("*@" + name, "", -1).rule == "subsystem")
            add("", "*@" + name, "", -1);
        else
            add(name, "", "", -1);
    }
    return uses;
}

// Sums the flows' counters for each tenant and for each pool.
class Totals {
public:
    explicit Totals(const Target& target) {
        for (const Class& entry : target.classes)
            classes_[entry.name] = &entry;
        for (const Flow& flow : target.flows) {
            if (!flow.counters.is_busy() || !classes_.contains(flow.class_name))
                continue;
            tenants_[tenant(flow)] += flow.counters;
            costs_[flow.pool] += flow.counters[NQOS_COST];
            busiest_[flow.pool].push_back(&flow);
        }
        for (auto& entry : busiest_)
            std::ranges::sort(entry.second, std::greater(),
                              [](const Flow* flow) { return flow->counters[NQOS_COST]; });
    }

    void describe(const Flow& flow, VolumeUse& use) const {
        if (!classes_.contains(flow.class_name))
            return;
        use.ceiling = nearest_ceiling(*classes_.at(flow.class_name), tenants_.at(tenant(flow)));
        const auto share = [&](const Flow& of) {
            return static_cast<double>(of.counters[NQOS_COST]) /
                   static_cast<double>(std::max<uint64_t>(costs_.at(flow.pool), 1));
        };
        use.share = share(flow);
        for (const Flow* other : busiest_.at(flow.pool)) {
            if (other != &flow) {
                use.neighbour = other;
                use.neighbour_share = share(*other);
                return;
            }
        }
    }

private:
    std::pair<std::string, std::string> tenant(const Flow& flow) const {
        return {flow.class_name,
                tenant_of(*classes_.at(flow.class_name), flow.volume(), flow.hostnqn)};
    }

    static std::string nearest_ceiling(const Class& entry, const Counters& used) {
        std::string nearest;
        double most = -1;
        for (const auto& [name, limit, count] :
             {std::tuple{"max_iops", entry.max_iops, used.ios()},
              {"max_bps", entry.max_bps, used[NQOS_READ_BYTES] + used[NQOS_WRITE_BYTES]},
              {"max_read_bps", entry.max_read_bps, used[NQOS_READ_BYTES]},
              {"max_write_bps", entry.max_write_bps, used[NQOS_WRITE_BYTES]}}) {
            if (limit != 0 && static_cast<double>(count) / static_cast<double>(limit) > most) {
                most = static_cast<double>(count) / static_cast<double>(limit);
                nearest = name;
            }
        }
        return nearest;
    }

    std::map<std::string, const Class*> classes_;
    std::map<std::pair<std::string, std::string>, Counters> tenants_;
    std::map<std::string, uint64_t> costs_;
    std::map<std::string, std::vector<const Flow*>> busiest_;
};

void split_time(VolumeUse& use) {
    const Counters& counted = use.counters;
    if (counted.ios() == 0) {
        // No command completed, so decide by where the outstanding commands are.
        use.held_by = counted[NQOS_IN_FLIGHT] != 0 ? "device"
                      : use.ceiling.empty()        ? "turn"
                                                   : "ceiling";
        return;
    }
    const auto each = [&](nqos_counter counter) {
        return static_cast<double>(counted[counter]) / static_cast<double>(counted.ios());
    };
    use.ceiling_ns = each(NQOS_CEILING_NS);
    use.turn_ns = each(NQOS_TURN_NS);
    use.device_ns = std::max(each(NQOS_LATENCY_NS) - use.ceiling_ns - use.turn_ns, 0.0);
    const double most = std::max({use.ceiling_ns, use.turn_ns, use.device_ns});
    use.held_by = most == use.device_ns ? "device" : most == use.turn_ns ? "turn" : "ceiling";
}

}  // namespace

std::set<std::string> subjects_of(const Target& target) {
    std::set<std::string> names;
    for (const auto& [id, values] : target.setup) {
        if (id.kind == Kind::Namespace)
            names.insert(volume_name(id));
        else if (id.kind == Kind::Subsystem || id.kind == Kind::AllowedHost ||
                 schema(id.kind).owner == Kind::Class)
            names.insert(id.name);
    }
    for (const auto& entry : target.volumes)
        names.insert(volume_name(entry.first));
    for (const Queue& queue : target.queues)
        names.insert(queue.hostnqn);
    for (const Flow& flow : target.flows)
        names.insert(flow.hostnqn);
    names.erase("");
    return names;
}

std::vector<VolumeUse> explain_uses(const Target& target, const std::set<std::string>& subjects) {
    std::map<FlowKey, VolumeUse> found = find_uses(target, subjects);
    const Totals totals(target);
    for (const Flow& flow : target.flows) {
        const auto at = found.find({flow.hostnqn, flow.volume(), flow.class_name});
        if (at == found.end() || !flow.counters.is_busy())
            continue;
        VolumeUse& use = at->second;
        use.pool = flow.pool;
        use.counters += flow.counters;
        totals.describe(flow, use);
        split_time(use);
    }
    std::vector<VolumeUse> uses;
    for (auto& entry : found)
        uses.push_back(std::move(entry.second));
    std::ranges::stable_sort(uses, std::greater(), [](const VolumeUse& use) {
        return std::pair(use.counters.is_busy(), use.counters[NQOS_LATENCY_NS]);
    });
    return uses;
}

}  // namespace nvmeqos
