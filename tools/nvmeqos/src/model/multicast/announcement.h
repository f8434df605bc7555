// SPDX-License-Identifier: GPL-2.0
// Decodes targets' multicast announcements, and lists the announced ports. Announcements are not
// authenticated.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/base/address.h"
#include "model/base/mark.h"

namespace nvmeqos {

struct Announcement {
    Address address;  // a link-local address is scoped to the receiving interface
    int service = 0;
    int portid = 0;
    Mark tos;
    std::string policy;  // "" if the announcement omits it
    int lifetime = 0;    // seconds; 0 withdraws the port
};

struct Decoded {
    std::optional<Announcement> announcement;
    std::string refusal;  // why it was rejected, as one of a few fixed texts
};

Decoded decode_announcement(std::string_view bytes, const std::string& interface);
// Returns a shell command that connects to all of the port's subsystems, with the port's mark.
std::string connect_line(const Announcement& port);

struct HeardPort {
    Announcement last;
    std::string interface;
    double at = 0;  // seconds, on any steady clock

    bool is_live(double now) const { return now < at + last.lifetime; }
    const char* state(double now) const;  // "live", "withdrawn" or "silent"
};

class HeardPorts {
public:
    static constexpr size_t kMaxPorts = 1024;
    static constexpr int kLongestLifetime = 300;

    // Returns the port if it is new, or if its settings or state have changed. When the list is
    // full, only a port that is no longer live is evicted.
    std::optional<HeardPort> receive(std::string_view bytes, const std::string& interface,
                                     double now);
    std::vector<HeardPort> ports() const;  // by address and service
    const std::map<std::string, uint64_t>& ignored() const { return ignored_; }  // by reason

private:
    using Key = std::tuple<bool, decltype(Address::bytes), std::string, int>;

    bool make_room(double now);

    std::map<Key, HeardPort> ports_;
    std::map<std::string, uint64_t> ignored_;
};

}  // namespace nvmeqos
