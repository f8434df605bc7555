// SPDX-License-Identifier: GPL-2.0
// nvmeqos selftest: checks data integrity, marks, a share and a ceiling between two machines.
#include <fmt/core.h>

#include "cmd/command.h"
#include "model/base/json.h"
#include "model/rdma/drivers.h"
#include "output/print.h"
#include "output/table.h"
#include "sys/clock.h"
#include "sys/interrupt.h"
#include "sys/network.h"
#include "sys/rdma.h"
#include "sys/selftest_io.h"
#include "sys/selftest_setup.h"
#include "sys/snapshot.h"
#include "sys/wire.h"

namespace nvmeqos {
namespace {

// The top three bits of both map to priority 3, which is the usual lossless priority.
constexpr int kHostDscp = 26, kTargetDscp = 24;
constexpr int kService = 4499, kMaxCaptures = 10;
constexpr double kWatchSeconds = 0.5, kPeerTimeoutSeconds = 60;
constexpr size_t kDeep = 32, kShallow = 4;

struct Options {
    const Fs& fs;
    bool target = false;
    Address address;  // the target's address
    std::string service;
    Mark mark;  // the mark that this side sends
    double seconds = 0, wait = 0;
};

// Returns this side's connected queues of the self-test's subsystems.
std::vector<Queue> own_queues(const Options& options) {
    std::vector<Queue> queues = read_queues(options.fs);
    std::erase_if(queues, [&](const Queue& queue) {
        return queue.target != options.target || !is_selftest_subsystem(queue.subsysnqn);
    });
    return queues;
}

std::string interface_of(const Queue& queue) {
    const std::vector<Netdev> netdevs = read_netdevs();
    const Netdev* netdev =
        netdev_with_address(netdevs, to_address(queue.local_addr).value_or(Address()));
    if (netdev == nullptr)
        throw failure("the connection", "its local address is on no interface");
    return netdev->name;
}

// The report may be shared publicly, so it holds no address, NQN or host name.
Json describe_machine(const Fs& fs, const Queue& queue) {
    const RdmaDevice device = find_rdma_device(read_rdma_devices(fs), queue.device);
    Json nics = Json::array();
    for (const Netdev& netdev : nics_below(read_netdevs(), interface_of(queue))) {
        const NicDriver driver = read_nic_driver(netdev.name);
        Json dcb = netdev.dcb ? Json::object() : Json();
        for (const auto& [key, value] : netdev.dcb.value_or(Dcb()).settings)
            dcb[key] = show_setting(key, value);
        nics.push_back(Json::object({{"driver", or_null(driver.name)},
                                     {"driver_version", or_null(driver.version)},
                                     {"firmware", or_null(driver.firmware)},
                                     {"mtu", netdev.mtu},
                                     {"dcb", dcb}}));
    }
    const std::string& known = driver_named(device.driver).name;
    return Json::object(
        {{"nvmeqos", NVMEQOS_VERSION},
         {"kernel", fs.read_or("/proc/sys/kernel/osrelease")},
         {"rdma_driver", known.empty() ? device.driver : known},
         {"rdma_firmware", or_null(device.firmware)},
         {"fabric", device.ports.empty() ? Json() : Json(fabric_name(device.ports[0].fabric))},
         {"nics", nics}});
}

Observation capture(const Fs& fs, const Queue& queue, std::function<void()> first) {
    Warnings ignored;
    return watch_wire(fs, {interface_of(queue), kWatchSeconds, false, std::move(first)}, {},
                      std::nullopt, ignored);
}

// Returns the host's report.
Json run_target(const Options& options) {
    const Fs& fs = options.fs;
    make_scratch_disk(fs);
    const Fd disk = open_scratch(kScratchDisk);
    Json target_status = Json::object({{"tos", options.mark.tos}});
    write_message(disk, Mailbox::FromTarget, target_status);
    const int id = make_scratch_port(fs, options.address, options.service, options.mark);
    note(fmt::format(
        "waiting for the host; there, run: sudo nvmeqos selftest --connect {}{}",
        options.address.text(),
        options.service == std::to_string(kService) ? "" : " --trsvcid " + options.service));

    Json report;
    Check marks{.verdict = "unproven"};
    for (double end = steady_seconds() + options.wait;; throw_if_interrupted()) {
        const Snapshot state{.ports = {{.id = id, .tos = options.mark}},
                             .queues = own_queues(options)};
        if (report.is_null()) {
            report = read_message(disk, Mailbox::FromHost);
            if (!report.is_null())
                end = steady_seconds() + kPeerTimeoutSeconds;
            else if (!state.queues.empty())
                end = steady_seconds() + options.wait;
        }
        // Wait for the host to disconnect, so that neither kernel logs a lost connection.
        if (!report.is_null() && (state.queues.empty() || steady_seconds() > end))
            return report;
        if (steady_seconds() > end)
            throw failure("selftest", fmt::format("no host finished within {} s", options.wait),
                          "start it again, with a longer --wait");
        if (state.queues.empty() || marks.verdict != "unproven") {
            sleep_seconds(0.2);
            continue;
        }
        if (!target_status.contains("machine"))
            target_status["machine"] = describe_machine(fs, state.queues[0]);
        const Observation seen = capture(fs, state.queues[0], {});
        marks = check_marks("marks at the target", seen.traffic, state, seen.counters);
        // If the capture can see RDMA packets but has seen too few, try again before reporting.
        if (marks.verdict != "unproven" || !seen.blind_spots.empty())
            target_status["marks"] = to_json(marks);
        write_message(disk, Mailbox::FromTarget, target_status);
    }
}

// Keeps reads running until the target has checked its marks, because it needs traffic to capture.
Json await_target(const Fd& disk) {
    for (const double start = steady_seconds();; run_reads({&disk}, kShallow, 0, kWatchSeconds)) {
        Json target_status = read_message(disk, Mailbox::FromTarget);
        const std::string verdict =
            scalar_text(member_or_null(member_or_null(target_status, "marks"), "verdict"));
        if (verdict == "pass" || verdict == "fail" ||
            steady_seconds() > start + (verdict.empty() ? kPeerTimeoutSeconds : 4 * kWatchSeconds))
            return target_status;
    }
}

// Retries, because on a busy machine a capture can end before it has seen both directions.
Check check_host_marks(const Fs& fs, const Snapshot& state, const Fd& disk) {
    for (int tries = 1;; tries++) {
        const Observation seen =
            capture(fs, state.queues[0], [&] { run_reads({&disk}, kDeep, 0, kWatchSeconds); });
        Check check = check_marks("marks at the host", seen.traffic, state, seen.counters);
        if (check.verdict != "unproven" || !seen.blind_spots.empty() || tries == kMaxCaptures)
            return check;
    }
}

Fd connect_tenant(const Options& options, const Tenant& tenant) {
    Fd disk = open_scratch(make_scratch_controller(options.fs, tenant, options.address,
                                                   options.service, options.mark));
    // Wait for the target's message on the disk, so that no other disk is ever written to.
    for (const double end = steady_seconds() + kPeerTimeoutSeconds;
         !read_message(disk, Mailbox::FromTarget).is_object(); sleep_seconds(0.1)) {
        throw_if_interrupted();
        if (steady_seconds() > end)
            throw failure("the target", "its disk is not that of this version's self-test");
    }
    return disk;
}

// Returns the report. After connecting, an error is reported as a failed check.
Json run_host(const Options& options) {
    const Fd heavy = connect_tenant(options, kHeavy), light = connect_tenant(options, kLight),
             capped = connect_tenant(options, kCapped);
    Snapshot state{.queues = own_queues(options)};
    if (state.queues.empty())
        throw failure("nvmeqos-host", "does not serve the connection", "see: nvmeqos doctor");
    Json target_status = read_message(heavy, Mailbox::FromTarget), checks = Json::array();
    const Json machine = describe_machine(options.fs, state.queues[0]);
    const auto report = [&] {
        return Json::object({{"host", machine},
                             {"target", member_or_null(target_status, "machine")},
                             {"checks", checks}});
    };
    try {
        // The share is measured first. The data check's large commands would count against the
        // light class's share of the reads that follow them.
        const double warm_up = options.seconds / 2;
        const auto shared = run_reads({&heavy, &light}, kDeep, warm_up, options.seconds);
        checks.push_back(to_json(check_data(heavy, light, options.seconds / 2)));
        checks.push_back(to_json(check_share(shared[0], shared[1])));
        const Reads held = run_reads({&capped}, kShallow, warm_up / 2, options.seconds)[0];
        checks.push_back(to_json(check_ceiling(held, shared[0].rate() + shared[1].rate())));
        target_status = await_target(heavy);
        for (Queue& queue : state.queues)
            queue.tos_peer = {static_cast<int>(
                to_signed(scalar_text(member_or_null(target_status, "tos"))).value_or(-1) % 256)};
        checks.push_back(to_json(check_host_marks(options.fs, state, heavy)));
        checks.push_back(
            to_json(target_status.contains("marks")
                        ? to_check(member_or_null(target_status, "marks"))
                        : Check{"marks at the target", "unproven", "it gave no result"}));
        write_message(heavy, Mailbox::FromHost, report());
    } catch (const Error& error) {
        if (error.code() == EINTR)
            throw;
        checks.push_back(to_json(Check{"completion", "fail", error.what()}));
    }
    return report();
}

int print_report(const Args& args, const Json& report) {
    const Json checks = member_or_null(report, "checks");
    Table table({"CHECK", "VERDICT", "DETAIL"});
    std::map<std::string, size_t> verdicts;
    for (const Json& item : checks.is_structured() ? checks : Json::array()) {
        const Check check = to_check(item);
        table.add({check.name, check.verdict, check.detail});
        verdicts[check.verdict]++;
    }
    if (args.json())
        print_json(report);
    else
        print(fmt::format("{}\n{} passed, {} failed, {} unproven\n", table.render(),
                          verdicts["pass"], verdicts["fail"], verdicts["unproven"]));
    flush_output();
    const std::string file = args.get("--report", "nvmeqos-selftest.json");
    replace_user_file(file, format_json(report) + "\n", false);
    note("the report is in " + file);
    if (verdicts["fail"] != 0 || verdicts["pass"] == 0)
        throw failure("selftest", "failed", "run `nvmeqos doctor` and `sudo dmesg` on both sides");
    return kExitOk;
}

Options read_options(const Args& args) {
    const bool target = args.has("--listen");
    const std::string option = target ? "--listen" : "--connect";
    Options options{.fs = args.fs,
                    .target = target,
                    .address = parse_unicast(option, trim(args.get(option))),
                    .service = std::to_string(args.integer("--trsvcid", 1, 65535, kService)),
                    .mark = args.mark().value_or(Mark::from_dscp(target ? kTargetDscp : kHostDscp)),
                    .seconds = args.seconds("--seconds", 0.5, 3600, 5),
                    .wait = args.seconds("--wait", 1, 86400, 600)};
    if (options.address.is_any())
        throw bad_input(option, "is a wildcard", "give the address of the target's RDMA interface");
    if (!options.mark.is_set())
        throw bad_input("the mark", "cannot be \"not set\"", "for untagged packets, give --tos 0");
    if (const char* other = target ? "--seconds" : "--wait"; args.has(other))
        throw bad_input(other, "is for the other side");
    const Modules modules = read_modules(args.fs);
    if (target)
        require_target(modules);
    else
        require_host(modules);
    return options;
}

void describe_plan(const Args& args, const Options& options) {
    const std::string where = endpoint(options.address.text(), options.service);
    Strings steps;
    if (options.target)
        steps = {fmt::format("make the RAM disk {}", kScratchDisk),
                 fmt::format("make a port on {} with {}", where, describe(options.mark))};
    for (const Tenant& tenant : kTenants)
        steps.push_back(options.target
                            ? fmt::format("make the subsystem {}, a host, and the class {}",
                                          tenant.subsysnqn(), tenant.class_name())
                            : fmt::format("connect to {} at {} with {}", tenant.subsysnqn(), where,
                                          describe(options.mark)));
    steps.emplace_back("run the checks, undo all of that, and write the report");
    if (args.json())
        print_json(Json::object({{"dry_run", true}, {"steps", steps}}));
    for (const std::string& step : args.json() ? Strings() : steps)
        print_line("would " + step);
}

int clean(const Args& args) {
    if (!args.dry_run()) {
        const Fd host = lock_selftest(args.fs, "host"), target = lock_selftest(args.fs, "target");
        remove_scratch_controllers(args.fs);
        remove_scratch_target(args.fs);
    }
    if (args.json())
        print_json(Json::object({{"dry_run", args.dry_run()}}));
    else
        print_line(args.dry_run() ? "would remove what a self-test has left"
                                  : "nothing of a self-test is left");
    return kExitOk;
}

int run_selftest(const Args& args) {
    if (args.has("--listen") + args.has("--connect") + args.has("--clean") != 1)
        throw bad_input("selftest", "takes one of --listen, --connect and --clean",
                        "run it with --listen ADDRESS on the target, then with --connect ADDRESS "
                        "on the host");
    if (args.fs.is_plain() && !args.dry_run())
        throw bad_input("--root", "selftest needs this machine's own devices", "leave it out");
    if (args.has("--clean"))
        return clean(args);
    const Options options = read_options(args);
    if (args.dry_run()) {
        describe_plan(args, options);
        return kExitOk;
    }
    const Fd lock = lock_selftest(args.fs, options.target ? "target" : "host");
    const auto remove = options.target ? remove_scratch_target : remove_scratch_controllers;
    block_signals();
    remove(args.fs);
    Json outcome;
    try {
        outcome = options.target ? run_target(options) : run_host(options);
    } catch (const std::exception&) {
        remove(args.fs);
        throw;
    }
    remove(args.fs);
    return print_report(args, outcome);
}

Command selftest() {
    return {
        .name = "selftest",
        .summary = "Check data, marks, a share and a ceiling between two machines, on a RAM disk",
        .example = "nvmeqos selftest --listen 192.0.2.2\nnvmeqos selftest --connect 192.0.2.2",
        .reports = true,
        .writes = true,
        .options =
            std::vector<Option>{
                {"--listen", "ADDRESS", "Be the target, on this address of its own"},
                {"--connect", "ADDRESS", "Be the host of the target there"},
                {"--clean", "", "Only remove what a self-test that was killed has left"},
                {"--trsvcid", "PORT", "The same on both sides (default 4499)"},
                {"--seconds", "SECONDS", "On the host: how long to measure each (default 5)"},
                {"--wait", "SECONDS", "On the target: how long to wait for a host (default 600)"},
                {"--report", "FILE", "Default: nvmeqos-selftest.json"}} +
            mark_options("what this side sends"),
        .run = run_selftest};
}

const Registration kSelftest(selftest);

}  // namespace
}  // namespace nvmeqos
