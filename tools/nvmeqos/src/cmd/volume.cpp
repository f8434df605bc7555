// SPDX-License-Identifier: GPL-2.0
// nvmeqos volume revalidate: has nvmet read a volume's size again, and tell the hosts of a change.
#include <fmt/core.h>

#include "cmd/command.h"
#include "model/base/json.h"
#include "output/print.h"
#include "sys/configfs.h"
#include "sys/snapshot.h"
#include "sys/topology.h"

namespace nvmeqos {
namespace {

std::vector<Id> find_namespaces(const Fs& fs, const Setup& setup, const std::string& name) {
    if (setup.contains(volume_id(name)) && contains(name, "@"))
        return {volume_id(name)};
    std::vector<Id> ids = members(setup, Kind::Namespace, name);
    if (!ids.empty())
        return ids;
    const Topology topology = read_topology(fs);
    const Location place = locate(fs, topology, name);
    for (const auto& [id, where] : locate_volumes(fs, topology, setup)) {
        if (where.device == place.device && where.file == place.file)
            ids.push_back(id);
    }
    return ids;
}

int run_revalidate(const Args& args) {
    const std::string name = trim(args.get("VOLUME"));
    require_nvmet(read_modules(args.fs));
    const Fd lock = lock_configfs(args.fs);
    const Setup setup = read_setup(args.fs, {Kind::Subsystem, Kind::Namespace});
    std::vector<Id> ids = find_namespaces(args.fs, setup, name);
    if (ids.empty())
        throw failure(quote(name), "is no volume, subsystem or exported device of this target",
                      "give NSID@NQN, a subsystem's NQN, or a namespace's device");
    std::erase_if(ids, [&](const Id& id) { return value_of(setup, id, "enable") != "1"; });
    if (ids.empty())
        throw failure(quote(name), "is disabled", "nvmet reads its size when it is enabled");

    Strings volumes;
    for (const Id& id : ids) {
        if (!args.dry_run())
            args.fs.write(directory_of(id) + "/revalidate_size", "1");
        volumes.push_back(volume_name(id));
        if (!args.json())
            print_line(fmt::format("{} {}", args.dry_run() ? "would revalidate" : "revalidated",
                                   volumes.back()));
    }
    if (args.json())
        print_json(Json::object({{"volumes", volumes}}));
    return kExitOk;
}

Command volume_revalidate() {
    return {.name = "volume revalidate",
            .summary = "Tell the hosts that a volume has grown, after its device was resized",
            .example =
                "nvmeqos volume revalidate /dev/vg0/a\nnvmeqos volume revalidate "
                "1@nqn.2026-12.org.example:a",
            .reports = true,
            .writes = true,
            .options = {{"VOLUME", "",
                         "NSID@NQN, its device or file, or a subsystem's NQN for all its volumes"}},
            .run = run_revalidate};
}

const Registration kVolumeRevalidate(volume_revalidate);

}  // namespace
}  // namespace nvmeqos
