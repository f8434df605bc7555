// SPDX-License-Identifier: GPL-2.0
// nvmeqos top: shows the current rates and waiting times, refreshed at an interval.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "cmd/by.h"
#include "model/base/json.h"
#include "output/print.h"
#include "output/stats.h"
#include "sys/clock.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

constexpr size_t kOtherLines = 2;  // the title and the cursor's line

// Holds either the counters and the time of reading them, or the difference between two readings.
struct Sample {
    double seconds = 0;
    std::vector<Class> classes;
    std::vector<Flow> flows;
    size_t idle_flows = 0;  // the number of flows that growth() left out
};

Sample take_sample(const Fs& fs, GroupBy by) {
    require_target(read_modules(fs));
    Sample sample{.seconds = steady_seconds()};
    if (by == GroupBy::Class)
        sample.classes = read_classes(fs);
    // A class's fair share depends on its number of busy tenants, which only the flows show.
    const auto has_tenants = [](const Class& entry) { return entry.per != "class"; };
    if (by != GroupBy::Class)
        sample.flows = require_flows(by);
    else if (std::any_of(sample.classes.begin(), sample.classes.end(), has_tenants))
        sample.flows = read_flows().value_or(std::vector<Flow>());
    return sample;
}

Sample growth(const Sample& before, const Sample& after) {
    Sample grown{after.seconds - before.seconds, class_growth(before.classes, after.classes),
                 busy_flow_growth(before.flows, after.flows)};
    grown.idle_flows = after.flows.size() - grown.flows.size();
    return grown;
}

UsageReport usage(GroupBy by, const Sample& grown) {
    UsageReport report = by == GroupBy::Class ? class_usage(grown.classes)
                                              : flow_usage(by, grown.flows, pools_for(by));
    report.seconds = grown.seconds;
    report.idle_flows = by == GroupBy::Class ? 0 : grown.idle_flows;
    return report;
}

Json json_frame(GroupBy by, const Sample& grown) {
    Json frame = Json::object({{"seconds", grown.seconds}});
    if (by == GroupBy::Class) {
        frame[plural(by)] = rates_json(class_rates(grown.classes, grown.flows), grown.seconds);
    } else {
        const UsageReport report = usage(by, grown);
        frame[plural(by)] = usage_json(report);
        frame["idle_flows"] = report.idle_flows;
    }
    return frame;
}

std::string title(double seconds) {
    const time_t now = time(nullptr);
    tm local{};
    localtime_r(&now, &local);
    return fmt::format("{:02}:{:02}:{:02}, over {}\n", local.tm_hour, local.tm_min, local.tm_sec,
                       human_time(seconds));
}

// On a terminal each frame replaces the last.
std::string text_frame(std::optional<GroupBy> by, const Sample& grown) {
    const std::optional<TableLimits> terminal = terminal_size();
    TableLimits room = terminal.value_or(TableLimits());
    room.lines -= std::min(room.lines, kOtherLines);
    std::string text = title(grown.seconds);
    text += by ? usage_table(usage(*by, grown), room)
               : rates_table(class_rates(grown.classes, grown.flows), grown.seconds, room.lines);
    return terminal ? "\033[H\033[J" + text : text + "\n";
}

int run_top(const Args& args) {
    const double interval = args.seconds("--interval", 0.05, 3600, 1);
    const int64_t frames = args.integer("--count", 1, INT64_MAX, INT64_MAX);
    const GroupBy by = parse_by("--by", args.get("--by", "class"));
    Sample before = take_sample(args.fs, by);
    for (int64_t i = 0; i < frames; i++) {
        // The time spent reading and printing many flows counts towards the interval.
        sleep_seconds(before.seconds + interval - steady_seconds());
        Sample after = take_sample(args.fs, by);
        if (args.json())
            print_json(json_frame(by, growth(before, after)));
        else
            print(text_frame(args.has("--by") ? std::optional(by) : std::nullopt,
                             growth(before, after)));
        flush_output();
        before = std::move(after);
    }
    return kExitOk;
}

Command top() {
    return {.name = "top",
            .summary = "Watch who uses what and who waits, the busiest first",
            .example = "nvmeqos top --interval 2\nnvmeqos top --by volume",
            .reports = true,
            .options = {by_option(/*repeats=*/false),
                        {"-d,--interval", "SECONDS", "Time between frames; 1 by default"},
                        {"-n,--count", "N", "Stop after this many frames, not at Ctrl-C"}},
            .run = run_top};
}

const Registration kTop(top);

}  // namespace
}  // namespace nvmeqos
