// SPDX-License-Identifier: GPL-2.0
#include "output/classes.h"

#include <fmt/core.h>

#include <algorithm>

#include "output/print.h"

namespace nvmeqos {
namespace {

std::string bytes(uint64_t count) {
    return human_bytes(static_cast<double>(count));
}

std::string rates(uint64_t iops, uint64_t bps, uint64_t read_bps = 0, uint64_t write_bps = 0) {
    Strings parts;
    if (iops != 0)
        parts.push_back(fmt::format("{} IOPS", iops));
    for (const auto& [what, limit] :
         {std::pair{"", bps}, {"read ", read_bps}, {"write ", write_bps}}) {
        if (limit != 0)
            parts.push_back(what + bytes(limit) + "/s");
    }
    return join(parts, ", ");
}

std::string ceilings(const Class& entry) {
    return rates(entry.max_iops, entry.max_bps, entry.max_read_bps, entry.max_write_bps);
}

std::string burst(const Class& entry) {
    const std::string limits = rates(entry.burst_iops, entry.burst_bps);
    return limits.empty() ? "" : fmt::format("{} for {} s", limits, entry.burst_seconds);
}

std::string target(const Class& entry) {
    return entry.latency_us == 0 ? "" : human_time(static_cast<double>(entry.latency_us) / 1e6);
}

// Lists only the first names, because a class may have thousands.
std::string some_of(const Strings& names, size_t most) {
    if (names.size() <= most)
        return join(names, " ");
    return fmt::format("{} and {} more",
                       some_of({names.begin(), names.begin() + static_cast<ptrdiff_t>(most)}, most),
                       names.size() - most);
}

std::string count_of(const Strings& names) {
    return names.empty() ? "" : std::to_string(names.size());
}

// Drops the empty columns, from the index `optional` on.
Table without_empty_columns(std::vector<Strings> rows, size_t optional) {
    for (size_t column = rows[0].size(); column-- > optional;) {
        if (std::any_of(rows.begin() + 1, rows.end(),
                        [&](const Strings& row) { return !row[column].empty(); }))
            continue;
        for (Strings& row : rows)
            row.erase(row.begin() + static_cast<ptrdiff_t>(column));
    }
    Table table(rows[0]);
    for (size_t i = 1; i < rows.size(); i++)
        table.add(rows[i]);
    return table;
}

}  // namespace

Table class_table(const std::vector<Class>& classes) {
    std::vector<Strings> rows = {{"CLASS", "TOS/DSCP", ">WEIGHT", "CEILINGS", "HOSTS",
                                  ">SUBSYSTEMS", ">NAMESPACES", "PER", "MINIMUM", "BURST",
                                  "P99 TARGET", "IONICE", "DESCRIPTION"}};
    for (const Class& entry : classes)
        rows.push_back({entry.name, brief(Mark::from_dscp(entry.dscp)),
                        std::to_string(entry.weight), ceilings(entry), some_of(entry.hosts, 3),
                        count_of(entry.subsystems), count_of(entry.namespaces),
                        entry.per == "class" ? "" : entry.per, rates(entry.min_iops, entry.min_bps),
                        burst(entry), target(entry), entry.ionice ? "on" : "", entry.description});
    return without_empty_columns(rows, 5);
}

Table pool_table(const std::vector<Pool>& pools) {
    std::vector<Strings> rows = {
        {"POOL", ">COMMAND", ">WRITE", ">FLUSH", ">DISCARD", "DISKS", "DESCRIPTION"}};
    for (const Pool& pool : pools)
        rows.push_back({pool.name, bytes(pool.command_cost), fmt::format("{}%", pool.write_cost),
                        bytes(pool.flush_cost), bytes(pool.discard_cost), some_of(pool.disks, 12),
                        pool.description});
    return without_empty_columns(rows, 6);
}

std::string describe_limits(const Class& entry) {
    std::string text = fmt::format(
        "{} gets weight {}", entry.per == "class" ? "the class as a whole" : "each " + entry.per,
        entry.weight);
    for (const auto& [words, value] : {std::pair{"at least", rates(entry.min_iops, entry.min_bps)},
                                       {"at most", ceilings(entry)},
                                       {"bursts of", burst(entry)},
                                       {"a p99 target of", target(entry)}}) {
        if (!value.empty())
            text += fmt::format("; {} {}", words, value);
    }
    return text;
}

std::string render(const Class& entry) {
    Table table({"", ""});
    table.add({"class", entry.name});
    table.add({"description", entry.description});
    table.add({"dscp", entry.dscp < 0 ? "" : describe_dscp(entry.dscp)});
    table.add({"per", entry.per});
    table.add({"weight", std::to_string(entry.weight)});
    table.add({"minimum", rates(entry.min_iops, entry.min_bps)});
    table.add({"ceilings", ceilings(entry)});
    table.add({"burst", burst(entry)});
    table.add({"p99 target", target(entry)});
    table.add({"ionice", entry.ionice ? "on" : "off"});
    for (const auto& [noun, names] : {std::pair{"host", &entry.hosts},
                                      {"subsystem", &entry.subsystems},
                                      {"namespace", &entry.namespaces}}) {
        for (const std::string& name : *names)
            table.add({noun, name});
    }
    return table.render();
}

}  // namespace nvmeqos
