// SPDX-License-Identifier: GPL-2.0
// Pairs a host NQN with a host id.
#include <fmt/core.h>

#include "model/base/value.h"
#include "model/connect/connect.h"

namespace nvmeqos {
namespace {

// Returns the UUID in the NQN, or else a version 8 UUID made from the NQN's 128-bit FNV-1a hash.
// Targets record reservations by host ID, so the result must never change.
std::string id_for(const std::string& nqn) {
    if (nqn.starts_with(kUuidNqn) && nqn.size() == kUuidNqn.size() + 36 &&
        nqn.find_first_not_of("0123456789abcdefABCDEF-", kUuidNqn.size()) == std::string::npos &&
        join(split(nqn.substr(kUuidNqn.size()), "-"), "").size() == 32)
        return parse_uuid("hostnqn", nqn.substr(kUuidNqn.size()));
    uint64_t high = 0x6c62272e07bb0142;
    uint64_t low = 0x62b821756295c58d;
    for (const char c : nqn) {
        constexpr uint64_t kPrimeLow = 0x13b;  // the prime is 2^88 + 0x13b
        low ^= static_cast<unsigned char>(c);
        const uint64_t carry =
            ((low >> 32) * kPrimeLow + ((low & UINT32_MAX) * kPrimeLow >> 32)) >> 32;
        high = high * kPrimeLow + (low << 24) + carry;
        low *= kPrimeLow;
    }
    high = (high & ~uint64_t{0xf000}) | 0x8000;
    low = (low & (UINT64_MAX >> 2)) | uint64_t{1} << 63;
    return parse_uuid("hostnqn", fmt::format("{:016x}{:016x}", high, low));
}

}  // namespace

void complete_identity(Connect& connect, const HostIdentity& configured,
                       const std::vector<HostIdentity>& in_use) {
    HostIdentity host{connect.get("hostnqn"), connect.get("hostid")};
    if (host.nqn.empty() && host.id.empty())
        host = configured;
    if (host.nqn.empty() && host.id.empty())
        return;  // the kernel then uses its default NQN and ID
    std::vector<HostIdentity> known = in_use;
    known.push_back(configured);
    for (const HostIdentity& other : known) {
        if (host.id.empty() && host.nqn == other.nqn)
            host.id = other.id;
        if (host.nqn.empty() && host.id == other.id)
            host.nqn = other.nqn;
    }
    connect.values["hostnqn"] = host.nqn.empty() ? std::string(kUuidNqn) + host.id : host.nqn;
    connect.values["hostid"] = host.id.empty() ? id_for(host.nqn) : host.id;
}

}  // namespace nvmeqos
