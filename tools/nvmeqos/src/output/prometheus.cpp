// SPDX-License-Identifier: GPL-2.0
// The classes in Prometheus's text format.
#include <fmt/core.h>

#include "output/stats.h"

namespace nvmeqos {
namespace {

struct Metric {
    const char* key;  // in the class's stat, or one of its settings
    const char* name;
    const char* labels;
    const char* help;  // on the first of those that share a name
};

constexpr Metric kMetrics[] = {
    {"read_ios", "ios_total", ",op=\"read\"", "Commands completed."},
    {"write_ios", "ios_total", ",op=\"write\""},
    {"other_ios", "ios_total", ",op=\"other\""},
    {"read_bytes", "bytes_total", ",op=\"read\"", "Data transferred."},
    {"write_bytes", "bytes_total", ",op=\"write\""},
    {"held_ios", "held_ios_total", "", "Commands that had to wait."},
    {"held_ns", "held_seconds_total", "", "Time that commands spent waiting."},
    {"dropped_ios", "dropped_ios_total", "", "Commands dropped while they waited."},
    {"cost", "cost_total", "", "What the scheduler charged; shares are parts of its growth."},
    {"queued", "queued_ios", "", "Commands waiting now."},
    {"in_flight", "in_flight_ios", "", "Commands running now."},
    {"weight", "weight", "", "Share under contention."},
    {"max_iops", "ceiling_ios_per_second", "", "Ceiling on commands; 0 is none."},
    {"max_bps", "ceiling_bytes_per_second", ",op=\"all\"", "Ceiling on data; 0 is none."},
    {"max_read_bps", "ceiling_bytes_per_second", ",op=\"read\""},
    {"max_write_bps", "ceiling_bytes_per_second", ",op=\"write\""}};

// A label must be UTF-8. Other bytes become /xNN, which keeps names apart: none holds a '/'.
std::string label(std::string_view name) {
    std::string text = "class=\"";
    while (!name.empty()) {
        const size_t length = utf8_length(name);
        if (name[0] == '\n')
            text += "\\n";
        else if (length == 0 || has_control(name.substr(0, 1)))
            text += fmt::format("/x{:02x}", static_cast<unsigned char>(name[0]));
        else
            text.append(name[0] == '"' || name[0] == '\\' ? "\\" : "")
                .append(name.substr(0, length));
        name.remove_prefix(length > 0 ? length : 1);
    }
    return text + "\"";
}

uint64_t value(const Class& entry, const std::string& key) {
    const std::map<std::string, uint64_t> settings = {{"weight", entry.weight},
                                                      {"max_iops", entry.max_iops},
                                                      {"max_bps", entry.max_bps},
                                                      {"max_read_bps", entry.max_read_bps},
                                                      {"max_write_bps", entry.max_write_bps}};
    return settings.contains(key) ? settings.at(key) : entry.stat.get(key);
}

std::string header(std::string_view name, const char* help, const char* type) {
    return fmt::format("# HELP nvmeqos_class_{0} {1}\n# TYPE nvmeqos_class_{0} {2}\n", name, help,
                       type);
}

std::string seconds(uint64_t nanoseconds) {
    return fmt::format("{}.{:09}", nanoseconds / 1000000000, nanoseconds % 1000000000);
}

std::string histogram(const Class& entry) {
    const std::string labels = label(entry.name);
    std::string text;
    uint64_t total = 0;
    for (const LatencyBucket& bucket : entry.stat.latency) {
        total += bucket.count;
        if (bucket.upper_us)
            text += fmt::format("nvmeqos_class_latency_seconds_bucket{{{},le=\"{}\"}} {}\n", labels,
                                static_cast<double>(*bucket.upper_us) / 1e6, total);
    }
    return text + fmt::format(
                      "nvmeqos_class_latency_seconds_bucket{{{0},le=\"+Inf\"}} {1}\n"
                      "nvmeqos_class_latency_seconds_sum{{{0}}} {2}\n"
                      "nvmeqos_class_latency_seconds_count{{{0}}} {1}\n",
                      labels, total, seconds(entry.stat.get("latency_ns")));
}

}  // namespace

std::string stats_prometheus(const std::vector<Class>& classes) {
    std::string text;
    for (const Metric& metric : kMetrics) {
        const std::string_view name = metric.name;
        if (metric.help != nullptr)
            text += header(name, metric.help, name.ends_with("_total") ? "counter" : "gauge");
        for (const Class& entry : classes) {
            const uint64_t number = value(entry, metric.key);
            text +=
                fmt::format("nvmeqos_class_{}{{{}{}}} {}\n", name, label(entry.name), metric.labels,
                            contains(name, "_seconds_") ? seconds(number) : std::to_string(number));
        }
    }
    text +=
        header("latency_seconds", "Time from a command's arrival to its response.", "histogram");
    for (const Class& entry : classes)
        text += histogram(entry);
    return text;
}

}  // namespace nvmeqos
