// SPDX-License-Identifier: GPL-2.0
#include "model/multicast/mcast_group.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <infiniband/umad_sa_mcm.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "model/base/address.h"
#include "model/base/error.h"

namespace nvmeqos {
namespace {

// RFC 4391: ff1<scope>, the signature, the P_Key, and then the low bits of the IP group.
constexpr unsigned kIpv4Signature = 0x401b;
constexpr unsigned kIpv6Signature = 0x601b;

unsigned word(const McastGroup& group, size_t index) {
    return group.mgid[2 * index] << 8 | group.mgid[2 * index + 1];
}

bool has_signature(const McastGroup& group, unsigned signature) {
    return word(group, 0) >> 4 == 0xff1 && word(group, 1) == signature &&
           word(group, 2) == (group.pkey | kFullMember);
}

bool is_ipv4(const McastGroup& group) {
    return has_signature(group, kIpv4Signature) &&
           (word(group, 3) | word(group, 4) | word(group, 5)) == 0;
}

bool is_broadcast(const McastGroup& group) {
    return is_ipv4(group) && (word(group, 6) & word(group, 7)) == 0xffff;
}

std::string decimal(uint32_t value) {
    return std::to_string(value);
}

std::string hexadecimal(uint32_t value) {
    return fmt::format("{:#x}", value);
}

// IPoIB copies these fields from the broadcast group into each of its join requests.
struct Field {
    const char* name;
    uint32_t McastGroup::*member;
    std::string (*describe)(uint32_t);
};

constexpr std::array<Field, 7> kFields = {{{"mtu", &McastGroup::mtu, describe_mtu},
                                           {"rate", &McastGroup::rate, describe_rate},
                                           {"hop_limit", &McastGroup::hop_limit, decimal},
                                           {"qkey", &McastGroup::qkey, hexadecimal},
                                           {"sl", &McastGroup::sl, decimal},
                                           {"traffic_class", &McastGroup::traffic_class, decimal},
                                           {"flow_label", &McastGroup::flow_label, decimal}}};

McastGroup from_record(const umad_sa_mcmember_record& record) {
    McastGroup group{.pkey = ntohs(record.pkey),
                     .qkey = ntohl(record.qkey),
                     .mtu = umad_sa_get_rate_mtu_or_life(record.mtu),
                     .rate = umad_sa_get_rate_mtu_or_life(record.rate),
                     .traffic_class = record.tclass};
    uint8_t sl = 0, hop_limit = 0;
    umad_sa_mcm_get_sl_flow_hop(record.sl_flow_hop, &sl, &group.flow_label, &hop_limit);
    group.sl = sl;
    group.hop_limit = hop_limit;
    std::memcpy(group.mgid.data(), record.mgid, group.mgid.size());
    return group;
}

}  // namespace

std::string McastGroup::name() const {
    return Address{.v6 = true, .bytes = mgid}.text();
}

std::string McastGroup::ipv4() const {
    if (!is_ipv4(*this) || mgid[12] >> 4 != 0)
        return "";
    return fmt::format("{}.{}.{}.{}", 0xe0 | mgid[12], mgid[13], mgid[14], mgid[15]);
}

std::vector<McastGroup> parse_mcast_groups(std::string_view table, size_t stride) {
    constexpr size_t kRecordBytes = offsetof(umad_sa_mcmember_record, pad);
    std::map<decltype(McastGroup::mgid), McastGroup> by_mgid;
    if (stride < kRecordBytes && stride != 0)  // an empty table may have no stride
        throw failure("the subnet administrator", fmt::format("sent records of {} bytes", stride));
    for (size_t at = 0; stride != 0 && at + kRecordBytes <= table.size(); at += stride) {
        umad_sa_mcmember_record record{};
        std::memcpy(&record, table.data() + at, kRecordBytes);
        const McastGroup group = from_record(record);
        if (group.mgid[0] == 0xff)  // anything else is padding
            by_mgid.emplace(group.mgid, group);
    }
    std::vector<McastGroup> groups;
    groups.reserve(by_mgid.size());
    for (const auto& [mgid, group] : by_mgid)
        groups.push_back(group);
    return groups;
}

std::vector<CheckedGroup> check_partition(unsigned pkey, const std::vector<McastGroup>& groups) {
    std::vector<CheckedGroup> checked;
    std::map<uint8_t, McastGroup> broadcast_by_scope;
    for (const McastGroup& group : groups) {
        if ((group.pkey | kFullMember) != (pkey | kFullMember))
            continue;
        CheckedGroup& entry = checked.emplace_back(CheckedGroup{group});
        if (is_broadcast(group)) {
            entry.role = CheckedGroup::Broadcast;
            broadcast_by_scope[group.mgid[1]] = group;
        } else if (is_ipv4(group) || has_signature(group, kIpv6Signature)) {
            entry.role = CheckedGroup::Ipoib;
        }
    }
    for (CheckedGroup& entry : checked) {
        const auto broadcast = broadcast_by_scope.find(entry.group.mgid[1]);
        if (entry.role != CheckedGroup::Ipoib || broadcast == broadcast_by_scope.end())
            continue;
        for (const Field& field : kFields) {
            const uint32_t value = entry.group.*field.member;
            const uint32_t expected = broadcast->second.*field.member;
            if (value != expected)
                entry.differences.push_back(
                    {field.name, field.describe(value), field.describe(expected)});
        }
    }
    return checked;
}

std::string describe_mtu(uint32_t code) {
    return code >= 1 && code <= 5 ? decimal(128U << code) : fmt::format("code {}", code);
}

std::string describe_rate(uint32_t code) {
    constexpr std::array kFromCode2 = {"2.5", "10", "30", "5",   "20",  "40", "60",  "80",
                                       "120", "14", "56", "112", "168", "25", "100", "200",
                                       "300", "28", "50", "400", "600", "800"};
    if (code < 2 || code - 2 >= kFromCode2.size())
        return fmt::format("code {}", code);
    return fmt::format("{} Gb/s", kFromCode2[code - 2]);
}

}  // namespace nvmeqos
