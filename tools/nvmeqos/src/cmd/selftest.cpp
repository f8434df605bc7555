// SPDX-License-Identifier: GPL-2.0
// nvmeqos selftest: data, marks, a share and a ceiling, between two machines.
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

// Both are priority 3 by their top three bits, which is the usual lossless one.
constexpr int kHostDscp = 26, kTargetDscp = 24;
constexpr int kService = 4499, kMostCaptures = 10;
constexpr double kWatchSeconds = 0.5, kPeerPatience = 60;
constexpr size_t kDeep = 32, kShallow = 4;

struct Setting {
    const Fs& fs;
    bool target = false;
    Address address;  // the target's
    std::string service;
    Mark mark;  // that this side sends
    double seconds = 0, wait = 0;
};

// Those that have connected.
std::vector<Queue> own_queues(const Setting& setting) {
    std::vector<Queue> queues = read_queues(setting.fs);
    std::erase_if(queues, [&](const Queue& queue) {
        return queue.target != setting.target || !is_selftest_subsystem(queue.subsysnqn);
    });
    return queues;
}

std::string interface_of(const Queue& queue) {
    const std::vector<Link> links = read_links();
    const Link* link = link_holding(links, to_address(queue.local_addr).value_or(Address()));
    if (link == nullptr)
        throw failure("the connection", "its local address is on no interface");
    return link->name;
}

