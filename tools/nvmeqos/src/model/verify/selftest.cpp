// SPDX-License-Identifier: GPL-2.0
#include "model/verify/selftest.h"
#include "model/base/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace nvmeqos {
namespace {

// In percentage points. Without classes, the share is off by 30.
constexpr double kShareTolerance = 8;
constexpr uint64_t kMinReads = 100;

const char* verdict(bool good) {
    return good ? "pass" : "fail";
}

}  // namespace

bool is_selftest_subsystem(const std::string& nqn) {
    return std::any_of(kTenants.begin(), kTenants.end(),
                       [&](const Tenant& tenant) { return tenant.subsysnqn() == nqn; });
}

Json to_json(const Check& check) {
    return Json::object({{"name", check.name},
                         {"verdict", check.verdict},
                         {"detail", check.detail},
                         {"measured", check.measured}});
}

Check to_check(const Json& json) {
    const auto text = [&](const char* key) { return scalar_text(member_or_null(json, key)); };
    Check check{text("name"), text("verdict"), text("detail"), member_or_null(json, "measured")};
    if (!contains(Strings{"pass", "fail", "unproven"}, check.verdict))
        return {"peer", "fail", "it sent a result that this version cannot read"};
    return check;
}

Check check_share(Reads heavy, Reads light) {
    const uint64_t total = heavy.count + light.count;
    const Json measured =
        Json::object({{"heavy_reads", heavy.count}, {"light_reads", light.count}});
    if (total < kMinReads)
        return {"share", "unproven",
                fmt::format("only {} reads completed; give more --seconds", total), measured};
    const double share = 100.0 * static_cast<double>(heavy.count) / static_cast<double>(total);
    const double due = 100.0 * kHeavy.weight / (kHeavy.weight + kLight.weight);
    return {"share", verdict(std::abs(share - due) <= kShareTolerance),
            fmt::format("weights {} and {} got {:.1f}% and {:.1f}% of {} reads", kHeavy.weight,
                        kLight.weight, share, 100 - share, total),
            measured};
}

Check check_ceiling(Reads capped, double free_rate) {
    const double rate = capped.rate(), ceiling = kCapped.max_iops;
    Check check{"ceiling", verdict(rate >= ceiling * 0.8 && rate <= ceiling * 1.2),
                fmt::format("a ceiling of {} IOPS gave {:.1f}; without it, the disk gave {:.0f}",
                            kCapped.max_iops, rate, free_rate),
                Json::object({{"iops", std::lround(rate)}, {"free_iops", std::lround(free_rate)}})};
    if (rate <= ceiling * 1.2 && free_rate < ceiling * 1.5)
        check.verdict = "unproven";
    return check;
}

Check check_marks(const std::string& name, Traffic traffic, const Snapshot& state,
                  const std::vector<PriorityCheck>& counters) {
    compare_marks(traffic, {.state = state, .live = true});
    uint64_t packets = 0;
    std::set<int> dscps;
    std::set<Traffic::Bytes> senders;
    for (const auto& [key, flow] : traffic.flows) {
        if (flow.expected.empty() || flow.packets == 0)
            continue;
        if (!flow.mismatch.empty())
            return {name, "fail", flow.mismatch};
        packets += flow.packets;
        senders.insert(flow.source.bytes);
        dscps.insert(flow.expected.begin(), flow.expected.end());
    }
    if (senders.size() > 1)
        return {name, "pass",
                fmt::format("{} captured packets each have their sender's DSCP ({})", packets,
                            list_numbers(dscps, ", "))};
    for (const Queue& queue : state.queues) {
        if (queue.qp_misread)
            return {name, "fail", queue.qp_caveat};
        if (queue.tos_qp.is_set() && queue.tos_qp.dscp() != queue.tos_asked.dscp())
            return {name, "fail",
                    fmt::format("asked for DSCP {}, and the QP has DSCP {}", queue.tos_asked.dscp(),
                                queue.tos_qp.dscp())};
    }
    if (counters.empty())
        return {name, "unproven", "the capture did not show RoCE packets of both sides"};
    const PriorityCheck& check = counters[0];
    return {name, check.verdict == "unchecked" ? "unproven" : verdict(check.verdict == "ok"),
            "the NIC's packets cannot be captured; " + check.reason};
}

}  // namespace nvmeqos
