// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>

#include <algorithm>

#include "output/print.h"
#include "output/table.h"
#include "output/usage.h"

namespace nvmeqos {
namespace {

struct Column {
    const char* total_heading;
    const char* rate_heading;
    // The column with the highest rank is dropped first. Names have rank 0, and are shortened
    // instead.
    int rank;
};

// In the order of Cells::of_row().
constexpr std::array<Column, 19> kColumns = {{{"HOST", "HOST", 0},
                                              {"", "", 0},
                                              {"CLASS", "CLASS", 7},
                                              {">SHARE", ">SHARE", 2},
                                              {">IOS", ">IOPS", 1},
                                              {">DATA", ">BANDWIDTH", 4},
                                              {">READS", ">READS/S", 12},
                                              {">WRITES", ">WRITES/S", 12},
                                              {">READ", ">READ", 13},
                                              {">WRITTEN", ">WRITTEN", 13},
                                              {">IN FLIGHT", ">IN FLIGHT", 10},
                                              {">HELD NOW", ">HELD NOW", 8},
                                              {">MEAN", ">MEAN", 6},
                                              {">P50", ">P50", 11},
                                              {">P99", ">P99", 3},
                                              {">P99.9", ">P99.9", 11},
                                              {">CEILING", ">CEILING", 5},
                                              {">TURN", ">TURN", 5},
                                              {">DEVICE", ">DEVICE", 9}}};
enum : size_t { kHost, kName, kClass, kShare, kIos, kData, kMean = 12 };

// This is long enough for the end of an NQN, which is where most NQNs differ.
constexpr size_t kShortName = 18;
constexpr size_t kGap = 2;  // between a Table's columns

class Cells {
public:
    explicit Cells(const UsageReport& report) : report_(report) {}

    Strings of_row(const Usage& row) const {
        const ClassStat& stat = row.stat;
        const CommandTotals all = all_commands(stat);
        const auto of_time = [&](uint64_t ns) {
            if (!has_time_breakdown(stat) || all.latency_ns == 0)
                return std::string();
            return percent(static_cast<double>(std::min(ns, all.latency_ns)) /
                           static_cast<double>(all.latency_ns));
        };
        return {printable(row.hostnqn),
                printable(row.name),
                row.classes.size() > 1 ? fmt::format("({})", row.classes.size())
                : row.classes.empty()  ? ""
                                       : printable(*row.classes.begin()),
                percent(row.share),
                count(all.ios),
                data(all.bytes),
                count(stat.get("read_ios")),
                count(stat.get("write_ios")),
                data(stat.get("read_bytes")),
                data(stat.get("write_bytes")),
                std::to_string(stat.get("in_flight")),
                std::to_string(stat.get("queued")),
                mean(all),
                percentile_text(stat, 500),
                percentile_text(stat, 990),
                percentile_text(stat, 999),
                of_time(stat.get("ceiling_ns")),
                of_time(stat.get("turn_ns")),
                of_time(device_ns(stat))};
    }

    Strings of_hint(const CommandTotals& part) const {
        Strings cells(kColumns.size(), " ");
        cells[kName] = fmt::format("  hint {}", part.hint);
        cells[kIos] = count(part.ios);
        cells[kData] = data(part.bytes);
        cells[kMean] = mean(part);
        return cells;
    }

private:
    double scaled(uint64_t value) const {
        return static_cast<double>(value) / report_.seconds.value_or(1);
    }
    std::string count(uint64_t ios) const { return human_count(scaled(ios)); }
    std::string data(uint64_t bytes) const {
        return human_bytes(scaled(bytes)) + (report_.seconds ? "/s" : "");
    }
    static std::string mean(const CommandTotals& part) {
        return part.ios > 0 ? human_time(*part.mean_us(part.latency_ns) / 1e6) : "";
    }

