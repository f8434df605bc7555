// SPDX-License-Identifier: GPL-2.0
// nvmeqos top: each class's share, rates and latency, live.
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "cmd/command.h"
#include "output/print.h"
#include "output/stats.h"
#include "sys/clock.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

constexpr size_t kOtherLines = 4;  // the title, the headings, "N more" and the cursor's line

std::string title(double seconds) {
    const time_t now = time(nullptr);
    tm local{};
    localtime_r(&now, &local);
    return fmt::format("{:02}:{:02}:{:02}, over {}\n", local.tm_hour, local.tm_min, local.tm_sec,
                       human_time(seconds));
}

// On a terminal each frame replaces the last, with the busiest classes if not all fit.
std::string frame(std::vector<ClassRate> rates, double seconds) {
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return title(seconds) + rates_table(rates) + "\n";
    std::string rest;
    if (size.ws_row > kOtherLines && rates.size() > size.ws_row - kOtherLines) {
        std::sort(rates.begin(), rates.end(), [](const ClassRate& a, const ClassRate& b) {
            return a.share != b.share ? a.share > b.share : a.name < b.name;
        });
        rest = fmt::format("and {} more\n", rates.size() - (size.ws_row - kOtherLines));
        rates.resize(size.ws_row - kOtherLines);
    }
    return "\033[H\033[J" + title(seconds) + rates_table(rates) + rest;
}

int run(const Args& args) {
    const double interval = args.seconds("--interval", 0.05, 3600, 1);
    const int64_t frames = args.integer("--count", 1, INT64_MAX, INT64_MAX);
    require_target(read_modules(args.fs));
    std::vector<Class> before = read_classes(args.fs);
    double then = steady_seconds();
    for (int64_t i = 0; i < frames; i++) {
        sleep_seconds(interval);
        require_target(read_modules(args.fs));
        std::vector<Class> after = read_classes(args.fs);
        const double now = steady_seconds();
        const double seconds = now - then;
        const std::vector<ClassRate> rates = class_rates(before, after, seconds);
        if (args.json())
            print_json(Json::object({{"seconds", seconds}, {"classes", rates_json(rates)}}));
        else
            print(frame(rates, seconds));
        flush_output();
        before = std::move(after);
        then = now;
    }
    return kExitOk;
}

Command top() {
    return {.name = "top",
            .summary = "Watch each class's share, IOPS, bandwidth and p99",
            .example = "nvmeqos top --interval 2",
            .reports = true,
            .options = {{"-d,--interval", "SECONDS", "Time between frames; 1 by default"},
                        {"-n,--count", "N", "Stop after this many frames, not at Ctrl-C"}},
            .run = run};
}

const Registration kTop(top);

}  // namespace
}  // namespace nvmeqos
