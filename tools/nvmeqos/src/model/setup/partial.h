// SPDX-License-Identifier: GPL-2.0
// Decides what `apply --partial` skips once something is missing or has failed. Skipping must never
// give a host access that neither the file nor the live set-up gave it.
//
// So a port or a volume that cannot be changed keeps its old settings and stays in service, unless
// the file also allows more hosts on its subsystem. Those hosts must not reach the old disk or the
// old address.
#pragma once

#include <set>

#include "model/setup/changes.h"

namespace nvmeqos {

struct LeftOut {
    Id id;
    Error reason;
};

// Changes the goal so that a port or a volume keeps its live settings, or is not created.
void keep_unchanged(Setup& goal, const Setup& live, const Id& id);

// Returns whether the change removes access that must not return. Such a change is never skipped or
// rolled back.
bool revokes_access(const Change& change, const Setup& live, const Setup& goal);

class Partial {
public:
    const std::vector<LeftOut>& left_out() const { return left_out_; }
    void leave_out(const Id& id, const Error& reason) { left_out_.push_back({id, reason}); }
    // Call this before retrying an object that was missing.
    void forget(const Id& id);

    bool allows(const Change& change, const Setup& live, const Setup& goal) const;
    // Call this for every change that is not made, whatever the reason.
    void record_skipped(const Change& change, const Setup& goal);
    // Records a failure. Returns the object that the caller must roll back, if it may not stay half
    // changed.
    std::optional<Id> fail(const Change& change, const Error& reason, const Setup& goal);

private:
    void freeze_subsystem(const std::string& subsystem, const std::string& because);
    bool allows_export(const Id& id, const Setup& live, const Setup& goal) const;

    std::vector<LeftOut> left_out_;
    std::set<Id> abandoned_;        // no more changes are made to these or inside them
    std::set<std::string> frozen_;  // subsystems that get no new export, volume or host
};

}  // namespace nvmeqos
