// SPDX-License-Identifier: GPL-2.0
// nvmeqos stats: the counters of each class, host, volume, flow or pool, since it was first seen.
#include "output/stats.h"

#include "cmd/by.h"
#include "model/base/json.h"
#include "output/print.h"
#include "output/prometheus.h"
#include "sys/fd.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

struct Reading {
    std::vector<Class> classes;
    std::vector<Flow> flows;

    UsageReport usage(GroupBy by) const {
        return by == GroupBy::Class ? class_usage(classes) : flow_usage(by, flows, pools_for(by));
    }
};

std::string as_json(const Reading& reading, const std::set<GroupBy>& groupings) {
    Json all = Json::object();
    for (const GroupBy by : groupings)
        all[plural(by)] =
            by == GroupBy::Class ? stats_json(reading.classes) : usage_json(reading.usage(by));
    return format_json(all) + "\n";
}

std::string as_metrics(const Reading& reading, const std::set<GroupBy>& groupings,
                       bool with_buckets) {
    std::string text;
    for (const GroupBy by : groupings)
        text += by == GroupBy::Class
                    ? class_metrics(reading.classes)
                    : usage_metrics(reading.usage(by), reading.classes, with_buckets);
    return text;
}

std::string as_tables(const Reading& reading, const std::set<GroupBy>& groupings, size_t columns) {
    Strings tables;
    for (const GroupBy by : groupings)
        tables.push_back(usage_table(reading.usage(by), {.columns = columns}));
    return join(tables, "\n");
}

std::string render(const Args& args, const Reading& reading, const std::set<GroupBy>& groupings) {
    if (args.json())
        return as_json(reading, groupings);
    if (args.has("--prometheus"))
        return as_metrics(reading, groupings, !args.has("--no-buckets"));
    if (!args.has("--by"))
        return stats_table(reading.classes);
    return as_tables(reading, groupings,
                     args.has("--output") ? 0 : terminal_size().value_or(TableLimits()).columns);
}

int run_stats(const Args& args) {
    if (args.json() && args.has("--prometheus"))
        throw bad_input("--json and --prometheus", "both choose the format", "give one of them");
    if (args.has("--no-buckets") && !args.has("--prometheus"))
        throw bad_input("--no-buckets", "applies only to --prometheus");
    if (args.has("--output") && args.get("--output").empty())
        throw bad_input("--output", "the file's name is empty");
    std::set<GroupBy> groupings;
    for (const std::string& word : args.has("--by") ? args.all("--by") : Strings{"class"})
        groupings.insert(parse_by("--by", word));

    require_target(read_modules(args.fs));
    Reading reading{.classes = read_classes(args.fs)};
    if (const GroupBy last = *groupings.rbegin(); last != GroupBy::Class)
        reading.flows = require_flows(last);
    const std::string text = render(args, reading, groupings);
    if (args.has("--output"))
        replace_user_file(args.get("--output"), text, /*secret=*/false);
    else
        print(text);
    return kExitOk;
}

Command stats() {
    return {
        .name = "stats",
        .summary = "Print the counters of each class, host, volume, flow or pool",
        .example =
            "nvmeqos stats --by volume\n"
            "nvmeqos stats --prometheus --by class --by flow",
        .reports = true,
        .options = {by_option(/*repeats=*/true),
                    {"--prometheus", "", "Print Prometheus's text format"},
                    {"--no-buckets", "", "Give only the classes' histograms their buckets"},
                    {"-o,--output", "FILE", "Replace this file in one step, and print nothing"}},
        .run = run_stats};
}

const Registration kStats(stats);

}  // namespace
}  // namespace nvmeqos
