// SPDX-License-Identifier: GPL-2.0
// nvmeqos nic show, apply and undo: the classes as DCB or HTB settings.
#include "sys/nic.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "cmd/command.h"
#include "cmd/load.h"
#include "model/base/json.h"
#include "model/base/value.h"
#include "model/nic/dscp_shares.h"
#include "model/rdma/drivers.h"
#include "output/nic.h"
#include "output/print.h"
#include "sys/configfs.h"
#include "sys/network.h"
#include "sys/rdma.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

constexpr uint64_t kBytesPerMbit = 125000;
constexpr uint64_t kMinRate = kBytesPerMbit, kMaxRate = 10000000 * kBytesPerMbit;

struct Nic {
    Netdev netdev;
    std::optional<RdmaDevice> device;

    // Soft RoCE's packets pass through the qdisc, so HTB works. A hardware NIC's RDMA bypasses it.
    std::string method() const { return device && device->soft ? "htb" : netdev.dcb ? "dcb" : ""; }
};

// Returns the named interface. Without a name, returns all that have an RDMA device, or if there
// are none, all that have DCB.
std::vector<Nic> find_nics(const Args& args) {
    const std::vector<RdmaDevice> devices = read_rdma_devices(args.fs);
    const std::string name = args.get("INTERFACE");
    std::vector<Nic> with_rdma, with_dcb;
    Strings names;
    for (const Netdev& netdev : read_netdevs()) {
        Nic nic{.netdev = netdev};
        for (const RdmaDevice& device : devices) {
            if (device.port_on(netdev.name) != nullptr)
                nic.device = device;
        }
        if (netdev.name == name)
            return {nic};
        names.push_back(netdev.name);
        if (!nic.method().empty())
            (nic.device ? with_rdma : with_dcb).push_back(nic);
    }
    if (args.has("INTERFACE"))
        throw failure(quote(name), "no such interface", suggest(name, names));
    if (with_rdma.empty() && with_dcb.empty())
        throw failure("interfaces", "none has DCB or a soft RDMA device", "see: nvmeqos devices");
    return with_rdma.empty() ? with_dcb : with_rdma;
}

Nic find_nic(const Args& args) {
    const std::vector<Nic> nics = find_nics(args);
    Strings names;
    for (const Nic& nic : nics)
        names.push_back(nic.netdev.name);
    if (nics.size() > 1)
        throw bad_input("INTERFACE", "there is more than one", "name one of: " + join(names, ", "));
    return nics[0];
}

std::vector<DscpShare> read_dscp_shares(const Args& args) {
    return dscp_shares_of(args.has("--file") ? read_setup_file(args.get("--file"), true)
                                             : read_setup(args.fs, {Kind::Class, Kind::PortQos}));
}

// Returns the total rate in bytes a second: from --rate, or else the current HTB's rate, or else
// the link speed.
uint64_t htb_rate(const Args& args, const Netdev& netdev, const NicSettings& now) {
    if (args.has("--rate")) {
        // Accept tc's notation too, as in 100mbit.
        std::string text = trim(args.get("--rate"));
        if (text.size() > 4 && lower(text).ends_with("bit"))
            text.resize(text.size() - 3);
        const uint64_t rate = parse_quantity("--rate", text) / 8;
        if (rate < kMinRate || rate > kMaxRate || text.ends_with('B'))
            throw bad_input("--rate",
                            quote(args.get("--rate")) + " is not in 1M..10T bits a second");
        return rate;
    }
    if (const Numbers total = setting(now, kHtbTotal); !total.empty() && total[0] != 0)
        return total[0];
    const int64_t speed = args.fs.read_int("/sys/class/net/" + netdev.name + "/speed", -1);
    if (speed <= 0)
        throw failure(netdev.name, "does not report its speed, which HTB shares out",
                      "give it in bits a second, as in: --rate 10G");
    return speed * kBytesPerMbit;
}

std::string choose_method(const Args& args, const Nic& nic) {
    const std::string method = lower(args.get("--method", nic.method()));
    if (args.has("--method") && method != "dcb" && method != "htb")
        throw bad_input("--method", quote(method) + " is neither dcb nor htb");
    if (args.has(method == "htb" ? "--pfc" : "--rate") && !method.empty())
        throw bad_input(
            method == "htb" ? "--pfc" : "--rate",
            fmt::format("does not apply to {}, the method for {}", method, nic.netdev.name));
    return method;
}

// Plans ETS from the settings that the NIC had before `nic apply`, so that a class that was removed
// leaves no traffic class behind.
NicSettings plan_for_dcb(const Args& args, const Netdev& netdev,
                         const std::vector<DscpShare>& dscp_shares, Warnings& warnings) {
    Dcb dcb = *read_dcb(netdev.name);
    claim_vlan_priorities(read_netdevs(), netdev.name, dcb);
    Warnings ignored;
    for (const auto& [key, value] : plan_undo(dcb, read_nic_record(args.fs, netdev), ignored)) {
        if (key == kPrioTc || key == kTcTsa || key == kTcBw)
            dcb.settings[key] = value;
    }
    return plan_dcb(netdev.name, dcb, dscp_shares, args.has("--pfc"), warnings);
}

