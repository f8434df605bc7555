// SPDX-License-Identifier: GPL-2.0
// nvmeqos verify: compares the marks on the wire with the configured ones.
#include <fmt/core.h>

#include "cmd/command.h"
#include "model/base/json.h"
#include "output/print.h"
#include "output/table.h"
#include "sys/snapshot.h"
#include "sys/wire.h"

namespace nvmeqos {
namespace {

struct Result : Observation {
    size_t compared = 0, mismatches = 0;
};

CaptureOptions read_capture_options(const Args& args) {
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
    const CaptureOptions options = read_capture_options(args);
    Expectation expectation{.mark = args.mark(), .live = args.has("--interface")};
    if (expectation.mark && !expectation.mark->is_set())
        throw bad_input("the mark to expect", "cannot be \"not set\"",
                        "for untagged packets, give --tos 0");
    if (!expectation.mark)
        expectation.state = read_snapshot(args.fs);
    Result result;
    Warnings warnings;
    if (expectation.live) {
        result = {watch_wire(args.fs,
                             {args.get("--interface"), args.seconds("--seconds", 0.1, 86400, 5),
                              args.has("--promiscuous")},
                             options, expectation.mark, warnings)};
        // Add the queues that connected during the capture.
        for (Queue& queue : expectation.mark ? std::vector<Queue>() : read_queues(args.fs))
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

    compare_marks(result.traffic, expectation);
    for (const auto& [key, flow] : result.traffic.flows) {
        result.compared += flow.packets != 0 && !flow.expected.empty() ? 1 : 0;
        result.mismatches += flow.mismatch.empty() ? 0 : 1;
    }
    for (const PriorityCheck& check : result.counters) {
        result.compared += check.verdict != "unchecked" ? 1 : 0;
        result.mismatches += check.verdict == "mismatch" ? 1 : 0;
    }
    return result;
}

const char* verdict(const WireFlow& flow) {
    return !flow.mismatch.empty()                       ? "mismatch"
           : flow.expected.empty() || flow.packets == 0 ? "unchecked"
                                                        : "ok";
}

Json to_json(const std::vector<PriorityCheck>& checks) {
    Json list = Json::array();
    for (const PriorityCheck& check : checks) {
        const Numbers& counts = check.sent.by_priority;
        list.push_back(
            Json::object({{"device", check.device},
                          {"rdma_packets_sent", check.sent.rdma},
                          {"packets_sent_by_priority", counts.empty() ? Json() : Json(counts)},
                          {"expected_priorities", check.expected},
                          {"verdict", check.verdict},
                          {"reason", check.reason}}));
    }
    return list;
}

Json to_json(const Result& result) {
    const Traffic& traffic = result.traffic;
    Json flows = Json::array();
    for (const auto& [key, flow] : traffic.flows) {
        Json marks = Json::array();
        for (const auto& [tos, count] : flow.by_tos) {
            Json entry = Json::object();
            add_mark(entry, "", {tos});
            entry["packets"] = count;
            marks.push_back(std::move(entry));
        }
        flows.push_back(Json::object({{"source", flow.source.text()},
                                      {"destination", flow.destination.text()},
                                      {"qp", flow.qp},
                                      {"packets", flow.packets},
                                      {"bytes", flow.bytes},
                                      {"marks", marks},
                                      {"outer_dscps", flow.outer_dscps},
                                      {"vlan_priorities", flow.vlan_priorities},
                                      {"ecn_capable", flow.ecn_capable},
                                      {"ecn_ce", flow.congested},
                                      {"cnps", flow.cnps},
                                      {"expected_dscps", flow.expected},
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
                         {"captured_on", or_null(result.source)},
                         {"counters", to_json(result.counters)},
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
    for (const PriorityCheck& check : result.counters)
        print_line(
            fmt::format("{}, by its counters: {}: {}", check.device, check.verdict, check.reason));
    // The capture could not see the RDMA packets, so its counts would all be zero.
    if (!result.counters.empty())
        return;
    print_line(
        fmt::format("frames {}, RoCE {}, marked as congested (CE) {}, congestion notifications {}",
                    traffic.frames, traffic.roce, traffic.congested, traffic.cnps));
    print_line(fmt::format("flows {}, compared {}, mismatches {}", traffic.flows.size(),
                           result.compared, result.mismatches));
}

int run_verify(const Args& args) {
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
            result.counters.empty()
                ? "run `nvmeqos doctor` on the sender; if it finds nothing, a switch rewrites them"
                : "run `nvmeqos doctor`; other users of the RDMA device count too");
    if (result.traffic.flows.empty() && result.compared == 0)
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
            .run = run_verify};
}

const Registration kVerify(verify);

}  // namespace
}  // namespace nvmeqos
