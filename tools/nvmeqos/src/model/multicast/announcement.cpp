// SPDX-License-Identifier: GPL-2.0
#include "model/multicast/announcement.h"

#include <endian.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "announce.h"
#include "model/base/text.h"

namespace nvmeqos {
namespace {

constexpr unsigned kKnownFields = NVMEQOS_ANNOUNCE_HAS_TOS | NVMEQOS_ANNOUNCE_HAS_POLICY;

const char* policy_name(int policy) {
    switch (policy) {
    case NVMEQOS_ANNOUNCE_OVERRIDE:
        return "override";
    case NVMEQOS_ANNOUNCE_FALLBACK:
        return "fallback";
    case NVMEQOS_ANNOUNCE_REQUIRE:
        return "require";
    default:
        return "";
    }
}

Decoded refuse(const char* why) {
    return {.refusal = why};
}

}  // namespace

Decoded decode_announcement(std::string_view bytes, const std::string& interface) {
    nvmeqos_announcement wire{};
    std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof(wire)),
                reinterpret_cast<char*>(&wire));
    const unsigned mask = be16toh(wire.mask);
    if (be32toh(wire.magic) != NVMEQOS_ANNOUNCE_MAGIC)
        return refuse("not an announcement");
    if (bytes.size() > sizeof(wire.magic) && wire.version != NVMEQOS_ANNOUNCE_VERSION)
        return refuse("unknown version");
    if ((mask & ~kKnownFields) != 0)
        return refuse("unknown fields");
    if (bytes.size() != sizeof(wire))
        return refuse("wrong length");
    if (wire.family != NVMEQOS_ANNOUNCE_IPV4 && wire.family != NVMEQOS_ANNOUNCE_IPV6)
        return refuse("unknown address family");

    Announcement port{.address = {.v6 = wire.family == NVMEQOS_ANNOUNCE_IPV6},
                      .service = be16toh(wire.service),
                      .portid = be16toh(wire.portid),
                      .lifetime = be16toh(wire.lifetime)};
    std::memcpy(port.address.bytes.data(), wire.address, port.address.v6 ? 16 : 4);
    if (port.address.is_any() || port.address.is_loopback() || port.address.is_multicast() ||
        port.service == 0)
        return refuse("no address to connect to");
    if (port.address.is_link_local())
        port.address.scope = interface;

    if ((mask & NVMEQOS_ANNOUNCE_HAS_TOS) != 0)
        port.tos = {wire.tos};
    if ((mask & NVMEQOS_ANNOUNCE_HAS_POLICY) != 0) {
        port.policy = policy_name(wire.policy);
        if (port.policy.empty())
            return refuse("unknown policy");
    }
    return {.announcement = port};
}

std::string connect_line(const Announcement& port) {
    std::string line = fmt::format("nvme connect-all -t rdma -a {} -s {}",
                                   shell_word(port.address.text()), port.service);
    // Never suggest a TOS with ECN set to CE. Clearing it is safe, because a port compares only the
    // DSCP.
    const Mark mark = port.tos.says_congested() ? Mark::from_dscp(port.tos.dscp()) : port.tos;
    if (mark.is_set())
        line += fmt::format(" --tos {}", mark.tos);
    return line;
}

const char* HeardPort::state(double now) const {
    if (last.lifetime == 0)
        return "withdrawn";
    return is_live(now) ? "live" : "silent";
}

bool HeardPorts::make_room(double now) {
    if (ports_.size() < kMaxPorts)
        return true;
    const auto gone = std::find_if(ports_.begin(), ports_.end(),
                                   [&](const auto& entry) { return !entry.second.is_live(now); });
    if (gone == ports_.end())
        return false;
    ports_.erase(gone);
    return true;
}

std::optional<HeardPort> HeardPorts::receive(std::string_view bytes, const std::string& interface,
                                             double now) {
    const Decoded decoded = decode_announcement(bytes, interface);
    if (!decoded.announcement) {
        ignored_[decoded.refusal]++;
        return std::nullopt;
    }
    HeardPort heard{*decoded.announcement, interface, now};
    Announcement& port = heard.last;
    port.lifetime = std::min(port.lifetime, kLongestLifetime);

    const Key key{port.address.v6, port.address.bytes, port.address.scope, port.service};
    bool changed = true;
    if (const auto known = ports_.find(key); known != ports_.end()) {
        const Announcement& before = known->second.last;
        changed = before.portid != port.portid || before.tos != port.tos ||
                  before.policy != port.policy ||
                  std::string_view(known->second.state(now)) != heard.state(now);
    } else if (!make_room(now)) {
        ignored_["the list is full"]++;
        return std::nullopt;
    }
    ports_[key] = heard;
    return changed ? std::optional(heard) : std::nullopt;
}

std::vector<HeardPort> HeardPorts::ports() const {
    std::vector<HeardPort> all;
    all.reserve(ports_.size());
    for (const auto& [key, port] : ports_)
        all.push_back(port);
    return all;
}

}  // namespace nvmeqos
