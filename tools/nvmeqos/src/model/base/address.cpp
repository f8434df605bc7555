// SPDX-License-Identifier: GPL-2.0
#include "model/base/address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "model/base/error.h"
#include "model/base/text.h"

namespace nvmeqos {

bool Address::is_loopback() const {
    return v6 ? bytes == decltype(bytes){0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}
              : bytes[0] == 127;
}

std::string Address::text() const {
    std::array<char, INET6_ADDRSTRLEN> buffer{};
    inet_ntop(v6 ? AF_INET6 : AF_INET, bytes.data(), buffer.data(), buffer.size());
    return buffer.data() + (scope.empty() ? "" : "%" + scope);
}

std::optional<Address> to_address(const std::string& text) {
    constexpr size_t kLongestInterface = 15;
    const size_t percent = text.find('%');
    Address address{.v6 = contains(text, ":")};
    if (percent != std::string::npos) {
        address.scope = text.substr(percent + 1);
        if (!address.v6 || address.scope.empty() || address.scope.size() > kLongestInterface ||
            address.scope.find_first_of(" /:%,") != std::string::npos)
            return std::nullopt;
    }
    if (has_control(text) || inet_pton(address.v6 ? AF_INET6 : AF_INET,
                                       text.substr(0, percent).c_str(), address.bytes.data()) != 1)
        return std::nullopt;
    return address;
}

Address parse_unicast(const std::string& what, const std::string& text) {
    constexpr size_t kLongestAddress = 48;  // the kernel's limit, including the interface
    const auto address = to_address(text);
    if (!address)
        throw bad_input(what, quote(text) + " is not an IPv4 or IPv6 address",
                        "give the bare address: no host name, brackets, prefix length or port");
    if (address->is_multicast())
        throw bad_input(what, text + " is a multicast address", "give an interface's own address");
    if (address->is_link_local() && address->scope.empty())
        throw bad_input(what, "the link-local address " + text + " needs its interface",
                        "add it, as in " + text + "%eth0");
    if (!address->is_link_local() && !address->scope.empty())
        throw bad_input(what, quote(text) + " names an interface but is not link-local",
                        "drop the % and what follows it");
    if (address->text().size() > kLongestAddress)
        throw bad_input(what, quote(text) + " is longer than the kernel's limit of 48 bytes",
                        "give the interface's index in place of its name");
    return *address;
}

Address parse_multicast(const std::string& what, const std::string& text,
                        const std::string& remedy) {
    const auto address = to_address(text);
    if (!address || !address->is_multicast() || !address->scope.empty())
        throw bad_input(what, quote(text) + " is not a multicast address", remedy);
    return *address;
}

std::string endpoint(const std::string& address, const std::string& service) {
    if (service.empty())
        return address;
    return contains(address, ":") ? fmt::format("[{}]:{}", address, service)
                                  : fmt::format("{}:{}", address, service);
}

}  // namespace nvmeqos
