// SPDX-License-Identifier: GPL-2.0
#include "cmd/next_boot.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/load.h"
#include "cmd/setup_plan.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

constexpr const char* kEnabledUnit = "/etc/systemd/system/multi-user.target.wants/nvmeqos.service";
constexpr size_t kMaxListed = 3;

std::string first_few(Strings items) {
    if (items.size() > kMaxListed) {
        items[kMaxListed] = fmt::format("and {} more", items.size() - kMaxListed);
        items.resize(kMaxListed + 1);
    }
    return join(items, "; ");
}

// Lists what applying the file at boot would change. It omits the changes of `pool sync` and the
// attributes that this kernel lacks, because the file does not cause those.
Strings changes_at_boot(const Fs& fs, const SetupPlan& plan) {
    Strings lines;
    for (const Change& change :
         changes_between(plan.pools.user_setup(plan.live), plan.user_setup)) {
        if (!is_skippable_attribute(fs, change.id, change.attribute, change.value))
            lines.push_back(describe(change));
    }
    return lines;
}

// If the file has no exports, another program manages them, so only the QoS objects are compared.
Findings compare(const Fs& fs, Setup file) {
    const Modules modules = read_modules(fs);
    const bool qos_only =
        std::ranges::all_of(file, [](const auto& entry) { return is_qos(entry.first.kind); });
    std::erase_if(file, [&](const auto& entry) {
        const Kind kind = entry.first.kind;
        return !(kind == Kind::Rule ? modules.host : is_qos(kind) ? modules.target : modules.nvmet);
    });
    const SetupPlan plan(fs, file, false, qos_only);
    const std::string save =
        fmt::format("sudo nvmeqos save {}{}", qos_only ? "--qos-only " : "", kBootFile);

    Findings out;
    Strings lost;
    for (const Unnamed& each : find_unnamed(plan.user_setup, plan.wanted))
        lost.push_back(each.text());
    if (!lost.empty())
        out.push_back({kNextBootCheck, kBootFile,
                       "lacks what is live, which the next boot loses: " + first_few(lost),
                       "save it", save});
    if (const Strings changes = changes_at_boot(fs, plan); !changes.empty())
        out.push_back({kNextBootCheck, kBootFile,
                       "differs from what is live, so the next boot would " + first_few(changes),
                       "apply the file, or save what is live", save});
    return out;
}

}  // namespace

Findings check_next_boot(const Fs& fs) {
    const bool has_file = fs.exists(kBootFile);
    if (has_file && access(fs.path(kBootFile).c_str(), R_OK) != 0) {
        warn(fmt::format("{} is not compared with what is live: only root may read it", kBootFile));
        return {};
    }
    try {
        Findings out = compare(fs, has_file ? read_setup_file(fs.path(kBootFile), false) : Setup());
        // If there is no file and the unit is disabled, the operator sets the machine up in some
        // other way, so a difference is only noted.
        if (has_file || fs.exists(kEnabledUnit))
            return out;
        for (const Finding& finding : out)
            note(finding.object + " " + finding.cause);
        return {};
    } catch (const Error& error) {
        return {{kNextBootCheck, kBootFile, fmt::format("cannot be applied: {}", error.what()),
                 "put that right before the next boot"}};
    }
}

}  // namespace nvmeqos