// Fills in the changes that lead to `wanted`, and warns of those that interrupt traffic.
void complete(const Nic& nic, const NicSettings& wanted, NicPlan& plan) {
    const Netdev& netdev = nic.netdev;
    plan.changes = nic_changes(read_nic(netdev), wanted);
    check_nic_changes(netdev, plan.changes);
    const Dcb dcb = netdev.dcb.value_or(Dcb());
    plan.drops_link = drops_link(dcb, plan.changes);
    if (plan.drops_link != false)
        plan.warnings.push_back(fmt::format(
            "{}: {} the link down for this change; I/O stalls, and controllers may reconnect",
            netdev.name, plan.drops_link ? dcb.driver + " takes" : "its driver may take"));
    const bool swaps_root = std::any_of(
        plan.changes.begin(), plan.changes.end(),
        [](const NicChange& c) { return c.key == kHtbTotal && (c.from.empty() || c.to.empty()); });
    if (swaps_root && nic.device && !read_queues().empty())
        plan.warnings.emplace_back(
            "swapping a qdisc drops packets for a moment, so busy soft RoCE queues may reconnect");
}

NicPlan plan_apply(const Args& args, const Nic& nic, const std::string& method,
                   const std::vector<DscpShare>& dscp_shares) {
    const Netdev& netdev = nic.netdev;
    if (method != "htb" && !netdev.dcb)
        throw failure(netdev.name, "its driver has no DCB",
                      !netdev.lowers.empty() ? "name the NIC below it: " + join(netdev.lowers, ", ")
                      : nic.device && !nic.device->soft
                          ? "its RDMA traffic bypasses qdiscs too; use the vendor's tool"
                          : "for soft RoCE, add --method htb");
    if (method == "htb" && nic.device && !nic.device->soft)
        throw failure(netdev.name,
                      fmt::format("the traffic of {} bypasses qdiscs", nic.device->name),
                      "use --method dcb");
    if (dscp_shares.size() == 1)
        throw failure("classes", "none has a DSCP, and no port has a mark",
                      "run `nvmeqos class set NAME --dscp N --weight N`; on a host, give the "
                      "target's set-up with --file. To take settings back: nvmeqos nic undo");
    NicPlan plan;
    const NicSettings now = read_nic(netdev);
    complete(nic,
             method == "htb" ? plan_htb(now, dscp_shares, htb_rate(args, netdev, now))
                             : plan_for_dcb(args, netdev, dscp_shares, plan.warnings),
             plan);
    return plan;
}

// Warns of anything that will override the settings or the marks, whatever the plan is.
void add_overrides(const Args& args, const Nic& nic, NicPlan& plan) {
    if (nic.method() == "dcb" && lldpad_runs(args.fs))
        plan.warnings.push_back(
            fmt::format("lldpad is running, and will overwrite these settings if it manages {}",
                        nic.netdev.name));
    const RdmaPort* port = nic.device ? nic.device->port_on(nic.netdev.name) : nullptr;
    if (port != nullptr && !port->forced_class.empty())
        plan.warnings.push_back(describe_forced_class(*nic.device, *port) + "; clear it with: " +
                                clear_forced_class_command(*nic.device, *port));
}

NicPlan plan_undo(const Args& args, const Nic& nic) {
    NicPlan plan;
    Dcb dcb = read_dcb(nic.netdev.name).value_or(Dcb());
    NicSettings wanted = plan_undo(dcb, read_nic_record(args.fs, nic.netdev), plan.warnings);
    for (const auto& [key, value] : read_qdiscs(nic.netdev).settings)
        wanted[key] = {};
    complete(nic, wanted, plan);
    Strings deleted;
    for (const NicChange& change : plan.changes) {
        if (change.key.starts_with(kDscpPrio) && change.to.empty()) {
            deleted.push_back(change.key);
            dcb.settings.erase(change.key);
        }
    }
    if (!deleted.empty() && dcb.trusts_dscp() && driver_named(dcb.driver).deleted_dscp_gets_0)
        plan.warnings.push_back(
            fmt::format("{}: without {}, {} gives that traffic priority 0, whatever it had before",
                        nic.netdev.name, join(deleted, " and "), dcb.driver));
    return plan;
}

NicReport examine(const Args& args, const Nic& nic, const std::vector<DscpShare>& dscp_shares) {
    NicReport result{.interface = nic.netdev.name,
                     .method = choose_method(args, nic),
                     .device = nic.device ? nic.device->name : "",
                     .trust = !nic.netdev.dcb                 ? ""
                              : nic.netdev.dcb->trusts_dscp() ? "dscp"
                                                              : "pcp",
                     .settings = read_nic(nic.netdev)};
    try {
        result.plan = plan_apply(args, nic, result.method, dscp_shares);
    } catch (const Error& error) {
        if (error.status() == kExitUsage)
            throw;
        result.obstacle = fmt::format("{}; {}", error.what(), error.remedy());
    }
    add_overrides(args, nic, result.plan);
    return result;
}

