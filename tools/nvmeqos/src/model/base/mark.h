// SPDX-License-Identifier: GPL-2.0
// A mark: the whole TOS or traffic class byte, or "not set".
#pragma once

#include <string>

#include "model/base/error.h"

namespace nvmeqos {

struct Mark {
    int tos = -1;

    bool is_set() const { return tos >= 0; }
    int dscp() const { return is_set() ? tos >> 2 : -1; }
    int ecn() const { return is_set() ? tos & 3 : -1; }
    bool says_congested() const { return ecn() == 3; }
    static Mark from_dscp(int dscp) { return {dscp < 0 ? -1 : dscp << 2}; }
    bool operator==(const Mark&) const = default;
};

// Both accept -1 for "not set". On bad input they throw an Error that names `what`.
Mark parse_tos(const std::string& what, const std::string& text, Warnings& warnings);
int parse_dscp(const std::string& what, const std::string& text);  // a number or a name

// Warns if the TOS looks like a DSCP. Refuses ECN bits 11 (Congestion Experienced) unless forced.
void check_mark(const std::string& what, Mark mark, bool force, Warnings& warnings);

std::string dscp_name(int dscp);      // "AF31", or "" if it has none
std::string describe_dscp(int dscp);  // "26 (AF31)", "6", "not set"
std::string describe(Mark mark);      // "tos 106, DSCP 26 (AF31), ECT(0)", "not set"
std::string brief(Mark mark);         // "106/26" for a TOS/DSCP column, "not set"

}  // namespace nvmeqos
