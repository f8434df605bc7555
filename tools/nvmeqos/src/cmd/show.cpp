// SPDX-License-Identifier: GPL-2.0
// nvmeqos show: everything that is set, and every live queue.
#include "cmd/command.h"
#include "model/base/json.h"
#include "output/print.h"
#include "output/snapshot.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

int run_show(const Args& args) {
    const Snapshot snapshot = read_snapshot(args.fs);
    const Modules& modules = snapshot.modules;
    if (args.json())
        print_json(to_json(snapshot));
    else
        print(render(snapshot));
    if (!modules.host && !modules.target)
        throw failure("nvmeqos-target and nvmeqos-host", "neither module is loaded",
                      "run `sudo modprobe nvmeqos-target` on a target, "
                      "or `sudo modprobe nvmeqos-host` on a host");
    require_configfs(modules);
    return kExitOk;
}

Command show() {
    return {.name = "show",
            .summary = "List ports, classes, rules, controllers and live queues",
            .example = "nvmeqos show",
            .reports = true,
            .run = run_show};
}

const Registration kShow(show);

}  // namespace
}  // namespace nvmeqos
