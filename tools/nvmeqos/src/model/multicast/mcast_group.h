// SPDX-License-Identifier: GPL-2.0
// An InfiniBand partition's multicast groups, and which of them IPoIB could not join.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nvmeqos {

inline constexpr unsigned kFullMember = 0x8000;  // the top bit of a P_Key

// The MTU and the rate are encoded as in an MCMemberRecord.
struct McastGroup {
    std::array<uint8_t, 16> mgid{};
    uint32_t pkey = 0, qkey = 0, mtu = 0, rate = 0, hop_limit = 0, sl = 0;
    uint32_t traffic_class = 0, flow_label = 0;

    std::string name() const;
    std::string ipv4() const;  // the IPv4 group that IPoIB maps to this one, or ""
};

// Parses MCMemberRecords that are `stride` bytes apart. Returns each group once, sorted by MGID.
std::vector<McastGroup> parse_mcast_groups(std::string_view table, size_t stride);

struct GroupDifference {
    std::string field, value, expected;
};

struct CheckedGroup {
    enum Role { Broadcast, Ipoib, Other };  // IPoIB never joins the others

    McastGroup group;
    Role role = Other;
    // These are the fields that differ from the broadcast group. Any of them makes IPoIB's join
    // fail.
    std::vector<GroupDifference> differences;
};

// Compares the partition's groups with its broadcast group. If it has none, no differences are
// reported.
std::vector<CheckedGroup> check_partition(unsigned pkey, const std::vector<McastGroup>& groups);

std::string describe_mtu(uint32_t code);   // "2048"
std::string describe_rate(uint32_t code);  // "10 Gb/s"

}  // namespace nvmeqos
