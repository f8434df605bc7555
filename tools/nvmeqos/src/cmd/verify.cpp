// SPDX-License-Identifier: GPL-2.0
// nvmeqos verify: the marks that are really on the wire, against those that should be.
#include <fmt/core.h>

#include "cmd/command.h"
#include "output/print.h"
#include "output/table.h"
#include "sys/capture.h"
#include "sys/rdma.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

struct Result {
    Traffic traffic;
    Strings blind_spots;  // RDMA traffic that the capture cannot show
    size_t compared = 0, mismatches = 0;
};

// An RDMA port on the interface, and its count of packets before the capture.
struct Watched {
    RdmaDevice device;
    RdmaPort port;
    uint64_t packets = 0;
};

std::vector<Watched> watch_ports(const Fs& fs, const std::string& interface) {
    std::vector<Watched> watched;
    for (const RdmaDevice& device : read_rdma_devices(fs)) {
        for (const RdmaPort& port : device.ports) {
            if (interface == "any" || contains(port.netdevs, interface))
                watched.push_back({device, port, count_rdma_packets(fs, device, port)});
        }
    }
    return watched;
}

std::string blind_spot(const Fs& fs, const Watched& watched, const Traffic& traffic) {
    const RdmaDevice& device = watched.device;
    if (watched.port.fabric != Fabric::Roce)
        return fmt::format("{} is {}, and verify reads only RoCE", device.name,
                           fabric_name(watched.port.fabric));
    if (device.soft || traffic.roce != 0)
        return "";
    return fmt::format(
        "{} handles RDMA in hardware, so its traffic bypasses the capture (it counted {} packets "
        "meanwhile); capture on a switch's mirror port or with the vendor's sniffer, and give "
        "verify that file",
        device.name, count_rdma_packets(fs, device, watched.port) - watched.packets);
}

CaptureOptions read_options(const Args& args) {
    if (args.has("FILE") == args.has("--interface"))
        throw bad_input("verify", "it reads a file or an interface",
                        "give FILE or --interface NAME, not both");
    for (const char* option : {"--seconds", "--promiscuous"}) {
        if (args.has(option) && args.has("FILE"))
            throw bad_input(option, "is for --interface, not for a file");
    }
    CaptureOptions options;
    options.count = args.integer("--count", 1, INT64_MAX, INT64_MAX);
    options.vxlan_port = args.integer("--vxlan-port", 1, UINT16_MAX, options.vxlan_port);
    if (args.has("--from"))
        options.from = parse_unicast("--from", trim(args.get("--from")));
    return options;
}

Result examine(const Args& args) {
    const CaptureOptions options = read_options(args);
    Expectation expectation{.mark = args.mark(), .live = args.has("--interface")};
    if (expectation.mark && !expectation.mark->is_set())
        throw bad_input("the mark to expect", "cannot be \"not set\"",
                        "for untagged packets, give --tos 0");
    if (!expectation.mark)
        expectation.state = read_snapshot(args.fs);
    Result result;
    Warnings warnings;
    if (expectation.live) {
        const std::string interface = args.get("--interface");
        const std::vector<Watched> ports = watch_ports(args.fs, interface);
        result.traffic = capture_live(interface, args.seconds("--seconds", 0.1, 86400, 5),
                                      args.has("--promiscuous"), options, warnings);
        for (const Watched& port : ports) {
            if (std::string text = blind_spot(args.fs, port, result.traffic); !text.empty())
                result.blind_spots.push_back(std::move(text));
        }
        // Queues that connected meanwhile.
        for (Queue& queue : expectation.mark ? std::vector<Queue>() : read_queues())
            expectation.state.queues.push_back(std::move(queue));
    } else {
        result.traffic = read_capture(args.get("FILE"), options, warnings);
    }
    if (result.traffic.cut_short != 0)
        warnings.push_back(
            fmt::format("{} frames are cut too short to tell; capture at least 192 bytes of each",
                        result.traffic.cut_short));
    warn(warnings);
    warn(result.blind_spots);

    judge(result.traffic, expectation);
    for (const auto& [key, flow] : result.traffic.flows) {
        result.compared += flow.packets != 0 && !flow.expected.empty() ? 1 : 0;
        result.mismatches += flow.mismatch.empty() ? 0 : 1;
    }
    return result;
}

const char* verdict(const WireFlow& flow) {
    return !flow.mismatch.empty()                       ? "mismatch"
           : flow.expected.empty() || flow.packets == 0 ? "unchecked"
                                                        : "ok";
}

Json to_json(const std::set<int>& numbers) {
    Json list = Json::array();
    for (const int number : numbers)
        list.push(number);
    return list;
}

