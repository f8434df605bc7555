// SPDX-License-Identifier: GPL-2.0
#include "model/verify/packet.h"

#include <algorithm>

namespace nvmeqos {
namespace {

constexpr uint32_t kIpv4 = 0x0800, kIpv6 = 0x86dd, kVlan = 0x8100, kServiceVlan = 0x88a8;
constexpr uint32_t kHopByHop = 0, kUdp = 17, kRouting = 43, kDestinationOptions = 60;
constexpr uint32_t kRocePort = 4791, kVxlanPort = 4789, kLinuxVxlanPort = 8472;
constexpr uint32_t kCnpOpcode = 0x81, kDatagramOpcodes = 3;  // the top three bits

// Reads a frame's bytes in order. Past the end it returns zeros and sets overran().
class Cursor {
public:
    explicit Cursor(std::span<const uint8_t> bytes) : rest_(bytes) {}

    bool overran() const { return overran_; }
    uint32_t version() const { return rest_.empty() ? 0 : rest_[0] >> 4; }

    std::span<const uint8_t> take(size_t count) {
        overran_ = overran_ || count > rest_.size();
        const auto taken = rest_.first(std::min(count, rest_.size()));
        rest_ = rest_.subspan(taken.size());
        return taken;
    }

    uint32_t number(size_t bytes) {
        uint32_t value = 0;
        for (const uint8_t byte : take(bytes))
            value = value << 8 | byte;
        return value;
    }

    Address address(bool v6) {
        Address result{.v6 = v6};
        const auto bytes = take(v6 ? 16 : 4);
        std::copy(bytes.begin(), bytes.end(), result.bytes.begin());
        return result;
    }

private:
    std::span<const uint8_t> rest_;
    bool overran_ = false;
};

// Returns the EtherType of what follows the link-layer header and any VLAN tags.
uint32_t read_link_layer(Framing framing, Cursor& in, Packet& packet) {
    if (framing == Framing::RawIp)
        return in.version() == 6 ? kIpv6 : kIpv4;
    in.take(framing == Framing::Ethernet ? 12 : framing == Framing::LinuxCooked ? 14 : 0);
    uint32_t type = in.number(2);
    in.take(framing == Framing::LinuxCooked2 ? 18 : 0);
    while (type == kVlan || type == kServiceVlan) {
        const auto priority = static_cast<uint8_t>(in.number(2) >> 13);
        if (!packet.outer_tos && !packet.vlan_priority)
            packet.vlan_priority = priority;
        type = in.number(2);
    }
    return type;
}

// Each returns whether a UDP header follows.
bool read_ipv4(Cursor& in, Packet& packet) {
    const uint32_t words = in.number(1) & 0xf;
    packet.tos = in.number(1);
    in.take(4);
    const uint32_t fragment_offset = in.number(2) & 0x1fff;
    const uint32_t protocol = in.number(2) & 0xff;
    in.take(2);
    packet.source = in.address(false);
    packet.destination = in.address(false);
    if (words < 5 || fragment_offset != 0 || protocol != kUdp)
        return false;
    in.take(size_t{4} * (words - 5));
    return true;
}

bool read_ipv6(Cursor& in, Packet& packet) {
    packet.tos = in.number(4) >> 20;
    in.take(2);
    uint32_t next = in.number(2) >> 8;
    packet.source = in.address(true);
    packet.destination = in.address(true);
    while (!in.overran() &&
           (next == kHopByHop || next == kRouting || next == kDestinationOptions)) {
        next = in.number(1);
        in.take(size_t{8} * in.number(1) + 6);
    }
    return next == kUdp;
}

// Reads the base transport header, as far as the destination QP.
Packet::Kind read_bth(Cursor& in, Packet& packet) {
    const uint32_t opcode = in.number(1);
    in.take(4);
    packet.qp = in.number(3);
    return opcode == kCnpOpcode              ? Packet::Cnp
           : opcode >> 5 == kDatagramOpcodes ? Packet::Datagram
                                             : Packet::Data;
}

}  // namespace

Packet decode_packet(Framing framing, std::span<const uint8_t> frame, uint16_t vxlan_port) {
    Cursor in(frame);
    Packet packet;
    for (;; framing = Framing::Ethernet) {
        const uint32_t type = read_link_layer(framing, in, packet);
        if (type == kIpv4 ? !read_ipv4(in, packet) : type != kIpv6 || !read_ipv6(in, packet))
            break;
        const uint32_t port = in.number(4) & 0xffff;
        in.take(4);
        if (port == kRocePort)
            packet.kind = read_bth(in, packet);
        if (port == kRocePort ||
            (port != kVxlanPort && port != kLinuxVxlanPort && port != vxlan_port))
            break;
        in.take(8);
        packet.outer_tos = packet.outer_tos.value_or(packet.tos);
    }
    if (in.overran())
        packet.kind = Packet::CutShort;
    return packet;
}

}  // namespace nvmeqos
