// SPDX-License-Identifier: GPL-2.0
#include "output/prometheus.h"

#include <fmt/core.h>

#include <bit>

#include "model/state/match.h"

namespace nvmeqos {
namespace {

// Says which rows export a metric. Each series uses memory in the Prometheus server, and there may
// be many flows.
enum class For {
    All,
    Classes,
    ClassesAndNonZero,
};

struct Metric {
    const char* key;  // a counter or a setting; times end in _ns
    const char* name;
    const char* labels;
    For rows;
    const char* help;  // set only on the first entry of each name
};

constexpr For kIfNonZero = For::ClassesAndNonZero;

constexpr Metric kMetrics[] = {
    {"read_ios", "ios_total", ",op=\"read\"", For::All, "Commands completed."},
    {"write_ios", "ios_total", ",op=\"write\""},
    {"other_ios", "ios_total", ",op=\"other\""},
    {"read_bytes", "bytes_total", ",op=\"read\"", For::All, "Data transferred."},
    {"write_bytes", "bytes_total", ",op=\"write\""},
    {"held_ios", "held_ios_total", "", For::Classes, "Commands that had to wait."},
    {"held_ns", "held_seconds_total", "", For::Classes, "Time that commands spent waiting."},
    {"ceiling_ns", "ceiling_seconds_total", "", For::All,
     "Time that commands waited at a ceiling."},
    {"turn_ns", "turn_seconds_total", "", For::All, "Time that commands waited for their turn."},
    {"dropped_ios", "dropped_ios_total", "", kIfNonZero, "Commands dropped while they waited."},
    {"overdue_ios", "overdue_ios_total", "", kIfNonZero,
     "Commands let go after waiting max_hold_ms."},
    {"late_ios", "late_ios_total", "", kIfNonZero,
     "Commands slower than the class's latency target."},
    {"low_ios", "hinted_ios_total", ",hint=\"low\"", kIfNonZero, "Commands with a latency hint."},
    {"idle_ios", "hinted_ios_total", ",hint=\"idle\"", kIfNonZero},
    {"low_bytes", "hinted_bytes_total", ",hint=\"low\"", kIfNonZero, "Data with a latency hint."},
    {"idle_bytes", "hinted_bytes_total", ",hint=\"idle\"", kIfNonZero},
    {"low_latency_ns", "hinted_seconds_total", ",hint=\"low\"", kIfNonZero,
     "Time from arrival to response of commands with a latency hint."},
    {"idle_latency_ns", "hinted_seconds_total", ",hint=\"idle\"", kIfNonZero},
    {"cost", "cost_total", "", For::All,
     "What the scheduler charged; shares are parts of its growth."},
    {"queued", "queued_ios", "", For::All, "Commands waiting now."},
    {"in_flight", "in_flight_ios", "", For::All, "Commands running now."},

    {"weight", "weight", "", For::All, "Share under contention."},
    {"max_iops", "ceiling_ios_per_second", "", For::All, "Ceiling on commands; 0 is none."},
    {"max_bps", "ceiling_bytes_per_second", ",op=\"all\"", For::All, "Ceiling on data; 0 is none."},
    {"max_read_bps", "ceiling_bytes_per_second", ",op=\"read\""},
    {"max_write_bps", "ceiling_bytes_per_second", ",op=\"write\""},
    {"min_iops", "minimum_ios_per_second", "", For::All, "Minimum of commands; 0 is none."},
    {"min_bps", "minimum_bytes_per_second", "", For::All, "Minimum of data; 0 is none."},
    {"target_ns", "latency_target_seconds", "", For::All, "Target for the p99; 0 is none."},

    {"window", "window_bytes", "", For::All, "Cost kept in flight while flows compete."},
    {"measured_cost", "measured_cost_per_second", "", For::All, "Cost served when last full."},
    {"measured_ios", "measured_ios_per_second", "", For::All, "Commands served when last full."},
    {"measured_ns", "measured_latency_seconds", "", For::All, "Mean latency without queueing."}};

// A label must be UTF-8, so other bytes become /xNN. The text "/x" becomes "/x2fx", which keeps
// different names apart.
std::string label(const char* name, std::string_view value) {
    std::string text = std::string(name) + "=\"";
    while (!value.empty()) {
        const size_t length = utf8_length(value);
        if (value[0] == '\n')
            text += "\\n";
        else if (length == 0 || has_control(value.substr(0, 1)) || value.starts_with("/x"))
            text += fmt::format("/x{:02x}", static_cast<unsigned char>(value[0]));
        else
            text.append(value[0] == '"' || value[0] == '\\' ? "\\" : "")
                .append(value.substr(0, length));
        value.remove_prefix(length > 0 ? length : 1);
    }
    return text + "\"";
}

struct Row {
    std::string labels;
    const ClassStat* stat;
    std::map<std::string, std::optional<uint64_t>> settings;

