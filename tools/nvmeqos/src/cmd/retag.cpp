// SPDX-License-Identifier: GPL-2.0
// nvmeqos retag: changes a live controller's mark.
#include <fmt/core.h>

#include <cerrno>

#include "cmd/command.h"
#include "model/base/json.h"
#include "output/print.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

Controller find_controller(const Fs& fs, const std::string& text) {
    const std::string name = text.starts_with("/dev/") ? text.substr(text.rfind('/') + 1) : text;
    if (!name.starts_with("nvme") || !to_unsigned(name.substr(4)))
        throw bad_input(quote(text), "is not a controller's name",
                        "give one such as nvme0, not a disk such as nvme0n1; see: nvmeqos show");
    Strings names;
    for (const Controller& controller : read_controllers(fs)) {
        if (controller.name == name)
            return controller;
        names.push_back(controller.name);
    }
    throw failure(name, "no such rdma controller",
                  names.empty() ? "there is none; make one with: nvmeqos connect"
                                : "there is: " + join(names, ", "));
}

void write_mark(const Fs& fs, const Controller& controller, Mark mark) {
    try {
        fs.write("/sys/class/nvme/" + controller.name + "/tos", std::to_string(mark.tos));
    } catch (const Error& error) {
        if (error.code() == EBUSY)
            throw failure(controller.name, "is not live",
                          "try again once `nvmeqos show` lists it as live");
        if (error.code() == ECONNREFUSED)
            throw failure(controller.name,
                          fmt::format("the target refused {}; the old mark is back ({})",
                                      describe(mark), describe(*controller.tos)),
                          "a port whose policy is require takes only its own DSCP; "
                          "see `nvmeqos show` on the target");
        throw;
    }
}

int run_retag(const Args& args) {
    const auto mark = args.mark();
    if (!mark)
        throw bad_input("retag", "no mark given", "add --tos N or --dscp N|NAME");
    const Controller controller = find_controller(args.fs, trim(args.get("CONTROLLER")));
    if (!controller.tos)
        throw failure(controller.name, "is served by the stock nvme-rdma, which cannot re-mark",
                      "disconnect, run `sudo rmmod nvme-rdma && sudo modprobe nvmeqos-host`, "
                      "and connect again");
    if (!args.dry_run())
        write_mark(args.fs, controller, *mark);

    if (args.json()) {
        Json result = Json::object({{"controller", controller.name}});
        add_mark(result, "", *mark);
        add_mark(result, "old_", *controller.tos);
        print_json(result);
    } else {
        print_line(fmt::format("{}{}: {} (was {})", args.dry_run() ? "would retag " : "",
                               controller.name, describe(*mark), describe(*controller.tos)));
    }
    return kExitOk;
}

Command retag() {
    return {.name = "retag",
            .summary = "Change a live controller's mark, with no I/O error",
            .example = "nvmeqos retag nvme0 --dscp af31",
            .reports = true,
            .writes = true,
            .options = std::vector<Option>{{"CONTROLLER", "", "Such as nvme0 or /dev/nvme0"}} +
                       mark_options("its queues"),
            .run = run_retag};
}

const Registration kRetag(retag);

}  // namespace
}  // namespace nvmeqos
