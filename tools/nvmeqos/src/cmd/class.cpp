// SPDX-License-Identifier: GPL-2.0
// nvmeqos class set|remove|list|show: manages the target's QoS classes.
#include "cmd/edit.h"
#include "model/base/json.h"
#include "output/classes.h"
#include "output/print.h"
#include "output/snapshot.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

Id class_id(const Args& args) {
    return {Kind::Class, "", parse_id(Kind::Class, "class name", args.get("NAME"))};
}

int run_class_set(const Args& args) {
    const Id id = class_id(args);
    return set_object(args, id, given_values(args, id.kind));
}

int run_class_list(const Args& args) {
    require_target(read_modules(args.fs));
    const std::vector<Class> classes = read_classes(args.fs);
    Json list = Json::array();
    for (const Class& entry : classes)
        list.push_back(to_json(entry));
    args.json() ? print_json(Json::object({{"classes", list}}))
                : print(class_table(classes).render());
    return kExitOk;
}

int run_class_show(const Args& args) {
    const Id id = class_id(args);
    require_target(read_modules(args.fs));
    Strings names;
    for (const Class& entry : read_classes(args.fs)) {
        if (entry.name == id.name) {
            args.json() ? print_json(to_json(entry)) : print(render(entry));
            return kExitOk;
        }
        names.push_back(entry.name);
    }
    throw failure(id.label(), "does not exist", suggest(id.name, names));
}

std::vector<Option> attribute_options() {
    return {
        {"NAME", "", "The class; \"default\" holds what no other class takes"},
        {"--description", "TEXT", "A line for people, or \"\""},
        {"--dscp", "N|NAME", "Take queues with this DSCP: 0..63, af31; -1 for none"},
        {"--tos", "N", "The same as a TOS byte, whose ECN bits do not count"},
        force_option(),
        {"--per", "TENANT", "Who gets the weight and limits: the class, or each host or volume"},
        {"--weight", "N", "Share under contention: 1..10000, at first 100"},
        {"--min-iops", "N", "Minimum of I/Os a second, each up to 32 KiB; 0 for none"},
        {"--min-bps", "N", "Minimum of bytes a second"},
        {"--max-iops", "N", "Ceiling on I/Os a second; 0 for none"},
        {"--max-bps", "N", "Ceiling on bytes a second, such as 100M or 1Gi"},
        {"--max-read-bps", "N", "The same for reads alone"},
        {"--max-write-bps", "N", "The same for writes alone"},
        {"--burst-iops", "N", "What --max-iops rises to while there is credit"},
        {"--burst-bps", "N", "What --max-bps rises to while there is credit"},
        {"--burst-seconds", "N", "How long a burst can last: 1..3600, at first 60"},
        {"--latency-us", "N", "Target for the p99 latency, in microseconds; 0 for none"},
        {"--ionice", "0|1", "Honour the hosts' I/O priorities inside each tenant"}};
}

Command class_set() {
    return {
        .name = "class set",
        .summary = "Make or change a class of I/O on the target, or move a host or volume to it",
        .example =
            "nvmeqos class set gold --dscp af31 --weight 80\n"
            "nvmeqos class set backup --dscp cs1 --weight 20 --max-bps 100Mi\n"
            "nvmeqos class set silver --per volume --min-iops 500 --max-iops 2k\n"
            "nvmeqos class set silver --namespace 1@nqn.2026-12.org.example:a --move",
        .reports = true,
        .writes = true,
        .options = attribute_options() +
                   membership_options(Kind::ClassHost, "NQN", "Add a host, whatever it marks") +
                   membership_options(Kind::ClassSubsystem, "NQN", "Add a subsystem's volumes") +
                   membership_options(Kind::ClassNamespace, "NSID@NQN", "Add one volume") +
                   std::vector<Option>{
                       {"--move", "", "Take what is added from any other class, in one step"},
                       if_exists_option()},
        .run = run_class_set};
}

Command class_remove() {
    return {.name = "class remove",
            .summary = "Remove a class; its queues move to another",
            .example = "nvmeqos class remove backup",
            .reports = true,
            .writes = true,
            .options = {{"NAME", "", "The class"}, if_exists_option()},
            .run = [](const Args& args) { return remove_object(args, class_id(args)); }};
}

Command class_list() {
    return {.name = "class list",
            .summary = "List the classes",
            .example = "nvmeqos class list",
            .reports = true,
            .run = run_class_list};
}

Command class_show() {
    return {.name = "class show",
            .summary = "Show one class, with all that it lists",
            .example = "nvmeqos class show gold",
            .reports = true,
            .options = {{"NAME", "", "The class"}},
            .run = run_class_show};
}

const Registration kClassSet(class_set);
const Registration kClassRemove(class_remove);
const Registration kClassList(class_list);
const Registration kClassShow(class_show);

}  // namespace
}  // namespace nvmeqos
