// SPDX-License-Identifier: GPL-2.0
#include "model/state/match.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace nvmeqos {
namespace {

// "vm-7" and "vm-12" differ in a serial number, which is not a typo. "vm-07" and "vm-7" do not, nor
// do two UUIDs.
bool differ_in_serial_number(std::string_view a, std::string_view b, size_t same_start,
                             size_t same_end) {
    constexpr size_t kLongestNumber = 6;
    const auto number = [&](std::string_view text) {
        size_t from = same_start, to = text.size() - same_end;
        while (from > 0 && std::isdigit(static_cast<unsigned char>(text[from - 1])))
            from--;
        while (to < text.size() && std::isdigit(static_cast<unsigned char>(text[to])))
            to++;
        const std::string_view digits = text.substr(from, to - from);
        // The date after "nqn." is not a serial number.
        const bool serial = !digits.empty() && digits.size() <= kLongestNumber &&
                            digits.find_first_not_of("0123456789") == std::string_view::npos &&
                            (!text.starts_with("nqn.") || from >= sizeof("nqn.yyyy-mm"));
        return serial ? digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1))
                      : "";
    };
    return !contains(a, ":uuid:") && !number(a).empty() && !number(b).empty() &&
           number(a) != number(b);
}

// A single letter also numbers names, as in "host-a" and "host-b".
bool is_lone_letter(const std::string& text, size_t at) {
    const auto in_word = [&](size_t i) {
        return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
    };
    return std::isalpha(static_cast<unsigned char>(text[at])) != 0 && !in_word(at - 1) &&
           !in_word(at + 1);
}

}  // namespace

Matcher::Matcher(const Target& target) : target_(target) {
    for (const Kind kind : all_kinds()) {
        if (is_membership(kind))
            owners_[kind] = owners_of(target.setup, kind);
    }
}

Match Matcher::match(const std::string& volume, const std::string& host, int dscp) const {
    for (const auto& [kind, name] : {std::pair{Kind::ClassNamespace, volume},
                                     {Kind::ClassSubsystem, volume_id(volume).owner},
                                     {Kind::ClassHost, host}}) {
        if (const auto found = owners_.at(kind).find(name); found != owners_.at(kind).end())
            return {found->second, schema(kind).noun, "it lists the " + schema(kind).noun};
    }
    for (const Class& entry : target_.classes) {
        if (dscp < 0 || entry.dscp != dscp)
            continue;
        if (entry.hosts.empty() && entry.subsystems.empty() && entry.namespaces.empty())
            return {entry.name, "dscp", "it has the connection's DSCP, " + describe_dscp(dscp)};
        return {
            "default", "default",
            fmt::format("no class lists it, and {}, which has its DSCP, takes only what it lists",
                        entry.name)};
    }
    return {"default", "default",
            dscp < 0 ? "no class lists it"
                     : "no class lists it or has its DSCP, " + describe_dscp(dscp)};
}

std::string Matcher::disk_of(const Id& volume) const {
    const auto found = target_.volumes.find(volume);
    return found == target_.volumes.end() ? "" : target_.topology.disk_of(found->second.device);
}

std::string Matcher::pool_of(const Id& volume) const {
    const std::string disk = disk_of(volume);
    const auto& pools = owners_.at(Kind::PoolDisk);
    return pools.contains(disk) ? pools.at(disk) : disk;
}

std::string tenant_of(const Class& entry, const std::string& volume, const std::string& host) {
    return entry.per == "volume" ? volume : entry.per == "host" ? host : "";
}

// Ignoring case, a typo is one wrong, missing or extra character, or two that are swapped.
bool is_likely_typo(const std::string& a, const std::string& b) {
    const auto same = [](unsigned char x, unsigned char y) {
        return std::tolower(x) == std::tolower(y);
    };
    const size_t shorter = std::min(a.size(), b.size());
    const size_t longer = std::max(a.size(), b.size());
    if (longer - shorter > 1 || a == b)
        return false;
    size_t start = 0, end = 0;
    while (start < shorter && same(a[start], b[start]))
        start++;
    while (start + end < shorter && same(a[a.size() - 1 - end], b[b.size() - 1 - end]))
        end++;
    const size_t differing = longer - start - end;
    const bool swapped = differing == 2 && longer == shorter && same(a[start], b[start + 1]) &&
                         same(a[start + 1], b[start]);
    return differing == 0 ||
           ((differing == 1 || swapped) && !differ_in_serial_number(a, b, start, end) &&
            !(is_lone_letter(a, start) && is_lone_letter(b, start)));
}

}  // namespace nvmeqos
