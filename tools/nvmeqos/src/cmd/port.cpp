// SPDX-License-Identifier: GPL-2.0
// nvmeqos port set|remove: the mark on what a target port sends.
#include "cmd/edit.h"
#include "output/print.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

Id port_id(const Args& args) {
    return {Kind::PortQos, "", parse_id(Kind::PortQos, "port id", args.get("ID"))};
}

int run_port_set(const Args& args) {
    const Id id = port_id(args);
    const int status = set_object(args, id, given_values(args, id.kind));
    for (const Port& port : read_ports(args.fs)) {
        if (std::to_string(port.id) == id.name && !port.subsystems.empty() && !args.dry_run())
            note("port " + id.name + " is live: queues that are connected keep their mark");
    }
    return status;
}

Command port_set() {
    return {.name = "port set",
            .summary = "Choose the mark on what a target port sends",
            .example = "nvmeqos port set 1 --dscp cs3 --tos-policy fallback",
            .reports = true,
            .writes = true,
            .options = std::vector<Option>{{"ID", "", "The nvmet port's id"}} +
                       mark_options("what the port sends") +
                       std::vector<Option>{
                           {"--tos-policy", "POLICY",
                            "override: always the port's mark; fallback: only for unmarked hosts; "
                            "require: refuse hosts with another DSCP"},
                           {"--announce", "GROUP", "A multicast address to announce to, or \"\""}},
            .run = run_port_set};
}

Command port_remove() {
    return {.name = "port remove",
            .summary = "Let a port mirror its hosts' marks again",
            .example = "nvmeqos port remove 1",
            .reports = true,
            .writes = true,
            .options = {{"ID", "", "The nvmet port's id; the nvmet port itself stays"},
                        if_exists_option()},
            .run = [](const Args& args) { return remove_object(args, port_id(args)); }};
}

const Registration kPortSet(port_set);
const Registration kPortRemove(port_remove);

}  // namespace
}  // namespace nvmeqos
