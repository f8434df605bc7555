// SPDX-License-Identifier: GPL-2.0
// nvmeqos nic show, apply and undo: the classes as DCB or HTB settings.
#include "sys/nic.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/command.h"
#include "cmd/load.h"
#include "model/lanes.h"
#include "model/value.h"
#include "output/nic.h"
#include "output/print.h"
#include "sys/configfs.h"
#include "sys/network.h"
#include "sys/rdma.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

constexpr uint64_t kBytesPerMbit = 125000;
constexpr uint64_t kLeastRate = kBytesPerMbit, kMostRate = 10000000 * kBytesPerMbit;

struct Nic {
    Link link;
    std::optional<RdmaDevice> device;

    // Soft RoCE's packets wait in the qdisc. A hardware NIC's never pass it.
    std::string method() const { return device && device->soft ? "htb" : link.dcb ? "dcb" : ""; }
};

// The one named, or else all that have an RDMA device, or failing that DCB.
std::vector<Nic> find_nics(const Args& args) {
    const std::vector<RdmaDevice> devices = read_rdma_devices(args.fs);
    const std::string name = args.get("INTERFACE");
    std::vector<Nic> with_rdma, with_dcb;
    Strings names;
    for (const Link& link : read_links()) {
        Nic nic{.link = link};
        for (const RdmaDevice& device : devices) {
            if (device.port_on(link.name) != nullptr)
                nic.device = device;
        }
        if (link.name == name)
            return {nic};
        names.push_back(link.name);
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
        names.push_back(nic.link.name);
    if (nics.size() > 1)
        throw bad_input("INTERFACE", "there is more than one", "name one of: " + join(names, ", "));
    return nics[0];
}

std::vector<Lane> read_lanes(const Args& args) {
    return lanes_of(args.has("--file") ? read_setup_file(args.get("--file"), true)
                                       : read_setup(args.fs, {Kind::Class, Kind::PortQos}));
}

// In bytes a second: as given, or as it is now, or the link's speed.
uint64_t htb_rate(const Args& args, const Link& link, const NicSettings& now) {
    if (args.has("--rate")) {
        // As tc writes it, too: 100mbit.
        std::string text = trim(args.get("--rate"));
        if (text.size() > 4 && lower(text).ends_with("bit"))
            text.resize(text.size() - 3);
        const uint64_t rate = parse_quantity("--rate", text) / 8;
        if (rate < kLeastRate || rate > kMostRate || text.ends_with('B'))
            throw bad_input("--rate",
                            quote(args.get("--rate")) + " is not in 1M..10T bits a second");
        return rate;
    }
    if (const Numbers total = setting(now, kHtbTotal); !total.empty() && total[0] != 0)
        return total[0];
    const int64_t speed = args.fs.read_int("/sys/class/net/" + link.name + "/speed", -1);
    if (speed <= 0)
        throw failure(link.name, "does not report its speed, which HTB shares out",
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
            fmt::format("does not apply to {}, the method for {}", method, nic.link.name));
    return method;
}

std::vector<NicChange> plan_changes(const Args& args, const Nic& nic, const std::string& method,
                                    const std::vector<Lane>& lanes) {
    const Link& link = nic.link;
    if (method != "htb" && !link.dcb)
        throw failure(link.name, "its driver has no DCB",
                      !link.lowers.empty() ? "name the NIC below it: " + join(link.lowers, ", ")
                      : nic.device && !nic.device->soft
                          ? "its RDMA traffic bypasses qdiscs too; use the vendor's tool"
                          : "for soft RoCE, add --method htb");
    if (method == "htb" && nic.device && !nic.device->soft)
        throw failure(link.name, fmt::format("the traffic of {} bypasses qdiscs", nic.device->name),
                      "use --method dcb");
    if (lanes.size() == 1)
        throw failure("classes", "none has a DSCP, and no port has a mark",
                      "run `nvmeqos class set NAME --dscp N --weight N`; on a host, give the "
                      "target's set-up with --file. To take settings back: nvmeqos nic undo");
    const NicSettings now = read_nic(link);
    std::vector<NicChange> changes = nic_changes(
        now, method == "htb" ? plan_htb(now, lanes, htb_rate(args, link, now))
                             : plan_dcb(link.name, *read_dcb(link.name), lanes, args.has("--pfc")));
    check_nic_changes(link, changes);
    return changes;
}

NicReport examine(const Args& args, const Nic& nic, const std::vector<Lane>& lanes) {
    NicReport result{.interface = nic.link.name,
                     .method = choose_method(args, nic),
                     .device = nic.device ? nic.device->name : "",
                     .trust = !nic.link.dcb                 ? ""
                              : nic.link.dcb->trusts_dscp() ? "dscp"
                                                            : "pcp",
                     .settings = read_nic(nic.link)};
    try {
        result.changes = plan_changes(args, nic, result.method, lanes);
    } catch (const Error& error) {
        if (error.status() == kExitUsage)
            throw;
        result.obstacle = fmt::format("{}; {}", error.what(), error.remedy());
    }
    return result;
}

int run_show(const Args& args) {
    const std::vector<Lane> lanes = read_lanes(args);
    Json list = Json::array();
    for (const Nic& nic : find_nics(args)) {
        const NicReport found = examine(args, nic, lanes);
        if (args.json())
            list.push(to_json(found));
        else
            print(render(found, lanes));
    }
    if (args.json())
        print_json(Json::object({{"interfaces", list}}));
    return kExitOk;
}

// Shows the changes, then makes them.
void carry_out(const Args& args, const Nic& nic, const std::vector<NicChange>& changes,
               const std::vector<Lane>& lanes) {
    if (!args.json()) {
        print_line(nic.link.name + (changes.empty()  ? ": nothing to change"
                                    : args.dry_run() ? ": would change"
                                                     : ": changing"));
        print(render(changes, lanes));
        flush_output();
    }
    const bool swaps_root = std::any_of(changes.begin(), changes.end(), [](const NicChange& c) {
        return c.key == kHtbTotal && (c.from.empty() || c.to.empty());
    });
    if (swaps_root && nic.device && !read_queues().empty())
        warn("swapping a qdisc drops packets for a moment, so busy soft RoCE queues may reconnect");
    if (!args.dry_run() && !changes.empty())
        change_nic(args.fs, nic.link, changes);
    if (args.json())
        print_json(Json::object({{"interface", nic.link.name},
                                 {"dry_run", args.dry_run()},
                                 {"changes", to_json(changes)}}));
}

int run_apply(const Args& args) {
    const Nic nic = find_nic(args);
    const std::string method = choose_method(args, nic);
    const std::vector<Lane> lanes = read_lanes(args);
    const Fd lock = args.dry_run() ? Fd() : lock_nics(args.fs);
    carry_out(args, nic, plan_changes(args, nic, method, lanes), lanes);
    return kExitOk;
}

int run_undo(const Args& args) {
    const Nic nic = find_nic(args);
    const Fd lock = args.dry_run() ? Fd() : lock_nics(args.fs);
    const auto changes = nic_changes(read_nic(nic.link), settings_before(args.fs, nic.link));
    check_nic_changes(nic.link, changes);
    carry_out(args, nic, changes, {});
    if (!args.dry_run())
        forget_nic(args.fs, nic.link);
    return kExitOk;
}

Option interface_option() {
    return {"INTERFACE", "", "Such as eth0 (default: what has an RDMA device)", true};
}

std::vector<Option> plan_options() {
    return {interface_option(),
            {"--file", "FILE", "Take the classes from a set-up file, as on a host"},
            {"--method", "dcb|htb", "Default: htb under a soft RDMA device, else dcb"},
            {"--pfc", "", "DCB: also turn on PFC for the classes' priorities"},
            {"--rate", "BITS", "HTB: the bits a second to share out (default: the link's speed)"}};
}

Command show() {
    return {.name = "nic show",
            .summary = "Show a NIC's DCB or HTB settings, and what nic apply would change",
            .example = "nvmeqos nic show eth0",
            .reports = true,
            .options = plan_options(),
            .run = run_show};
}

Command apply() {
    return {.name = "nic apply",
            .summary = "Give each class its share of a NIC, with DCB or, on soft RoCE, HTB",
            .example = "nvmeqos nic apply eth0 --pfc\nnvmeqos nic apply eth0 --rate 1G --dry-run",
            .reports = true,
            .writes = true,
            .options = plan_options(),
            .run = run_apply};
}

Command undo() {
    return {.name = "nic undo",
            .summary = "Put back what nic apply changed",
            .example = "nvmeqos nic undo eth0",
            .reports = true,
            .writes = true,
            .options = {interface_option()},
            .run = run_undo};
}

const Registration kShow(show), kApply(apply), kUndo(undo);

}  // namespace
}  // namespace nvmeqos
