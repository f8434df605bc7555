// SPDX-License-Identifier: GPL-2.0
// Finds RoCE v2 in a captured frame. It is safe on any input.
#pragma once

#include <span>

#include "model/base/address.h"

namespace nvmeqos {

enum class Framing { Ethernet, LinuxCooked, LinuxCooked2, RawIp };

struct Packet {
    enum Kind {
        Other,
        CutShort,  // truncated before it shows whether it is RoCE
        Data,      // of a connected QP, acknowledgements included
        Datagram,  // CM or multicast traffic, to which no queue's mark applies
        Cnp,       // a congestion notification, which has a DSCP of its own
    };

    Kind kind = Other;
    Address source, destination;
    uint32_t qp = 0;  // the destination's
    uint8_t tos = 0;
    std::optional<uint8_t> outer_tos;      // of the outermost VXLAN header
    std::optional<uint8_t> vlan_priority;  // of the outermost tag
};

// VXLAN is looked for on UDP ports 4789, 8472 and `vxlan_port`.
Packet decode_packet(Framing framing, std::span<const uint8_t> frame, uint16_t vxlan_port = 4789);

}  // namespace nvmeqos
