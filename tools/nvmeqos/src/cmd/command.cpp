// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"

#include <algorithm>

#include "model/base/value.h"
#include "output/print.h"

namespace nvmeqos {
namespace {

const Registration* newest = nullptr;

}  // namespace

Registration::Registration(Command (*make)()) noexcept : make_(make), next_(newest) {
    newest = this;
}

std::vector<Command> Registration::commands() {
    std::vector<Command> all;
    for (const Registration* entry = newest; entry != nullptr; entry = entry->next_)
        all.push_back(entry->make_());
    std::sort(all.begin(), all.end(),
              [](const Command& a, const Command& b) { return a.name < b.name; });
    return all;
}

std::string Args::get(const std::string& name, const std::string& fallback) const {
    return has(name) ? all(name).back() : fallback;
}

int64_t Args::integer(const std::string& name, int64_t min, int64_t max, int64_t fallback) const {
    return has(name) ? parse_integer(name, get(name), min, max) : fallback;
}

double Args::seconds(const std::string& name, double min, double max, double fallback) const {
    return has(name) ? parse_seconds(name, get(name), min, max) : fallback;
}

std::optional<Mark> Args::mark(const std::string& prefix) const {
    const std::string tos = "--" + prefix + "tos";
    const std::string dscp = "--" + prefix + "dscp";
    if (has(tos) && has(dscp))
        throw bad_input(tos + " and " + dscp, "both set the same mark", "give one of them");
    if (has(dscp))
        return Mark::from_dscp(parse_dscp(dscp, get(dscp)));
    if (!has(tos))
        return std::nullopt;
    Warnings warnings;
    const Mark result = parse_tos(tos, get(tos), warnings);
    check_mark(tos, result, has("--force"), warnings);
    warn(warnings);
    return result;
}

Option dscp_option(const std::string& prefix) {
    return {"--" + prefix + "dscp", "N|NAME", "The same as a DSCP: 0..63, cs3, af31, ef"};
}

Option force_option() {
    return {"--force", "", "Allow a mark whose ECN bits say \"congested\""};
}

Option if_exists_option() {
    return {"--if-exists", "", "Succeed if what is to go is gone already"};
}

std::vector<Option> mark_options(const std::string& what, const std::string& prefix) {
    std::vector<Option> options = {
        {"--" + prefix + "tos", "N", "Mark " + what + ": 0..255, or -1 for not set"},
        dscp_option(prefix)};
    if (prefix.empty())
        options.push_back(force_option());
    return options;
}

std::vector<Option> operator+(std::vector<Option> first, const std::vector<Option>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

}  // namespace nvmeqos