    std::optional<uint64_t> find(const std::string& key) const {
        if (const auto setting = settings.find(key); setting != settings.end())
            return setting->second;
        const auto counter = stat->counters.find(key);
        return counter == stat->counters.end() ? std::nullopt : std::optional(counter->second);
    }
};

std::string header(const std::string& name, const char* help, const char* type) {
    return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

std::string seconds(uint64_t nanoseconds) {
    return fmt::format("{}.{:09}", nanoseconds / 1000000000, nanoseconds % 1000000000);
}

std::string numbers(GroupBy by, const std::vector<Row>& rows) {
    std::string text;
    std::string pending_header;
    for (const Metric& metric : kMetrics) {
        const std::string name = fmt::format("nvmeqos_{}_{}", name_of(by), metric.name);
        const std::string key = metric.key;
        if (metric.help != nullptr)
            pending_header =
                header(name, metric.help, name.ends_with("_total") ? "counter" : "gauge");
        for (const Row& row : rows) {
            const std::optional<uint64_t> value = row.find(key);
            if (!value || (by != GroupBy::Class && metric.rows == For::Classes) ||
                (by != GroupBy::Class && metric.rows == kIfNonZero && *value == 0))
                continue;
            text += pending_header;
            pending_header.clear();
            text += fmt::format("{}{{{}{}}} {}\n", name, row.labels, metric.labels,
                                key.ends_with("_ns") ? seconds(*value) : std::to_string(*value));
        }
    }
    return text;
}

// Only the bounds that `keeps` accepts get a series. The other buckets count towards the next
// bound.
std::string histograms(GroupBy by, const std::vector<Row>& rows, bool (*keeps)(uint64_t upper_us)) {
    const std::string name = fmt::format("nvmeqos_{}_latency_seconds", name_of(by));
    std::string text = header(name, "Time from a command's arrival to its response.", "histogram");
    for (const Row& row : rows) {
        uint64_t total = 0;
        for (const LatencyBucket& bucket : row.stat->histogram()) {
            total += bucket.count;
            if (bucket.upper_us && keeps(*bucket.upper_us))
                text += fmt::format("{}_bucket{{{},le=\"{}\"}} {}\n", name, row.labels,
                                    static_cast<double>(*bucket.upper_us) / 1e6, total);
        }
        text += fmt::format(
            "{0}_bucket{{{1},le=\"+Inf\"}} {2}\n{0}_sum{{{1}}} {3}\n"
            "{0}_count{{{1}}} {2}\n",
            name, row.labels, total, seconds(row.stat->get("latency_ns")));
    }
    return text;
}

bool is_power_of_four(uint64_t value) {
    return std::has_single_bit(value) && std::countr_zero(value) % 2 == 0;
}

std::string flow_labels(const Usage& flow, const std::vector<Class>& classes) {
    const std::string& class_name = *flow.classes.begin();
    std::string tenant;
    for (const Class& entry : classes) {
        if (entry.name == class_name)
            tenant = tenant_of(entry, flow.name, flow.hostnqn);
    }
    return join(
        {label("class", class_name), label("host", flow.hostnqn), label("volume", flow.name),
         label("pool", *flow.pools.begin()), label("tenant", tenant)},
        ",");
}

}  // namespace

std::string class_metrics(const std::vector<Class>& classes) {
    std::vector<Row> rows;
    for (const Class& entry : classes)
        rows.push_back({label("class", entry.name),
                        &entry.stat,
                        {{"weight", entry.weight},
                         {"max_iops", entry.max_iops},
                         {"max_bps", entry.max_bps},
                         {"max_read_bps", entry.max_read_bps},
                         {"max_write_bps", entry.max_write_bps},
                         {"min_iops", entry.min_iops},
                         {"min_bps", entry.min_bps},
                         {"target_ns", entry.latency_us * 1000}}});
    return numbers(GroupBy::Class, rows) +
           histograms(GroupBy::Class, rows, [](uint64_t) { return true; });
}

std::string usage_metrics(const UsageReport& report, const std::vector<Class>& classes,
                          bool with_buckets) {
    std::vector<Row> rows;
    for (const Usage& usage : report.rows) {
        // A sum decreases when the target frees one of its flows. Prometheus would treat that as a
        // counter reset, so the generation label starts a new series.
        rows.push_back(
            {fmt::format("{},generation=\"{:08x}\"",
                         report.by == GroupBy::Flow ? flow_labels(usage, classes)
                                                    : label(name_of(report.by), usage.name),
                         usage.generation),
             &usage.stat});
        if (usage.pool)
            rows.back().settings = {{"window", usage.pool->window},
                                    {"measured_cost", usage.pool->rate},
                                    {"measured_ios", usage.pool->iops},
                                    {"measured_ns", usage.pool->latency_ns}};
    }
    std::string text = numbers(report.by, rows);
    text += histograms(
        report.by, rows, with_buckets ? is_power_of_four : [](uint64_t) { return false; });
    return text;
}

}  // namespace nvmeqos
