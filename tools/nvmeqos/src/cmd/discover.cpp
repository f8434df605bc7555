// SPDX-License-Identifier: GPL-2.0
// nvmeqos discover: list the target ports that announce themselves to a group.
#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>

#include <cerrno>
#include <cmath>
#include <csignal>

#include "cmd/command.h"
#include "model/base/json.h"
#include "model/multicast/announcement.h"
#include "output/print.h"
#include "output/table.h"
#include "sys/clock.h"
#include "sys/fd.h"
#include "sys/listener.h"

namespace nvmeqos {
namespace {

using Listeners = std::vector<std::unique_ptr<Listener>>;

constexpr double kDefaultSeconds = 6;  // a little more than the longest gap between announcements

Address given_group(const Args& args) {
    const char* remedy = "give the ports' announce address, as in --group 239.255.44.20";
    if (!args.has("--group"))
        throw bad_input("--group", "is required", remedy);
    return parse_multicast("--group", trim(args.get("--group")), remedy);
}

// Blocks SIGINT and SIGTERM and returns a signalfd for them, so that Ctrl-C stops the listening and
// the results are still printed.
Fd open_signalfd() {
    sigset_t signals{};
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    Fd fd(signalfd(-1, &signals, SFD_CLOEXEC));
    if (!fd || sigprocmask(SIG_BLOCK, &signals, nullptr) != 0)
        throw os_failure("signals", errno);
    return fd;
}

std::string endpoint_of(const Announcement& port) {
    return endpoint(port.address.text(), std::to_string(port.service));
}

Json to_json(const HeardPort& heard, double now) {
    const Announcement& port = heard.last;
    Json item = Json::object({{"portid", port.portid},
                              {"adrfam", port.address.v6 ? "ipv6" : "ipv4"},
                              {"traddr", port.address.text()},
                              {"trsvcid", port.service},
                              {"interface", heard.interface},
                              {"state", heard.state(now)}});
    add_mark(item, "", port.tos);
    item["tos_policy"] = or_null(port.policy);
    item["connect"] = heard.is_live(now) ? connect_line(port) : Json();
    return item;
}

void print_change(const Args& args, const HeardPort& heard) {
    const Announcement& port = heard.last;
    if (args.json())
        print_json(to_json(heard, heard.at));
    else
        print_line(trim(fmt::format("{}: {}, {}{} {}", endpoint_of(port), heard.state(heard.at),
                                    port.tos.is_set() ? "" : "tos ", describe(port.tos),
                                    port.policy.empty() ? "" : "(" + port.policy + ")")));
    flush_output();
}

// Returns false if listening failed on any interface.
bool collect(const Args& args, Listeners& listeners, const Fd& stop, double seconds,
             HeardPorts& heard) {
    const double end = steady_seconds() + seconds;
    bool complete = true;
    while (!listeners.empty() && steady_seconds() < end) {
        std::vector<pollfd> waits = {{.fd = stop.get(), .events = POLLIN}};
        for (const auto& listener : listeners) {
            for (const int fd : listener->descriptors())
                waits.push_back({.fd = fd, .events = POLLIN});
        }
        const double left = std::fmax(0, std::ceil((end - steady_seconds()) * 1000));
        if (poll(waits.data(), waits.size(), static_cast<int>(left)) < 0 && errno != EINTR)
            throw os_failure("waiting for announcements", errno);

        for (auto& listener : listeners) {
            Strings datagrams;
            try {
                datagrams = listener->receive();
            } catch (const Error& error) {
                report(error);
                listener.reset();
                complete = false;
            }
            for (const std::string& datagram : datagrams) {
                const auto changed =
                    heard.receive(datagram, listener->interface(), steady_seconds());
                if (changed && args.has("--watch"))
                    print_change(args, *changed);
            }
        }
        std::erase(listeners, nullptr);
        if (waits[0].revents != 0)
            break;
    }
    return complete;
}

Json list_json(const Address& group, const HeardPorts& heard, double now) {
    Json ports = Json::array();
    for (const HeardPort& port : heard.ports())
        ports.push_back(to_json(port, now));

    return Json::object({{"group", group.text()}, {"ports", ports}, {"ignored", heard.ignored()}});
}

void print_list(const HeardPorts& heard, double now) {
    Table table({"ADDRESS", ">PORT", "STATE", "TOS/DSCP", "POLICY", "HEARD ON"});
    std::string lines;
    for (const HeardPort& entry : heard.ports()) {
        const Announcement& port = entry.last;
        table.add({endpoint_of(port), std::to_string(port.portid), entry.state(now),
                   brief(port.tos), port.policy, entry.interface});
        if (entry.is_live(now))
            lines += "  " + printable(connect_line(port)) + "\n";
    }
    if (table.empty())
        note(
            "no port was heard; a target announces one with: nvmeqos port set ID --announce GROUP");
    else
        print(table.render());
    if (!lines.empty())
        print("\nAnyone on the network can announce. To connect to a port that you trust:\n" +
              lines);
    for (const auto& [reason, count] : heard.ignored())
        warn(fmt::format("ignored {} datagram{}: {}", count, count == 1 ? "" : "s", reason));
}

int run_discover(const Args& args) {
    const Address group = given_group(args);
    const double seconds = args.seconds("--seconds", 0.1, 86400, kDefaultSeconds);
    if (args.fs.is_plain())
        throw bad_input("--root", "discover needs this machine's own devices", "leave it out");

    Warnings warnings;
    Listeners listeners = listen_to(group, args.all("--interface"), warnings);
    warn(warnings);
    const Fd stop = open_signalfd();
    Strings names;
    for (const auto& listener : listeners)
        names.push_back(listener->interface());
    note(fmt::format("listening to {} on {} for {} s", group.text(), join(names, ", "), seconds));

    HeardPorts heard;
    const bool complete = collect(args, listeners, stop, seconds, heard);
    if (args.json())
        print_json(list_json(group, heard, steady_seconds()));
    else
        print_list(heard, steady_seconds());
    return complete ? kExitOk : kExitFailed;
}

Command discover() {
    return {.name = "discover",
            .summary = "List the target ports that announce themselves; connect to none",
            .example = "nvmeqos discover --group 239.255.44.20",
            .reports = true,
            .options = {{"--group", "ADDRESS", "The multicast address that the ports announce to"},
                        {"--seconds", "N", "How long to listen; 6 by default, or until Ctrl-C"},
                        {.names = "--interface",
                         .value = "NAME",
                         .help = "Listen here, not on every interface with an RDMA device",
                         .repeats = true},
                        {"--watch", "", "Also print each change as it is heard"}},
            .run = run_discover};
}

const Registration kDiscover(discover);

}  // namespace
}  // namespace nvmeqos
