// SPDX-License-Identifier: GPL-2.0
// nvmeqos host disconnect: closes one host's connections to this target.
#include <fmt/core.h>

#include <cerrno>

#include "cmd/command.h"
#include "model/base/json.h"
#include "output/print.h"
#include "sys/configfs.h"
#include "sys/preflight.h"
#include "sys/target.h"

namespace nvmeqos {
namespace {

int run_disconnect(const Args& args) {
    // A host chooses its own NQN, so this must accept one that is not a valid directory name.
    const std::string host = args.get("NQN");
    require_target_0_2(args.fs, "host disconnect");
    std::set<std::string> subsystems;
    size_t queues = 0;
    for (const Queue& queue : read_target_queues()) {
        if (queue.hostnqn == host && !host.empty()) {
            subsystems.insert(queue.subsysnqn);
            queues++;
        }
    }
    if (queues == 0 && !args.has("--if-exists"))
        throw failure("host " + host, "is not connected", "see: nvmeqos show");
    try {
        if (queues != 0 && !args.dry_run())
            args.fs.write(fmt::format("{}/nvmeqos_target/disconnect", kConfigfs), host);
    } catch (const Error& error) {
        if (error.code() != ENOENT)  // ENOENT means that the host has just disconnected
            throw;
    }
    if (args.json())
        print_json(Json::object({{"host", host}, {"queues", queues}, {"subsystems", subsystems}}));
    else
        print_line(fmt::format("{} {} queues of host {}", args.dry_run() ? "would close" : "closed",
                               queues, host));

    const Setup setup = read_setup(args.fs, {Kind::Subsystem, Kind::AllowedHost});
    for (const std::string& subsystem : subsystems) {
        const Id allowed{Kind::AllowedHost, subsystem, host};
        if (setup.contains(allowed) ||
            value_of(setup, allowed.owner_id(), "attr_allow_any_host") == "1")
            note("it is still allowed on " + subsystem + ", and will reconnect to that");
    }
    return kExitOk;
}

Command host_disconnect() {
    return {.name = "host disconnect",
            .summary = "Close a host's connections to this target, as after revoking its access",
            .example = "nvmeqos host disconnect nqn.2026-12.org.example:db",
            .reports = true,
            .writes = true,
            .options = {{"NQN", "", "The host"}, if_exists_option()},
            .run = run_disconnect};
}

const Registration kHostDisconnect(host_disconnect);

}  // namespace
}  // namespace nvmeqos