Json to_json(const Result& result) {
    const Traffic& traffic = result.traffic;
    Json flows = Json::array();
    for (const auto& [key, flow] : traffic.flows) {
        Json marks = Json::array();
        for (const auto& [tos, count] : flow.by_tos) {
            Json entry = Json::object();
            marks.push(add_mark(entry, "", {tos}).set("packets", count));
        }
        flows.push(Json::object({{"source", flow.source.text()},
                                 {"destination", flow.destination.text()},
                                 {"qp", flow.qp},
                                 {"packets", flow.packets},
                                 {"bytes", flow.bytes},
                                 {"marks", marks},
                                 {"outer_dscps", to_json(flow.outer_dscps)},
                                 {"vlan_priorities", to_json(flow.vlan_priorities)},
                                 {"ecn_capable", flow.ecn_capable},
                                 {"ecn_ce", flow.congested},
                                 {"cnps", flow.cnps},
                                 {"expected_dscps", to_json(flow.expected)},
                                 {"expected_by", or_null(flow.owner)},
                                 {"verdict", verdict(flow)},
                                 {"cause", or_null(flow.mismatch)}}));
    }
    return Json::object({{"frames", traffic.frames},
                         {"roce_packets", traffic.roce},
                         {"datagrams", traffic.datagrams},
                         {"cut_short", traffic.cut_short},
                         {"ecn_ce", traffic.congested},
                         {"cnps", traffic.cnps},
                         {"compared", result.compared},
                         {"mismatches", result.mismatches},
                         {"blind_spots", result.blind_spots},
                         {"flows", flows}});
}

void print_text(const Result& result) {
    const Traffic& traffic = result.traffic;
    Table table({"FROM", "TO", ">QP", ">PACKETS", "TOS/DSCP", "WANTED", ">CE", ">CNP", "VERDICT"});
    for (const auto& [key, flow] : traffic.flows) {
        Strings marks;
        for (const auto& [tos, count] : flow.by_tos)
            marks.push_back(brief({tos}));
        table.add({flow.source.text(), flow.destination.text(), std::to_string(flow.qp),
                   std::to_string(flow.packets), join(marks, ","), list_numbers(flow.expected, ","),
                   std::to_string(flow.congested), std::to_string(flow.cnps), verdict(flow)});
    }
    if (!table.empty())
        print(table.render() + "\n");
    print_line(
        fmt::format("frames {}, RoCE {}, marked as congested (CE) {}, congestion notifications {}",
                    traffic.frames, traffic.roce, traffic.congested, traffic.cnps));
    print_line(fmt::format("flows {}, compared {}, mismatches {}", traffic.flows.size(),
                           result.compared, result.mismatches));
}

int run(const Args& args) {
    const Result result = examine(args);
    if (args.json())
        print_json(to_json(result));
    else
        print_text(result);
    for (const auto& [key, flow] : result.traffic.flows) {
        if (!flow.mismatch.empty())
            note(fmt::format("{} to {} QP {}: {}", flow.source.text(), flow.destination.text(),
                             flow.qp, flow.mismatch));
    }
    if (result.mismatches != 0)
        throw failure(
            "the wire", "does not carry the marks that are set",
            "run `nvmeqos doctor` on the sender; if it finds nothing, a switch rewrites them");
    if (result.traffic.flows.empty())
        throw failure(
            args.get("FILE", args.get("--interface")), "shows no RoCE packet of any queue",
            result.blind_spots.empty()
                ? "run I/O during the capture; a hardware NIC's RDMA traffic bypasses it, "
                  "and traffic to a local address never reaches an interface"
                : "");
    if (result.compared == 0)
        warn(
            "nothing was compared, as no port, controller or queue here accounts for these "
            "flows; say what to expect with --tos or --dscp");
    return kExitOk;
}

Command verify() {
    return {.name = "verify",
            .summary = "Check the marks on the wire, live or in a capture",
            .example =
                "nvmeqos verify --interface eth0 --seconds 10\n"
                "nvmeqos verify mirror.pcapng --from 192.0.2.2 --dscp af31",
            .reports = true,
            .options =
                std::vector<Option>{
                    {"FILE", "", "A pcap or pcapng file; - is standard input", true},
                    {"-i,--interface", "NAME", "Capture there instead"},
                    {"--seconds", "SECONDS", "For how long (default 5)"},
                    {"--promiscuous", "", "Take others' frames too, as on a mirror port"},
                    {"-c,--count", "N", "Stop after this many RoCE packets"},
                    {"--from", "ADDRESS", "Only what this address sends"},
                    {"--vxlan-port", "PORT", "VXLAN's UDP port, besides 4789 and 8472"},
                    {"--tos", "N", "Expect this byte's DSCP, whatever is set here"},
                    dscp_option(),
                    force_option()},
            .run = run};
}

const Registration kVerify(verify);

}  // namespace
}  // namespace nvmeqos
