// SPDX-License-Identifier: GPL-2.0
// nvmeqos doctor: explains why a mark or a class will not take effect.
#include "model/doctor/doctor.h"

#include <fmt/core.h>

#include "cmd/command.h"
#include "cmd/next_boot.h"
#include "model/base/json.h"
#include "model/doctor/doctor_tiers.h"
#include "output/print.h"
#include "sys/network.h"
#include "sys/nic.h"
#include "sys/rdma.h"
#include "sys/snapshot.h"
#include "sys/target.h"

namespace nvmeqos {
namespace {

// Reads the record that dist/rebuild writes if the module did not build, or that dist/transport
// writes if it did not load.
std::optional<Fallback> read_fallback(const Fs& fs, const std::string& module) {
    const std::string release = fs.read_or("/proc/sys/kernel/osrelease");
    const std::string record = fs.read_or("/var/lib/nvmeqos/" + release + ".unbuilt",
                                          fs.read_or("/run/nvmeqos/" + module));
    if (record.empty())
        return std::nullopt;
    Strings lines = split(record, "\n");
    lines.resize(3);
    return Fallback{lines[0], lines[1], lines[2]};
}

// Every module of MLNX_OFED and DOCA depends on mlx_compat. The taint O means "built out of tree".
RdmaStack read_rdma_stack(const Fs& fs) {
    if (fs.exists("/sys/module/mlx_compat"))
        return RdmaStack::kNvidia;
    return contains(fs.read_or("/sys/module/ib_core/taint"), "O") ? RdmaStack::kOtherVendor
                                                                  : RdmaStack::kKernel;
}

Machine read_machine(const Args& args) {
    Machine machine;
    machine.host_timeout = args.integer("--host-timeout", 1, 86400, 30);
    machine.state = read_snapshot(args.fs);
    machine.rdma_stack = read_rdma_stack(args.fs);
    machine.host_fallback = read_fallback(args.fs, "nvmeqos-host");
    machine.target_fallback = read_fallback(args.fs, "nvmeqos-target");
    machine.devices = read_rdma_devices(args.fs);
    machine.netdevs = read_netdevs();
    machine.kernel = args.fs.read_or("/proc/sys/kernel/osrelease");
    machine.lldpad = lldpad_runs(args.fs);
    for (RdmaDevice& device : machine.devices) {
        try {
            read_default_tos(args.fs, device);
        } catch (const Error& error) {
            warn(fmt::format("default_roce_tos is not checked: {}; {}", error.what(),
                             error.remedy()));
        }
    }
    const auto route_to = [&](const std::string& traddr) {
        const auto peer = to_address(traddr);
        if (const auto source = peer ? source_address(*peer) : std::nullopt)
            machine.sources[traddr] = *source;
    };
    for (const Controller& controller : machine.state.controllers)
        route_to(controller.traddr);
    for (const Rule& rule : machine.state.rules)
        route_to(rule.traddr);
    return machine;
}

Strings ignored_checks(const Args& args) {
    Strings names = split(lower(join(args.all("--ignore"), ",")), ",");
    Strings known = check_names();
    for (const std::string& name : tier_check_names())
        known.push_back(name);
    known.emplace_back(kNextBootCheck);
    for (const std::string& name : names) {
        if (!contains(known, name))
            throw bad_input("--ignore", quote(name) + " is not a check", suggest(name, known));
    }
    return names;
}

Json to_json(const Diagnosis& diagnosis) {
    Json marks = Json::array(), problems = Json::array();
    for (const Trace& trace : diagnosis.traces) {
        Json entry = Json::object({{"object", trace.object}});
        add_mark(entry, "", trace.mark);
        entry["path"] = trace.steps;
        marks.push_back(std::move(entry));
    }
    for (const Finding& finding : diagnosis.findings)
        problems.push_back(
            Json::object({{"check", finding.check},
                          {"object", finding.object},
                          {"cause", finding.cause},
                          {"remedy", finding.remedy},
                          {"command", finding.command.empty() ? Json() : Json(finding.command)}}));
    return Json::object({{"marks", marks}, {"problems", problems}});
}

void print_text(const Diagnosis& diagnosis) {
    for (const Trace& trace : diagnosis.traces) {
        print_line(fmt::format("{}: {}", trace.object, describe(trace.mark)));
        print_line("  -> " + join(trace.steps, " -> "));
    }
    for (const Finding& finding : diagnosis.findings) {
        print("\n");
        print_line(fmt::format("[{}] {}: {}", finding.check, finding.object, finding.cause));
        print_line("  fix: " + finding.remedy + (finding.command.empty() ? "" : ":"));
        if (!finding.command.empty())
            print_line("    " + finding.command);
    }
    const size_t count = diagnosis.findings.size();
    print(count == 0 ? "\nNo problem found on this machine. `nvmeqos verify` checks the wire.\n"
                     : fmt::format("\n{} problem{} found.\n", count, count == 1 ? "" : "s"));
}

int run_doctor(const Args& args) {
    const Strings ignored = ignored_checks(args);
    const Machine machine = read_machine(args);
    Diagnosis diagnosis = diagnose(machine);
    for (const Finding& finding : check_tiers(read_target(args.fs)))
        diagnosis.add(finding);
    const bool hints_off =
        args.fs.read_or("/sys/module/nvmeqos_host/parameters/ionice_hints") == "N";
    for (const Finding& finding : check_ionice(machine.state.controllers, hints_off))
        diagnosis.add(finding);
    for (const Finding& finding : check_next_boot(args.fs))
        diagnosis.add(finding);
    std::erase_if(diagnosis.findings,
                  [&](const Finding& finding) { return contains(ignored, finding.check); });
    if (args.json())
        print_json(to_json(diagnosis));
    else
        print_text(diagnosis);
    return diagnosis.findings.empty() ? kExitOk : kExitFailed;
}

Command doctor() {
    return {
        .name = "doctor",
        .summary = "Follow each mark to the wire, and say what stops it and how to fix that",
        .example = "nvmeqos doctor\nnvmeqos doctor --ignore no-pfc",
        .reports = true,
        .options = {{"--ignore", "CHECK", "Leave out a check, by the name in its brackets", false,
                     true},
                    {"--host-timeout", "SECONDS", "The hosts' nvme_core.io_timeout (default 30)"}},
        .run = run_doctor};
}

const Registration kDoctor(doctor);

}  // namespace
}  // namespace nvmeqos
