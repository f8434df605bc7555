// SPDX-License-Identifier: GPL-2.0
// nvmeqos rule set|remove: marks for the host's connections.
#include "cmd/edit.h"

namespace nvmeqos {
namespace {

Id rule_id(const Args& args) {
    return {Kind::Rule, "", parse_id(Kind::Rule, "rule name", args.get("NAME"))};
}

int run_rule_set(const Args& args) {
    const Id id = rule_id(args);
    return set_object(args, id, given_values(args, id.kind));
}

Command rule_set() {
    const std::vector<Option> matching = {
        {"NAME", "", "The rule"},
        {"--subsysnqn", "NQN", "Match only this subsystem; \"\" for all"},
        {"--traddr", "ADDRESS", "Match only this target address; \"\" for all"}};
    return {.name = "rule set",
            .summary = "Mark the host's new connections, whoever makes them",
            .example = "nvmeqos rule set storage --traddr 192.0.2.1 --dscp af31 --admin-dscp cs6",
            .reports = true,
            .writes = true,
            .options = matching + mark_options("controllers with no mark") +
                       mark_options("admin queues", "admin-") +
                       mark_options("read queues", "read-") + mark_options("poll queues", "poll-"),
            .run = run_rule_set};
}

Command rule_remove() {
    return {.name = "rule remove",
            .summary = "Remove a rule",
            .example = "nvmeqos rule remove storage",
            .reports = true,
            .writes = true,
            .options = {{"NAME", "", "The rule"}, if_exists_option()},
            .run = [](const Args& args) { return remove_object(args, rule_id(args)); }};
}

const Registration kRuleSet(rule_set);
const Registration kRuleRemove(rule_remove);

}  // namespace
}  // namespace nvmeqos
