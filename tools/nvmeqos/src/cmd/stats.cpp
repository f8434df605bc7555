// SPDX-License-Identifier: GPL-2.0
// nvmeqos stats: each class's counters since it was made.
#include "output/stats.h"

#include "cmd/command.h"
#include "output/print.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

int run(const Args& args) {
    if (args.json() && args.has("--prometheus"))
        throw bad_input("--json and --prometheus", "both choose the format", "give one of them");
    require_target(read_modules(args.fs));
    const std::vector<Class> classes = read_classes(args.fs);
    if (args.json())
        print_json(stats_json(classes));
    else
        print(args.has("--prometheus") ? stats_prometheus(classes) : stats_table(classes));
    return kExitOk;
}

Command stats() {
    return {.name = "stats",
            .summary = "Print each class's counters",
            .example = "nvmeqos stats --prometheus",
            .reports = true,
            .options = {{"--prometheus", "", "Print Prometheus's text format"}},
            .run = run};
}

const Registration kStats(stats);

}  // namespace
}  // namespace nvmeqos