int run_nic_show(const Args& args) {
    const std::vector<DscpShare> dscp_shares = read_dscp_shares(args);
    Json list = Json::array();
    for (const Nic& nic : find_nics(args)) {
        const NicReport found = examine(args, nic, dscp_shares);
        if (args.json())
            list.push_back(to_json(found));
        else
            print(render(found, dscp_shares));
        flush_output();
        warn(found.plan.warnings);
    }
    if (args.json())
        print_json(Json::object({{"interfaces", list}}));
    return kExitOk;
}

// Asks only on a terminal. A script gets the warning, and can use --dry-run first.
void ask_before_dropping_link(const Args& args) {
    const std::vector<Queue> queues = read_queues();
    const size_t live = read_controllers(args.fs).size() +
                        std::count_if(queues.begin(), queues.end(), [](const Queue& queue) {
                            return queue.target && queue.qid == 0;
                        });
    if (live != 0 && !args.has("--yes") &&
        !confirm(fmt::format("{} controller{} live. Go on?", live, live == 1 ? " is" : "s are")))
        throw failure(args.get("INTERFACE", "the NIC"), "nothing was changed");
}

// Shows the changes, then makes them.
void execute(const Args& args, const Nic& nic, const NicPlan& plan,
             const std::vector<DscpShare>& dscp_shares) {
    if (!args.json()) {
        print_line(nic.netdev.name + (plan.changes.empty() ? ": nothing to change"
                                      : args.dry_run()     ? ": would change"
                                                           : ": changing"));
        print(render(plan.changes, dscp_shares));
        flush_output();
    }
    warn(plan.warnings);
    if (!args.dry_run() && !plan.changes.empty()) {
        if (plan.drops_link != false)
            ask_before_dropping_link(args);
        change_nic(args.fs, nic.netdev, plan.changes);
    }
    Json result = Json::object({{"interface", nic.netdev.name}, {"dry_run", args.dry_run()}});
    add_plan(result, plan);
    if (args.json())
        print_json(result);
}

int run_nic_apply(const Args& args) {
    const Nic nic = find_nic(args);
    const std::string method = choose_method(args, nic);
    const std::vector<DscpShare> dscp_shares = read_dscp_shares(args);
    const Fd lock = args.dry_run() ? Fd() : lock_nics(args.fs);
    NicPlan plan = plan_apply(args, nic, method, dscp_shares);
    add_overrides(args, nic, plan);
    execute(args, nic, plan, dscp_shares);
    return kExitOk;
}

int run_undo(const Args& args) {
    const Nic nic = find_nic(args);
    const Fd lock = args.dry_run() ? Fd() : lock_nics(args.fs);
    execute(args, nic, plan_undo(args, nic), {});
    if (!args.dry_run())
        forget_nic(args.fs, nic.netdev);
    return kExitOk;
}

Option interface_option() {
    return {"INTERFACE", "", "Such as eth0 (default: what has an RDMA device)", true};
}

Option yes_option() {
    return {"-y,--yes", "", "Do not ask before a change that drops the link"};
}

std::vector<Option> plan_options() {
    return {interface_option(),
            {"--file", "FILE", "Take the classes from a set-up file, as on a host"},
            {"--method", "dcb|htb", "Default: htb under a soft RDMA device, else dcb"},
            {"--pfc", "", "DCB: also turn on PFC for the classes' priorities"},
            {"--rate", "BITS", "HTB: the bits a second to share out (default: the link's speed)"}};
}

Command nic_show() {
    return {.name = "nic show",
            .summary = "Show a NIC's DCB or HTB settings, and what nic apply would change",
            .example = "nvmeqos nic show eth0",
            .reports = true,
            .options = plan_options(),
            .run = run_nic_show};
}

Command nic_apply() {
    return {.name = "nic apply",
            .summary = "Give each class its share of a NIC, with DCB or, on soft RoCE, HTB",
            .example = "nvmeqos nic apply eth0 --pfc\nnvmeqos nic apply eth0 --rate 1G --dry-run",
            .reports = true,
            .writes = true,
            .options = plan_options() + std::vector{yes_option()},
            .run = run_nic_apply};
}

Command nic_undo() {
    return {.name = "nic undo",
            .summary = "Put back what nic apply changed",
            .example = "nvmeqos nic undo eth0",
            .reports = true,
            .writes = true,
            .options = {interface_option(), yes_option()},
            .run = run_undo};
}

const Registration kNicShow(nic_show), kNicApply(nic_apply), kNicUndo(nic_undo);

}  // namespace
}  // namespace nvmeqos
