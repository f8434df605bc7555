// SPDX-License-Identifier: GPL-2.0
// apply --partial: applies all that can be applied now, and with --wait applies the rest when its
// disks and addresses appear.
//
// That may be hours later. So a later pass sets up only the objects that were waiting, and rereads
// the file first, so that a host that was revoked meanwhile stays revoked.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cmd/setup_plan.h"
#include "output/print.h"
#include "sys/clock.h"
#include "sys/configfs.h"
#include "sys/notify.h"
#include "sys/preflight.h"

namespace nvmeqos {
namespace {

constexpr double kRetrySeconds = 0.5;

// A host that reconnects and finds a namespace missing fails its I/O, whereas it keeps retrying
// while the port is down. So nothing is applied for up to this long while a disk is missing.
constexpr double kDiskGraceSeconds = 10;

class PartialApply {
public:
    explicit PartialApply(const Args& args) : args_(args), read_at_(file_time()) {
        Warnings dropped;
        file_ = read_wanted(args, dropped);
        if (args.has("--skip-unsupported"))
            warn(std::exchange(dropped, {}));
        for (const std::string& line : dropped)
            partial_.leave_out({Kind::Nvmet}, Error(kExitFailed, line, ""));
    }

    bool lacks_a_volume() const {
        return std::ranges::any_of(all_of_kind(file_, Kind::Namespace), [&](const Id& id) {
            return value_of(file_, id, "enable") == "1" &&
                   !value_of(file_, id, "device_path").empty() &&
                   why_missing(args_.fs, file_, id).has_value();
        });
    }

    void apply_now() {
        const Fd lock = lock_configfs(args_.fs);
        SetupPlan plan(args_, file_);
        require_restartable(plan.live, plan.wanted, plan.goal);
        defer_missing(plan);
        outcome_ = outcome_of(args_, plan);
        confirm_cut_off(args_, outcome_);
        outcome_.changes = args_.dry_run() ? plan.changes : execute(plan);
        if (!args_.json())
            print_outcome(outcome_, false, args_.dry_run());
        warn_after_apply(args_, plan, outcome_.changes);
        report_from(0);
    }

    size_t awaited() const { return awaited_.size(); }

    void apply_arrived() {
        if (!reload_if_changed())
            return;
        std::set<Id> arrived = awaited_;
        std::erase_if(arrived,
                      [&](const Id& id) { return why_missing(args_.fs, goal_, id).has_value(); });
        if (arrived.empty())
            return;
        for (const Id& id : arrived) {
            awaited_.erase(id);
            partial_.forget(id);
        }
        const size_t reported = partial_.left_out().size();

        const Fd lock = lock_configfs(args_.fs);
        SetupPlan plan(args_.fs, file_, false, args_.has("--qos-only"));
        std::erase_if(plan.changes, [&](const Change& change) {
            const bool other = !belongs_to(change.id, arrived);
            if (other &&
                !is_skippable_attribute(args_.fs, change.id, change.attribute, change.value))
                partial_.record_skipped(change, plan.goal);
            return other;
        });
        const Changes made = execute(plan);
        outcome_.changes.insert(outcome_.changes.end(), made.begin(), made.end());
        if (!args_.json())
            print_changes(made, false, false);
        warn_after_apply(args_, plan, made);
        report_from(reported);
    }

    int finish() {
        outcome_.left_out = partial_.left_out();
        if (args_.json())
            print_outcome(outcome_, true, args_.dry_run());
        return partial_.left_out().empty() ? kExitOk : kExitFailed;
    }

private:
    std::filesystem::file_time_type file_time() const {
        // Standard input and a deleted file both give file_time_type::min().
        std::error_code ignored;
        return std::filesystem::last_write_time(args_.get("FILE"), ignored);
    }

    // Rereads the file if it was edited, and updates the objects that are waited for. Returns false
    // while the file is invalid.
    bool reload_if_changed() {
        const auto written = file_time();
        if (std::exchange(read_at_, written) == written)
            return usable_;
        try {
            Warnings dropped;
            file_ = read_wanted(args_, dropped);
            const Fd lock = lock_configfs(args_.fs);
            SetupPlan plan(args_.fs, file_, false, args_.has("--qos-only"));
            std::erase_if(awaited_, [&](const Id& id) { return !file_.contains(id); });
            partial_ = {};
            defer_missing(plan);
            usable_ = true;
        } catch (const Error& error) {
            warn(fmt::format("{}; nothing more is set up until that is put right", error.what()));
            usable_ = false;
        }
        return usable_;
    }

    static bool belongs_to(const Id& id, const std::set<Id>& arrived) {
        if (id.kind == Kind::Pool || id.kind == Kind::PoolDisk)
            return std::ranges::any_of(arrived,
                                       [](const Id& each) { return each.kind == Kind::PoolDisk; });
        return arrived.contains(id) || (schema(id.kind).owner && arrived.contains(id.owner_id()));
    }

    void defer_missing(SetupPlan& plan) {
        goal_ = plan.goal;
        for (const LeftOut& missing :
             find_missing(args_.fs, goal_, plan.changes, plan.absent_disks)) {
            partial_.leave_out(missing.id, missing.reason);
            awaited_.insert(missing.id);
            if (missing.id.kind != Kind::PoolDisk)
                keep_unchanged(plan.goal, plan.live, missing.id);
        }
        plan.changes = changes_between(plan.live, plan.goal);
    }

    Changes execute(const SetupPlan& plan) {
        const auto skip = [&](const Change& change) {
            const bool absent =
                is_skippable_attribute(args_.fs, change.id, change.attribute, change.value);
            if (absent)
                warn(skipped_attribute_warning(change.id, change.attribute));
            return absent;
        };
        Changes made;
        plan.pools.commit([&] {
            made =
                make_changes_partial(args_.fs, plan.changes, plan.live, plan.goal, partial_, skip);
        });
        return made;
    }

    // Flushes the output, so that systemd's journal gets each line at once.
    void report_from(size_t first) const {
        for (size_t i = first; i < partial_.left_out().size(); i++)
            report(partial_.left_out()[i].reason, args_.options(), "left out: ");
        flush_output();
    }

    const Args& args_;
    std::filesystem::file_time_type read_at_;
    bool usable_ = true;
    Setup file_;
    Setup goal_;  // includes the objects that are still missing
    Partial partial_;
    std::set<Id> awaited_;
    Outcome outcome_;
};

}  // namespace

int apply_partial(const Args& args, double timeout) {
    const double start = steady_seconds();
    const auto before = [&](double seconds) {
        return !args.dry_run() && steady_seconds() - start < std::min(seconds, timeout);
    };
    PartialApply apply(args);
    while (!args.has("--qos-only") && before(kDiskGraceSeconds) && apply.lacks_a_volume())
        sleep_seconds(kRetrySeconds);
    apply.apply_now();
    notify_ready();

    if (apply.awaited() != 0 && before(timeout))
        note(fmt::format("waiting up to {} s for what is missing", timeout));
    while (apply.awaited() != 0 && before(timeout)) {
        sleep_seconds(kRetrySeconds);
        apply.apply_arrived();
    }
    return apply.finish();
}

}  // namespace nvmeqos
