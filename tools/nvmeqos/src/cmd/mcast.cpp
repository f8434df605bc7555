// SPDX-License-Identifier: GPL-2.0
// nvmeqos mcast check: find the InfiniBand multicast groups that would lock IPoIB out.
#include <fmt/core.h>

#include "cmd/command.h"
#include "model/base/json.h"
#include "output/print.h"
#include "output/table.h"
#include "sys/subnet.h"

namespace nvmeqos {
namespace {

const char* verdict(const CheckedGroup& entry, bool has_broadcast) {
    if (entry.role == CheckedGroup::Broadcast)
        return "broadcast";
    if (entry.role == CheckedGroup::Other || !has_broadcast)
        return "unrelated";
    return entry.differences.empty() ? "fine" : "locks IPoIB out";
}

Json to_json(const CheckedGroup& entry, const char* verdict) {
    const McastGroup& group = entry.group;
    Json differences = Json::array();
    for (const GroupDifference& item : entry.differences)
        differences.push_back(Json::object(
            {{"field", item.field}, {"value", item.value}, {"broadcast", item.expected}}));
    return Json::object({{"mgid", group.name()},
                         {"ipv4", or_null(group.ipv4())},
                         {"pkey", group.pkey},
                         {"mtu", to_unsigned(describe_mtu(group.mtu))},
                         {"rate", describe_rate(group.rate)},
                         {"hop_limit", group.hop_limit},
                         {"qkey", group.qkey},
                         {"sl", group.sl},
                         {"traffic_class", group.traffic_class},
                         {"flow_label", group.flow_label},
                         {"verdict", verdict},
                         {"differences", differences}});
}

Error mismatch_error(const CheckedGroup& entry) {
    Strings parts;
    for (const GroupDifference& item : entry.differences)
        parts.push_back(fmt::format("{} is {}, not {}", item.field, item.value, item.expected));
    const std::string ipv4 = entry.group.ipv4();
    return failure("group " + entry.group.name() + (ipv4.empty() ? "" : " (" + ipv4 + ")"),
                   "differs from IPoIB's broadcast group: " + join(parts, "; "),
                   "have all its members leave, so that it is made anew, or correct its "
                   "definition in the subnet manager");
}

std::vector<unsigned> chosen_partitions(const Subnet& subnet, unsigned pkey) {
    std::vector<unsigned> all = subnet.partitions();
    if (pkey == 0)
        return all;
    std::erase_if(all, [&](unsigned entry) { return entry != (pkey | kFullMember); });
    if (all.empty())
        throw failure(subnet.name(), fmt::format("is not in partition {:#06x}", pkey),
                      "ask from a port that is: the others are not shown its groups");
    return all;
}

int run_mcast(const Args& args) {
    const auto pkey = static_cast<unsigned>(args.integer("--pkey", 1, 0xffff, 0));
    const auto port = static_cast<int>(args.integer("--port", 1, 254, 0));
    if (args.fs.is_plain())
        throw bad_input("--root", "mcast check needs this machine's own devices", "leave it out");
    Subnet subnet(args.get("--device"), port);

    Table table({"P_KEY", "GROUP", ">MTU", ">RATE", ">HOPS", ">Q_KEY", ">SL", "VERDICT"});
    Json groups = Json::array();
    std::vector<Error> problems;
    for (const unsigned partition : chosen_partitions(subnet, pkey)) {
        const std::vector<CheckedGroup> checked =
            check_partition(partition, subnet.groups(partition));
        bool has_broadcast = false;
        for (const CheckedGroup& entry : checked)
            has_broadcast |= entry.role == CheckedGroup::Broadcast;
        if (!has_broadcast)
            note(fmt::format("partition {:#06x} has no IPoIB broadcast group", partition));

        for (const CheckedGroup& entry : checked) {
            const McastGroup& group = entry.group;
            table.add({fmt::format("{:#06x}", partition), group.name(), describe_mtu(group.mtu),
                       describe_rate(group.rate), std::to_string(group.hop_limit),
                       fmt::format("{:#x}", group.qkey), std::to_string(group.sl),
                       verdict(entry, has_broadcast)});
            groups.push_back(to_json(entry, verdict(entry, has_broadcast)));
            if (!entry.differences.empty())
                problems.push_back(mismatch_error(entry));
        }
    }

    if (args.json())
        print_json(Json::object(
            {{"device", subnet.device()}, {"port", subnet.port()}, {"groups", groups}}));
    else if (!table.empty())
        print(table.render());
    for (const Error& problem : problems)
        report(problem);
    return problems.empty() ? kExitOk : kExitFailed;
}

Command mcast_check() {
    return {.name = "mcast check",
            .summary = "Find InfiniBand multicast groups that would lock IPoIB out",
            .example = "nvmeqos mcast check --device mlx5_0 --pkey 0x8001",
            .reports = true,
            .options = {{"--device", "NAME", "Ask from this device, not the first active one"},
                        {"--port", "N", "Ask from this port of the device"},
                        {"--pkey", "P_KEY", "Check this partition, not all of the port's"}},
            .run = run_mcast};
}

const Registration kMcastCheck(mcast_check);

}  // namespace
}  // namespace nvmeqos
