// SPDX-License-Identifier: GPL-2.0
// libFuzzer target for what the network hands to the tool: announcements and the SA's tables.
#include <cstdlib>

#include "model/base/text.h"
#include "model/multicast/announcement.h"
#include "model/multicast/mcast_group.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace nvmeqos;
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);

    const Decoded decoded = decode_announcement(bytes, "eth0");
    if (decoded.announcement.has_value() != decoded.refusal.empty())
        std::abort();

    HeardPorts heard;
    for (size_t at = 0; at < size; at += 32)
        heard.receive(bytes.substr(at, 32), "eth0", static_cast<double>(at) / 8);
    for (const HeardPort& port : heard.ports()) {
        const Address& address = port.last.address;
        if (split(connect_line(port.last), " ").size() != (port.last.tos.is_set() ? 10U : 8U) ||
            !parse_unicast("announced", address.text()).same_ip(address))
            std::abort();
    }

    for (const CheckedGroup& entry : check_partition(0xffff, parse_mcast_groups(bytes, 56))) {
        if (has_control(entry.group.name() + entry.group.ipv4()) ||
            (entry.role != CheckedGroup::Ipoib && !entry.differences.empty()))
            std::abort();
    }
    return 0;
}
