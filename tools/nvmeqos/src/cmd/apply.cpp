// SPDX-License-Identifier: GPL-2.0
// nvmeqos apply and diff: bring the kernel in line with a set-up file, or say how it differs.
#include <fmt/core.h>

#include "cmd/load.h"
#include "cmd/setup_plan.h"
#include "sys/clock.h"
#include "sys/configfs.h"
#include "sys/preflight.h"

namespace nvmeqos {
namespace {

constexpr double kPollSeconds = 0.25;
constexpr double kLongestWait = 86400;

Setup read_file(const Args& args) {
    Warnings dropped;
    Setup wanted = read_wanted(args, dropped);
    warn(dropped);
    return wanted;
}

// Returns the changes that were made.
Changes execute(const Args& args, const SetupPlan& plan) {
    const auto skip = [&](const Change& change) {
        const bool absent =
            args.has("--skip-unsupported") &&
            is_skippable_attribute(args.fs, change.id, change.attribute, change.value);
        if (absent)
            warn(skipped_attribute_warning(change.id, change.attribute));
        return absent;
    };
    Changes made;
    plan.pools.commit([&] { made = make_changes(args.fs, plan.changes, skip); });
    return made;
}

int apply_all(const Args& args, double timeout) {
    const Setup file = read_file(args);
    const double start = steady_seconds();
    for (bool waiting = false;; sleep_seconds(kPollSeconds)) {
        const Fd lock = lock_configfs(args.fs);
        const SetupPlan plan(args, file);
        require_restartable(plan.live, plan.wanted, plan.goal);
        const bool late = steady_seconds() - start >= timeout;
        const bool needs_disks = !(late && args.has("--skip-unsupported"));
        const std::vector<LeftOut> missing = find_missing(
            args.fs, plan.goal, plan.changes, needs_disks ? plan.absent_disks : std::vector<Id>());
        if (!missing.empty()) {
            if (late || missing[0].reason.status() == kExitUsage)
                throw Error(missing[0].reason);
            if (!std::exchange(waiting, true))
                note(fmt::format("waiting up to {} s: {}", timeout, missing[0].reason.what()));
            continue;
        }
        for (const Id& disk : plan.absent_disks)
            warn(disk.label() + ": does not exist, so it is left out");
        Outcome outcome = outcome_of(args, plan);
        confirm_cut_off(args, outcome);
        if (!args.dry_run())
            outcome.changes = execute(args, plan);
        print_outcome(outcome, args.json(), args.dry_run());
        warn_after_apply(args, plan, outcome.changes);
        return kExitOk;
    }
}

int run_apply(const Args& args) {
    const double timeout = args.seconds("--wait", 0, kLongestWait, 0);
    return within_memory(args.get("FILE"), [&] {
        return (args.has("--partial") ? apply_partial : apply_all)(args, timeout);
    });
}

int run_diff(const Args& args) {
    return within_memory(args.get("FILE"), [&] {
        const SetupPlan plan(args, read_file(args));
        const Outcome outcome = outcome_of(args, plan);
        print_outcome(outcome, args.json(), false);
        for (const std::string& line : outcome.cut_off)
            warn("this would cut off " + line);
        for (const Id& disk : plan.absent_disks)
            warn(disk.label() + ": does not exist");
        return plan.changes.empty() && plan.absent_disks.empty() ? kExitOk : kExitFailed;
    });
}

std::vector<Option> file_options() {
    return {
        {"FILE", "", "The set-up as JSON, or - for standard input"},
        {"--prune", "", "Also remove what the file does not name"},
        {"--qos-only", "", "Marks, classes, pools and rules alone; exports stay as they are"},
        {"--skip-unsupported", "",
         "Leave out QoS whose module is not loaded, and minor attributes that the kernel lacks"},
        force_option()};
}

Command apply() {
    return {
        .name = "apply",
        .summary = "Set up subsystems, ports, classes, pools and rules from a file",
        .example =
            "nvmeqos apply /etc/nvmeqos/config.json --wait 30\n"
            "nvmeqos apply /etc/nvmeqos/config.json --qos-only --prune",
        .reports = true,
        .writes = true,
        .options = file_options() +
                   std::vector<Option>{
                       {"--partial", "", "Apply all that can be applied, name the rest and exit 1"},
                       {"--wait", "SECONDS", "Wait this long for addresses and devices to appear"},
                       {"--yes", "", "Do not ask before a prune cuts off hosts"}},
        .run = run_apply};
}

Command diff() {
    return {.name = "diff",
            .summary = "List what apply would change; exit 1 if anything",
            .example = "nvmeqos diff /etc/nvmeqos/config.json --prune",
            .reports = true,
            .options = file_options(),
            .run = run_diff};
}

const Registration kApply(apply);
const Registration kDiff(diff);

}  // namespace
}  // namespace nvmeqos
