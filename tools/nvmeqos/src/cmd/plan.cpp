// SPDX-License-Identifier: GPL-2.0
// nvmeqos plan: whether a number of hosts and queues fits a device.
#include "model/rdma/plan.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "cmd/command.h"
#include "model/base/json.h"
#include "model/base/value.h"
#include "output/print.h"
#include "output/table.h"
#include "sys/rdma.h"

namespace nvmeqos {
namespace {

constexpr int64_t kMaxHosts = 1000000;
constexpr int64_t kMaxQueues = 128;  // the most I/O queues that nvmet grants a controller
// This is also the maximum before Linux 6.9, and with T10-PI.
constexpr int64_t kTypicalDepth = 128;

// Returns 6012 for Linux 6.12.
int64_t kernel_version(const Args& args) {
    utsname running{};
    uname(&running);
    const std::string text = args.get("--kernel", running.release);
    const Strings parts = split(text, ".-");
    if (parts.size() < 2)
        throw bad_input("--kernel", quote(text) + " is not a version such as 6.12");
    return parse_integer("--kernel", parts[0], 1, 999) * 1000 +
           parse_integer("--kernel", parts[1], 0, 999);
}

Demand read_demand(const Args& args, const Platform& platform) {
    const auto count = [&](const char* name, int64_t min, int64_t max, int64_t fallback) {
        return static_cast<unsigned>(args.integer(name, min, max, fallback));
    };
    Demand demand{.hosts = count("--hosts", 1, kMaxHosts, 1),
                  .controllers = count("--controllers", 1, 10000, 1),
                  .queues = count("--queues", 1, kMaxQueues,
                                  std::min(static_cast<int64_t>(platform.cpus), kMaxQueues)),
                  .poll_queues = count("--poll-queues", 0, kMaxQueues - 1, 0),
                  .depth = count("--depth", 16, NQ_MAX_DEPTH, kTypicalDepth),
                  .inline_bytes = count("--inline-data-size", 0,
                                        std::max<int64_t>(NQ_MAX_INLINE_BYTES, platform.page_size),
                                        platform.page_size),
                  .srq_size = count("--srq-size", NQ_MAX_DEPTH, 1 << 24, 0),
                  .pi = args.has("--pi")};
    if (demand.queues + demand.poll_queues > kMaxQueues)
        throw bad_input("--queues and --poll-queues",
                        fmt::format("nvmet grants a controller {} I/O queues in all", kMaxQueues));
    const bool pi = demand.pi || platform.host_pi;
    if (demand.depth > kTypicalDepth && (pi || kernel_version(args) < 6009)) {
        warn(fmt::format("--depth: {} a queue has at most {} entries; planning for that",
                         pi ? "on a device with T10-PI" : "before Linux 6.9", kTypicalDepth));
        demand.depth = kTypicalDepth;
    }
    return demand;
}

std::optional<RdmaDevice> choose_device(const Args& args) {
    const std::vector<RdmaDevice> devices = read_rdma_devices(args.fs);
    const std::string name = args.get("--device", devices.empty() ? "none" : devices[0].name);
    if (name == "none")
        return std::nullopt;
    RdmaDevice device = find_rdma_device(devices, name);
    query_verbs(device, false);
    if (device.limits.empty())
        throw failure(device.name, device.error, "or plan without it: add --device none");
    return device;
}

void override_limit(Limits& limits, const std::string& setting) {
    const Strings names = {"max_qp",  "max_pd",     "max_mr",           "max_cq",
                           "max_cqe", "max_qp_wr",  "max_sge",          "max_sge_rd",
                           "max_srq", "max_srq_wr", "num_comp_vectors", "max_mr_pages",
                           "memory"};
    const size_t equals = setting.find('=');
    const std::string name = lower(trim(setting.substr(0, equals)));
    if (!contains(names, name))
        throw bad_input("--limit", quote(name) + " is not a limit", suggest(name, names));
    if (equals == std::string::npos)
        throw bad_input("--limit " + name, "has no value", "write it as " + name + "=N");
    limits[name] = parse_quantity("--limit " + name, trim(setting.substr(equals + 1)));
    if (name != "memory" && limits[name] > INT_MAX)
        throw bad_input("--limit " + name, "is more than a device can report (2^31 - 1)");
}

Platform read_platform(const Args& args, const std::optional<RdmaDevice>& device) {
    Platform platform{.cpus = static_cast<uint64_t>(
                          args.integer("--cpus", 1, 8192, sysconf(_SC_NPROCESSORS_ONLN))),
                      .page_size = static_cast<unsigned>(sysconf(_SC_PAGESIZE)),
                      .read_mrs = args.has("--read-mrs"),
                      .host_spare_tag = kernel_version(args) < 6002};
    if (device) {
        platform.limits = device->limits;
        platform.limits["memory"] = sysconf(_SC_PHYS_PAGES) * uint64_t{platform.page_size};
        for (const RdmaPort& port : device->ports)
            platform.read_mrs |= port.fabric == Fabric::Iwarp;
    }
    const std::string driver = lower(args.get("--driver", device ? device->driver : ""));
    if (args.has("--driver") && !contains(planned_drivers(), driver))
        throw bad_input("--driver", quote(driver) + " is not a driver that plan knows",
                        suggest(driver, planned_drivers()));
    add_driver(platform, driver);
    for (const std::string& setting : args.all("--limit"))
        override_limit(platform.limits, setting);
    return platform;
}

Json to_json(const nq_queue_size& size) {
    return Json::object({{"send_wrs", size.send_wrs},
                         {"recv_wrs", size.recv_wrs},
                         {"send_sges", size.send_sges},
                         {"recv_sges", size.recv_sges},
                         {"cqes", size.cqes},
                         {"mrs", size.mrs},
                         {"buffer_bytes", size.buffer_bytes}});
}

Json to_json(const SidePlan& plan) {
    Json needs = Json::object();
    for (const Need& need : plan.needs)
        needs[need.key] = Json::object({{"need", need.amount},
                                        {"rounded", need.ring},
                                        {"limit", need.limit},
                                        {"fits", need.limit ? Json(need.fits()) : Json()}});
    return Json::object({{"resources", needs},
                         {"admin_queue", to_json(plan.admin_queue)},
                         {"io_queue", to_json(plan.io_queue)}});
}

std::string amount_text(const Need& need, uint64_t amount) {
    return need.key.ends_with("_bytes") ? human_bytes(static_cast<double>(amount))
                                        : std::to_string(amount);
}

void print_side(const std::string& heading, const SidePlan& plan) {
    Table table({heading, ">NEEDS", ">ROUNDED", ">LIMIT", "FITS"});
    for (const Need& need : plan.needs)
        table.add({need.label, amount_text(need, need.amount),
                   need.ring ? std::to_string(*need.ring) : "",
                   need.limit ? amount_text(need, *need.limit) : "",
                   !need.limit   ? ""
                   : need.fits() ? "yes"
                                 : "NO"});
    print("\n" + table.render());
}

void report_excess(const char* side, const SidePlan& plan) {
    for (const Need& need : plan.needs) {
        if (!need.fits())
            note(fmt::format("{}: {}: {} is more than {} ({})", side, need.label,
                             amount_text(need, need.amount), need.limit_name,
                             amount_text(need, *need.limit)));
    }
}

int run_plan(const Args& args) {
    const std::optional<RdmaDevice> device = choose_device(args);
    const Platform platform = read_platform(args, device);
    const Demand demand = read_demand(args, platform);
    const SidePlan target = plan_target(demand, platform);
    const SidePlan host = plan_host(demand, platform);
    const bool has_limits = !platform.limits.empty();
    const bool fits = target.fits() && host.fits();
    const uint64_t room = most_hosts(demand, platform, kMaxHosts);

    if (args.json()) {
        print_json(Json::object({{"device", device ? Json(device->name) : Json()},
                                 {"hosts", demand.hosts},
                                 {"controllers", demand.controllers},
                                 {"queues", demand.queues},
                                 {"poll_queues", demand.poll_queues},
                                 {"depth", demand.depth},
                                 {"fits", has_limits ? Json(fits) : Json()},
                                 {"most_hosts", room < kMaxHosts ? Json(room) : Json()},
                                 {"target", to_json(target)},
                                 {"host", to_json(host)}}));
    } else {
        print_line(fmt::format(
            "hosts {}, controllers a host {}, I/O queues a controller {}, depth {}, device {}",
            demand.hosts, demand.controllers, demand.queues + demand.poll_queues, demand.depth,
            device ? device->name : "none"));
        print_side("THE TARGET", target);
        print_side("EACH HOST", host);
        if (has_limits)
            print(fmt::format("\nIt {}.{}\n", fits ? "fits" : "does not fit",
                              room < kMaxHosts
                                  ? fmt::format(" The target has room for {} such hosts.", room)
                                  : ""));
    }
    if (!has_limits)
        warn("there is no RDMA device to compare with; give its limits with --limit");
    report_excess("the target", target);
    report_excess("each host", host);
    return fits ? kExitOk : kExitFailed;
}

Command plan() {
    return {
        .name = "plan",
        .summary = "Work out what hosts and queues need of an RDMA device, and whether it fits",
        .example =
            "nvmeqos plan --hosts 200 --queues 16 --depth 128\n"
            "nvmeqos plan --hosts 200 --queues 16 --device none --limit max_qp=2048",
        .reports = true,
        .options =
            {{"--hosts", "N", "Hosts that connect (default 1)"},
             {"--controllers", "N", "Controllers of each host: subsystems times paths (default 1)"},
             {"--nr-io-queues,--queues", "N",
              "I/O queues of each controller, write queues included (default: one a CPU)"},
             {"--poll-queues", "N", "Poll queues of each controller, besides those"},
             {"--queue-size,--depth", "N", "Entries in each I/O queue (default 128)"},
             {"--inline-data-size", "BYTES", "The port's param_inline_data_size (default: a page)"},
             {"--srq-size", "N", "The target has use_srq set, with this srq_size"},
             {"--pi", "", "The devices offload T10 protection information"},
             {"--device", "NAME", "The RDMA device of both sides, or none (default: the first)"},
             {"--driver", "NAME", "The RDMA driver, such as mlx5 (default: the device's)"},
             {"--limit", "NAME=N", "Replace a limit that `devices` lists, or memory", false, true},
             {"--read-mrs", "", "The device uses MRs for RDMA READs, as iWARP and mlx5 do"},
             {"--cpus", "N", "CPUs of each machine (default: this one's)"},
             {"--kernel", "VERSION", "The Linux version (default: this machine's)"}},
        .run = run_plan};
}

const Registration kPlan(plan);

}  // namespace
}  // namespace nvmeqos
