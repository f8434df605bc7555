// SPDX-License-Identifier: GPL-2.0
// nvmeqos class set|remove: shares and ceilings on the target.
#include "cmd/edit.h"

namespace nvmeqos {
namespace {

Id class_id(const Args& args) {
    return {Kind::Class, "", parse_id(Kind::Class, "class name", args.get("NAME"))};
}

Strings hosts(const Args& args, const std::string& option) {
    Strings names;
    for (const std::string& text : args.all(option))
        names.push_back(parse_id(Kind::ClassHost, option, text));
    return names;
}

int run_set(const Args& args) {
    const Id id = class_id(args);
    return set_object(args, id, given_values(args, id.kind), hosts(args, "--host"),
                      hosts(args, "--remove-host"));
}

Command class_set() {
    return {
        .name = "class set",
        .summary = "Make or change a class of I/O on the target",
        .example =
            "nvmeqos class set gold --dscp af31 --weight 80\n"
            "nvmeqos class set backup --dscp cs1 --weight 20 --max-bps 100Mi",
        .reports = true,
        .writes = true,
        .options = {{"NAME", "", "The class; \"default\" holds what no other class takes"},
                    {"--dscp", "N|NAME", "Take queues with this DSCP: 0..63, af31; -1 for none"},
                    {"--tos", "N", "The same as a TOS byte, whose ECN bits do not count"},
                    force_option(),
                    {"--weight", "N", "Share under contention: 1..10000, at first 100"},
                    {"--max-iops", "N", "Ceiling on I/Os a second; 0 for none"},
                    {"--max-bps", "N", "Ceiling on bytes a second, such as 100M or 1Gi"},
                    {"--max-read-bps", "N", "The same for reads alone"},
                    {"--max-write-bps", "N", "The same for writes alone"},
                    {.names = "--hosts,--host",
                     .value = "NQN",
                     .help = "Add a host, whatever it marks; may be repeated",
                     .repeats = true},
                    {.names = "--remove-host",
                     .value = "NQN",
                     .help = "Take a host out; may be repeated",
                     .repeats = true}},
        .run = run_set};
}

Command class_remove() {
    return {.name = "class remove",
            .summary = "Remove a class; its queues move to another",
            .example = "nvmeqos class remove backup",
            .reports = true,
            .writes = true,
            .options = {{"NAME", "", "The class"}},
            .run = [](const Args& args) { return remove_object(args, class_id(args)); }};
}

const Registration kClassSet(class_set);
const Registration kClassRemove(class_remove);

}  // namespace
}  // namespace nvmeqos