// People send this to strangers, so it has no address, no NQN and no name of a machine.
Json describe_machine(const Fs& fs, const Queue& queue) {
    const RdmaDevice device = find_rdma_device(read_rdma_devices(fs), queue.device);
    Json nics = Json::array();
    for (const Link& link : nics_below(read_links(), interface_of(queue))) {
        const NicDriver driver = read_nic_driver(link.name);
        Json dcb = link.dcb ? Json::object() : Json();
        for (const auto& [key, value] : link.dcb.value_or(Dcb()).settings)
            dcb[key] = show_setting(key, value);
        nics.push_back(Json::object({{"driver", or_null(driver.name)},
                                     {"driver_version", or_null(driver.version)},
                                     {"firmware", or_null(driver.firmware)},
                                     {"mtu", link.mtu},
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

Observation watch(const Fs& fs, const Queue& queue, std::function<void()> first) {
    Warnings ignored;
    return watch_wire(fs, {interface_of(queue), kWatchSeconds, false, std::move(first)}, {},
                      std::nullopt, ignored);
}

// Returns the host's report.
Json serve(const Setting& setting) {
    const Fs& fs = setting.fs;
    make_scratch_disk(fs);
    const Fd disk = open_scratch(kScratchDisk);
    Json news = Json::object({{"tos", setting.mark.tos}});
    post(disk, Mailbox::FromTarget, news);
    const int id = make_scratch_port(fs, setting.address, setting.service, setting.mark);
    note(fmt::format(
        "waiting for the host; there, run: sudo nvmeqos selftest --connect {}{}",
        setting.address.text(),
        setting.service == std::to_string(kService) ? "" : " --trsvcid " + setting.service));

    Json report;
    Check marks{.verdict = "unproven"};
    for (double end = steady_seconds() + setting.wait;; throw_if_interrupted()) {
        const Snapshot state{.ports = {{.id = id, .tos = setting.mark}},
                             .queues = own_queues(setting)};
        if (report.is_null()) {
            report = collect(disk, Mailbox::FromHost);
            if (!report.is_null())
                end = steady_seconds() + kPeerPatience;
            else if (!state.queues.empty())
                end = steady_seconds() + setting.wait;
        }
        // The host disconnects first, so that neither kernel logs a lost connection.
        if (!report.is_null() && (state.queues.empty() || steady_seconds() > end))
            return report;
        if (steady_seconds() > end)
            throw failure("selftest", fmt::format("no host finished within {} s", setting.wait),
                          "start it again, with a longer --wait");
        if (state.queues.empty() || marks.verdict != "unproven") {
            sleep_seconds(0.2);
            continue;
        }
        if (!news.contains("machine"))
            news["machine"] = describe_machine(fs, state.queues[0]);
        const Observation seen = watch(fs, state.queues[0], {});
        marks = judge_marks("marks at the target", seen.traffic, state, seen.counters);
        // A capture that is not blind has only to wait for traffic, so it gives no result yet.
        if (marks.verdict != "unproven" || !seen.blind_spots.empty())
            news["marks"] = to_json(marks);
        post(disk, Mailbox::FromTarget, news);
    }
}

// The target needs traffic to watch, and may not have seen enough yet.
Json await_target(const Fd& disk) {
    for (const double start = steady_seconds();; run_reads({&disk}, kShallow, 0, kWatchSeconds)) {
        Json news = collect(disk, Mailbox::FromTarget);
        const std::string verdict =
            scalar_text(member_or_null(member_or_null(news, "marks"), "verdict"));
        if (verdict == "pass" || verdict == "fail" ||
            steady_seconds() > start + (verdict.empty() ? kPeerPatience : 4 * kWatchSeconds))
            return news;
    }
}

// On a busy machine a capture can end before it has seen both sides.
Check check_hosts_marks(const Fs& fs, const Snapshot& state, const Fd& disk) {
    for (int tries = 1;; tries++) {
        const Observation seen =
            watch(fs, state.queues[0], [&] { run_reads({&disk}, kDeep, 0, kWatchSeconds); });
        Check check = judge_marks("marks at the host", seen.traffic, state, seen.counters);
        if (check.verdict != "unproven" || !seen.blind_spots.empty() || tries == kMostCaptures)
            return check;
    }
}

Fd attach(const Setting& setting, const Tenant& tenant) {
    Fd disk = open_scratch(make_scratch_controller(setting.fs, tenant, setting.address,
                                                   setting.service, setting.mark));
    // Nothing is written to a disk that does not say that it is the test's.
    for (const double end = steady_seconds() + kPeerPatience;
         !collect(disk, Mailbox::FromTarget).is_object(); sleep_seconds(0.1)) {
        throw_if_interrupted();
        if (steady_seconds() > end)
            throw failure("the target", "its disk is not that of this version's self-test");
    }
    return disk;
}

// Returns the report. Once connected, a check that cannot finish is a failed one.
Json drive(const Setting& setting) {
    const Fd heavy = attach(setting, kHeavy), light = attach(setting, kLight),
             capped = attach(setting, kCapped);
    Snapshot state{.queues = own_queues(setting)};
    if (state.queues.empty())
        throw failure("nvmeqos-host", "does not serve the connection", "see: nvmeqos doctor");
    Json news = collect(heavy, Mailbox::FromTarget), checks = Json::array();
    const Json machine = describe_machine(setting.fs, state.queues[0]);
    const auto report = [&] {
        return Json::object(
            {{"host", machine}, {"target", member_or_null(news, "machine")}, {"checks", checks}});
    };
    try {
        checks.push_back(to_json(check_data(heavy, light, setting.seconds / 2)));
        const double warm_up = setting.seconds / 2;
        const auto shared = run_reads({&heavy, &light}, kDeep, warm_up, setting.seconds);
        checks.push_back(to_json(judge_share(shared[0], shared[1])));
        const Reads held = run_reads({&capped}, kShallow, warm_up / 2, setting.seconds)[0];
        checks.push_back(to_json(judge_ceiling(held, shared[0].rate() + shared[1].rate())));
        news = await_target(heavy);
        for (Queue& queue : state.queues)
            queue.tos_peer = {static_cast<int>(
                to_signed(scalar_text(member_or_null(news, "tos"))).value_or(-1) % 256)};
        checks.push_back(to_json(check_hosts_marks(setting.fs, state, heavy)));
        checks.push_back(to_json(news.contains("marks") ? to_check(member_or_null(news, "marks"))
                                                        : Check{"marks at the target", "unproven",
                                                                "it gave no result"}));
        post(heavy, Mailbox::FromHost, report());
    } catch (const Error& error) {
        if (error.code() == EINTR)
            throw;
        checks.push_back(to_json(Check{"completion", "fail", error.what()}));
    }
    return report();
}

int conclude(const Args& args, const Json& report) {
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

Setting read_setting(const Args& args) {
    const bool target = args.has("--listen");
    const std::string option = target ? "--listen" : "--connect";
    Setting setting{.fs = args.fs,
                    .target = target,
                    .address = parse_unicast(option, trim(args.get(option))),
                    .service = std::to_string(args.integer("--trsvcid", 1, 65535, kService)),
                    .mark = args.mark().value_or(Mark::from_dscp(target ? kTargetDscp : kHostDscp)),
                    .seconds = args.seconds("--seconds", 0.5, 3600, 5),
                    .wait = args.seconds("--wait", 1, 86400, 600)};
    if (setting.address.is_any())
        throw bad_input(option, "is a wildcard", "give the address of the target's RDMA interface");
    if (!setting.mark.is_set())
        throw bad_input("the mark", "cannot be \"not set\"", "for untagged packets, give --tos 0");
    if (const char* other = target ? "--seconds" : "--wait"; args.has(other))
        throw bad_input(other, "is for the other side");
    const Modules modules = read_modules(args.fs);
    if (target)
        require_target(modules);
    else
        require_host(modules);
    return setting;
}

void describe_plan(const Args& args, const Setting& setting) {
    const std::string where = endpoint(setting.address.text(), setting.service);
    Strings steps;
    if (setting.target)
        steps = {fmt::format("make the RAM disk {}", kScratchDisk),
                 fmt::format("make a port on {} with {}", where, describe(setting.mark))};
    for (const Tenant& tenant : kTenants)
        steps.push_back(setting.target
                            ? fmt::format("make the subsystem {}, a host, and the class {}",
                                          tenant.subsysnqn(), tenant.class_name())
                            : fmt::format("connect to {} at {} with {}", tenant.subsysnqn(), where,
                                          describe(setting.mark)));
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

int run(const Args& args) {
    if (args.has("--listen") + args.has("--connect") + args.has("--clean") != 1)
        throw bad_input("selftest", "takes one of --listen, --connect and --clean",
                        "run it with --listen ADDRESS on the target, then with --connect ADDRESS "
                        "on the host");
    if (args.fs.is_plain() && !args.dry_run())
        throw bad_input("--root", "selftest needs this machine's own devices", "leave it out");
    if (args.has("--clean"))
        return clean(args);
    const Setting setting = read_setting(args);
    if (args.dry_run()) {
        describe_plan(args, setting);
        return kExitOk;
    }
    const Fd lock = lock_selftest(args.fs, setting.target ? "target" : "host");
    const auto remove = setting.target ? remove_scratch_target : remove_scratch_controllers;
    hold_interruptions();
    remove(args.fs);
    Json outcome;
    try {
        outcome = setting.target ? serve(setting) : drive(setting);
    } catch (const std::exception&) {
        remove(args.fs);
        throw;
    }
    remove(args.fs);
    return conclude(args, outcome);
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
        .run = run};
}

const Registration kSelftest(selftest);

}  // namespace
}  // namespace nvmeqos
