// SPDX-License-Identifier: GPL-2.0
// IP addresses as nvme-fabrics and nvmet take them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace nvmeqos {

struct Address {
    bool v6 = false;
    std::array<uint8_t, 16> bytes{};  // IPv4 uses the first four
    std::string scope;                // the interface after '%'

    bool is_any() const { return bytes == decltype(bytes){}; }
    bool is_loopback() const;
    bool is_link_local() const { return v6 && bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80; }
    bool is_multicast() const { return v6 ? bytes[0] == 0xff : bytes[0] >> 4 == 0xe; }
    // Compares the addresses and ignores their scopes.
    bool same_ip(const Address& other) const { return v6 == other.v6 && bytes == other.bytes; }
    std::string text() const;
};

std::optional<Address> to_address(const std::string& text);
// Parses a unicast address that the kernel accepts. Otherwise throws an Error that names `what`.
Address parse_unicast(const std::string& what, const std::string& text);
Address parse_multicast(const std::string& what, const std::string& text,
                        const std::string& remedy);
// Returns "192.0.2.1:4420" or "[2001:db8::1]:4420".
std::string endpoint(const std::string& address, const std::string& service);

}  // namespace nvmeqos