    const UsageReport& report_;
};

Strings headings(const UsageReport& report) {
    Strings all;
    for (const Column& column : kColumns)
        all.emplace_back(report.seconds ? column.rate_heading : column.total_heading);
    all[kName] = name_of(report.by == GroupBy::Flow ? GroupBy::Volume : report.by);
    std::transform(all[kName].begin(), all[kName].end(), all[kName].begin(), toupper);
    return all;
}

// Cuts out the middle of the text, because a volume starts with its nsid and NQNs differ at the
// end.
std::string shorten(const std::string& text, size_t width) {
    if (text_width(text) <= width)
        return text;
    const std::string head = clip(text, width / 3);
    std::string tail = text;
    while (text_width(head) + text_width(tail) > width)
        tail.erase(0, utf8_length(tail));
    return head + tail;
}

// Drops columns and shortens names until the lines are at most `room` wide. The first line holds
// the headings.
void fit(std::vector<Strings>& lines, std::vector<size_t>& shown, size_t room) {
    std::array<size_t, kColumns.size()> widths{};
    for (const Strings& line : lines) {
        for (const size_t i : shown) {
            const bool marker = &line == lines.data() && line[i].starts_with('>');
            widths[i] = std::max(widths[i], text_width(line[i]) - (marker ? 1 : 0));
        }
    }
    const auto needed = [&](size_t name_width) {
        size_t total = 0;
        for (const size_t i : shown)
            total += kGap + (kColumns[i].rank == 0 ? std::min(widths[i], name_width) : widths[i]);
        return total - kGap;
    };
    for (int rank = kColumns.size(); rank > 1 && needed(kShortName) > room; rank--)
        std::erase_if(shown, [&](size_t i) { return kColumns[i].rank == rank; });

    size_t name_width = std::max(widths[kHost], widths[kName]);
    while (name_width > kShortName / 2 && needed(name_width) > room)
        name_width--;
    for (Strings& line : lines) {
        line[kHost] = shorten(line[kHost], name_width);
        line[kName] = shorten(line[kName], name_width);
    }
}

}  // namespace

std::string usage_table(const UsageReport& report, TableLimits room) {
    const Cells cells(report);
    std::vector<Strings> lines = {headings(report)};
    size_t rows = 0;
    for (; rows < report.rows.size(); rows++) {
        const Usage& row = report.rows[rows];
        const size_t before = lines.size();
        lines.push_back(cells.of_row(row));
        const bool hinted = row.stat.get("low_ios") + row.stat.get("idle_ios") > 0;
        for (const CommandTotals& part : by_hint(row.stat)) {
            if (hinted && part.ios > 0)
                lines.push_back(cells.of_hint(part));
        }
        // Reserve the last line to say how many rows are left out.
        if (room.lines > 0 && lines.size() >= room.lines) {
            lines.resize(rows == 0 ? 2 : before);
            rows = std::max<size_t>(rows, 1);
            break;
        }
    }

    std::vector<size_t> shown;
    for (size_t i = 0; i < kColumns.size(); i++) {
        if (i == kHost ? report.by == GroupBy::Flow : i != kClass || report.by != GroupBy::Class)
            shown.push_back(i);
    }
    if (room.columns > 0)
        fit(lines, shown, room.columns);
    const auto pick = [&](Strings& line) {
        Strings picked;
        for (const size_t i : shown)
            picked.push_back(std::move(line[i]));
        return picked;
    };
    Table table(pick(lines[0]));
    for (size_t i = 1; i < lines.size(); i++)
        table.add(pick(lines[i]));

    Strings left_out;
    if (rows < report.rows.size())
        left_out.push_back(fmt::format("{} more", report.rows.size() - rows));
    if (report.idle_flows > 0)
        left_out.push_back(
            fmt::format("{} idle flow{}", report.idle_flows, report.idle_flows > 1 ? "s" : ""));
    return table.render() + (left_out.empty() ? "" : "and " + join(left_out, ", and ") + "\n");
}

std::string percentile_text(const ClassStat& stat, int per_mille) {
    const std::optional<Percentile> value = percentile(stat, per_mille);
    if (!value)
        return "";
    if (value->estimate_us)
        return human_time(*value->estimate_us / 1e6);
    return (value->above ? ">" : "<") + human_time(static_cast<double>(value->bound_us) / 1e6);
}

std::string percent(double part) {
    return fmt::format("{:.0f}%", part * 100);
}

}  // namespace nvmeqos
