// SPDX-License-Identifier: GPL-2.0
#include "model/base/mark.h"

#include <fmt/core.h>

#include <array>

#include "model/base/text.h"
#include "model/base/value.h"

namespace nvmeqos {
namespace {

constexpr int kMaxTos = 255;
constexpr int kMaxDscp = 63;

// Suggests the value that was probably meant by a number with both ECN bits set.
std::string likely_intent(Mark mark) {
    if (mark.tos < 8)
        return fmt::format("priority {} is usually tos={} or {}", mark.tos, mark.tos * 32,
                           mark.tos * 32 + 8);
    std::string intent = fmt::format("DSCP {} is tos={}", mark.dscp(), mark.dscp() << 2);
    if (mark.tos <= kMaxDscp)
        intent += fmt::format(", and DSCP {} is tos={}", mark.tos, mark.tos << 2);
    return intent;
}

}  // namespace

std::string dscp_name(int dscp) {
    if (dscp < 0 || dscp > kMaxDscp)
        return "";
    const int precedence = dscp >> 3;
    const int drop = dscp & 7;
    if (drop == 0)
        return fmt::format("CS{}", precedence);
    if (precedence >= 1 && precedence <= 4 && drop % 2 == 0)
        return fmt::format("AF{}{}", precedence, drop / 2);
    return dscp == 46 ? "EF" : dscp == 44 ? "VA" : dscp == 1 ? "LE" : "";
}

Mark parse_tos(const std::string& what, const std::string& text, Warnings& warnings) {
    const std::string number = trim(text);
    const auto tos = to_signed(number);
    if (!tos || *tos < -1 || *tos > kMaxTos)
        throw bad_input(what, quote(text) + " is not a number in 0..255",
                        "give the whole TOS byte, or -1 for not set; names such as af31 are DSCPs");
    if (is_octal(number))
        warnings.push_back(fmt::format("{}: {} is octal, so it means {}", what, number, *tos));
    return {static_cast<int>(*tos)};
}

int parse_dscp(const std::string& what, const std::string& text) {
    const std::string word = lower(trim(text));
    for (int dscp = 0; dscp <= kMaxDscp && !word.empty(); dscp++) {
        if (word == lower(dscp_name(dscp)))
            return dscp;
    }
    refuse_octal(what, word);
    const auto dscp = to_signed(word);
    if (dscp && *dscp >= -1 && *dscp <= kMaxDscp)
        return static_cast<int>(*dscp);
    const bool is_tos = dscp && *dscp > kMaxDscp && *dscp <= kMaxTos;
    throw bad_input(what, quote(text) + " is not a number in 0..63 or a DSCP name",
                    is_tos ? fmt::format("tos {} is DSCP {}", *dscp, *dscp >> 2)
                           : "the names are cs0..cs7, af11..af43, ef, va and le; -1 is not set");
}

void check_mark(const std::string& what, Mark mark, bool force, Warnings& warnings) {
    if (mark.says_congested()) {
        const std::string cause =
            fmt::format("the ECN bits of {} say \"congested\" on every packet", mark.tos);
        if (!force)
            throw bad_input(what, cause, likely_intent(mark) + "; --force sends it as it is");
        warnings.push_back(what + ": " + cause);
        return;
    }
    const bool usual_as_tos = mark.ecn() == 0 && !dscp_name(mark.dscp()).empty();
    if (mark.tos >= 8 && !dscp_name(mark.tos).empty() && !usual_as_tos)
        warnings.push_back(fmt::format("{}: {} is DSCP {}; DSCP {} is tos={}", what, mark.tos,
                                       mark.dscp(), mark.tos, mark.tos << 2));
}

std::string describe_dscp(int dscp) {
    if (dscp < 0)
        return "not set";
    const std::string name = dscp_name(dscp);
    return name.empty() ? std::to_string(dscp) : fmt::format("{} ({})", dscp, name);
}

std::string describe(Mark mark) {
    constexpr std::array kEcn = {"ECN 0", "ECT(1)", "ECT(0)", "ECN CE"};
    if (!mark.is_set())
        return "not set";
    if (mark.tos == 0)
        return "tos 0, DSCP 0 (untagged)";
    return fmt::format("tos {}, DSCP {}, {}", mark.tos, describe_dscp(mark.dscp()),
                       kEcn.at(mark.ecn()));
}

std::string brief(Mark mark) {
    return mark.is_set() ? fmt::format("{}/{}", mark.tos, mark.dscp()) : "not set";
}

}  // namespace nvmeqos
