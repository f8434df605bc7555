// SPDX-License-Identifier: GPL-2.0
// nvmeqos why: which class a host or a volume is in, by which rule, and what holds it back now.
#include "model/usage/why.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/command.h"
#include "model/base/json.h"
#include "model/doctor/doctor_tiers.h"
#include "output/classes.h"
#include "output/print.h"
#include "sys/clock.h"
#include "sys/flows.h"
#include "sys/snapshot.h"
#include "sys/target.h"
#include "sys/topology.h"

namespace nvmeqos {
namespace {

constexpr size_t kMaxShown = 20;

std::set<std::string> find_subjects(const Fs& fs, const Target& target, const std::string& name) {
    const std::set<std::string> known = subjects_of(target);
    if (known.contains(name))
        return {name};
    const Location place = locate(fs, target.topology, name);
    std::set<std::string> volumes;
    for (const auto& [id, where] : target.volumes) {
        if (where.device == place.device && where.file == place.file)
            volumes.insert(volume_name(id));
    }
    if (!volumes.empty())
        return volumes;
    const auto near = std::ranges::find_if(
        known, [&](const std::string& other) { return is_likely_typo(name, other); });
    throw failure(quote(name),
                  "is no host, subsystem, volume or exported device that this target knows",
                  near != known.end() ? "did you mean " + *near + "?" : "see: nvmeqos show");
}

std::string cause_of(const VolumeUse& use) {
    const std::string neighbour =
        use.neighbour == nullptr
            ? "nothing else is using the pool"
            : fmt::format(
                  "it has {:.0f}% of the pool, and volume {} has {:.0f}% for host {} in class {}",
                  100 * use.share, use.neighbour->volume(), 100 * use.neighbour_share,
                  use.neighbour->hostnqn, use.neighbour->class_name);
    if (use.held_by == "ceiling")
        return "its ceiling" + (use.ceiling.empty() ? "" : ", " + use.ceiling);
    return (use.held_by == "turn" ? "waiting its turn: " : "the device, not the scheduler: ") +
           neighbour;
}

void print_activity(const Target& target, const VolumeUse& use, double seconds) {
    const Counters& counted = use.counters;
    if (use.host.empty() || use.volume.empty()) {
        print_line(use.pool.empty() && use.host.empty() ? "  It is not exported, or is disabled."
                   : use.host.empty()                   ? "  No host is connected to it."
                                                        : "  It is connected to no volume.");
        return;
    }
    if (!target.has_pools) {
        print_line(
            "  The loaded nvmeqos-target is too old to tell what holds it back; see nvmeqos top.");
        return;
    }
    if (!counted.is_busy()) {
        print_line("  It is idle, so nothing holds it back.");
        return;
    }
    const auto rate = [&](uint64_t count) { return static_cast<double>(count) / seconds; };
    print_line(fmt::format("  It does {} IOPS and {}/s, with {} commands held and {} in flight.",
                           human_count(rate(counted.ios())),
                           human_bytes(rate(counted[NQOS_READ_BYTES] + counted[NQOS_WRITE_BYTES])),
                           counted[NQOS_QUEUED], counted[NQOS_IN_FLIGHT]));
    if (counted.ios() != 0)
        print_line(fmt::format(
            "  A command spends {} under a ceiling, {} waiting its turn and {} in the device.",
            human_time(use.ceiling_ns / 1e9), human_time(use.turn_ns / 1e9),
            human_time(use.device_ns / 1e9)));
    if (counted[NQOS_LATE_IOS] != 0)
        print_line(fmt::format("  {} of {} commands took longer than the class's target.",
                               counted[NQOS_LATE_IOS], counted.ios()));
    print_line("  What holds it back most is " + cause_of(use) + ".");
}

void print_use(const Target& target, const VolumeUse& use, double seconds) {
    Strings title;
    for (const auto& [noun, name] :
         {std::pair{"host ", use.host}, {"volume ", use.volume}, {"pool ", use.pool}}) {
        if (!name.empty())
            title.push_back(noun + name);
    }
    print_line(join(title, ", "));
    // If the volume or the host is unknown, a rule of higher precedence may still apply to it.
    const char* unless =
        use.volume.empty() ? " A class that lists a volume or its subsystem comes first."
        : use.host.empty() && use.match.rule == "default" ? " A host's own class comes first."
                                                          : "";
    print_line(fmt::format("  Its class is {}, because {}.{}", use.match.class_name,
                           use.match.reason, unless));
    for (const Class& entry : target.classes) {
        if (entry.name == use.match.class_name)
            print_line("  There, " + describe_limits(entry) + ".");
    }
    print_activity(target, use, seconds);
}

Json to_json(const Target& target, const VolumeUse& use, double seconds) {
    const Counters& counted = use.counters;
    Json item = Json::object({{"host", or_null(use.host)},
                              {"volume", or_null(use.volume)},
                              {"pool", or_null(use.pool)},
                              {"class", use.match.class_name},
                              {"rule", use.match.rule},
                              {"reason", use.match.reason},
                              {"held_by", target.has_pools ? Json(use.held_by) : Json()}});
    if (!target.has_pools)
        return item;
    item["iops"] = static_cast<double>(counted.ios()) / seconds;
    item["bps"] =
        static_cast<double>(counted[NQOS_READ_BYTES] + counted[NQOS_WRITE_BYTES]) / seconds;
    item["queued"] = counted[NQOS_QUEUED];
    item["in_flight"] = counted[NQOS_IN_FLIGHT];
    item["ceiling_us"] = use.ceiling_ns / 1e3;
    item["turn_us"] = use.turn_ns / 1e3;
    item["device_us"] = use.device_ns / 1e3;
    item["ceiling"] = or_null(use.held_by == "ceiling" ? use.ceiling : "");
    item["share"] = use.share;
    item["neighbour"] = use.neighbour == nullptr
                            ? Json()
                            : Json::object({{"host", use.neighbour->hostnqn},
                                            {"volume", use.neighbour->volume()},
                                            {"class", use.neighbour->class_name},
                                            {"share", use.neighbour_share}});
    return item;
}

// Waits for the interval, and replaces the flows' counters with their increase. Returns the time
// that passed.
double sample(Target& target, double interval) {
    const std::optional<std::vector<Flow>> before = read_flows();
    const double start = steady_seconds();
    if (!before)
        return interval;
    sleep_seconds(interval);
    target.flows = flow_growth(*before, read_flows().value_or(std::vector<Flow>()));
    return steady_seconds() - start;
}

int run_why(const Args& args) {
    const double interval = args.seconds("--interval", 0.1, 3600, 1);
    require_target(read_modules(args.fs));
    Target target = read_target(args.fs);
    const std::set<std::string> subjects = find_subjects(args.fs, target, trim(args.get("NAME")));
    const double seconds = sample(target, interval);
    const std::vector<VolumeUse> uses = explain_uses(target, subjects);
    if (args.json()) {
        Json list = Json::array();
        for (const VolumeUse& use : uses)
            list.push_back(to_json(target, use, seconds));
        print_json(Json::object({{"uses", list}}));
    }
    for (size_t i = 0; !args.json() && i < std::min(uses.size(), kMaxShown); i++) {
        print(i == 0 ? "" : "\n");
        print_use(target, uses[i], seconds);
    }
    if (!args.json() && uses.size() > kMaxShown)
        note(fmt::format("{} more are less busy; --json has them all", uses.size() - kMaxShown));
    for (const Finding& finding : check_setup(target.setup, target.queues)) {
        if (std::ranges::any_of(subjects, [&](const std::string& name) {
                return contains(finding.object + finding.cause, volume_id(name).owner);
            }))
            warn(as_warning(finding));
    }
    return kExitOk;
}

Command why() {
    return {
        .name = "why",
        .summary = "Say which class a host or volume is in, by which rule, and what holds it back",
        .example =
            "nvmeqos why nqn.2026-12.org.example:db\nnvmeqos why "
            "1@nqn.2026-12.org.example:a\nnvmeqos why /dev/vg0/a",
        .reports = true,
        .options = {{"NAME", "", "A host's or subsystem's NQN, NSID@NQN, or an exported device"},
                    {"--interval", "SECONDS", "How long to watch (default 1)"}},
        .run = run_why};
}

const Registration kWhy(why);

}  // namespace
}  // namespace nvmeqos
