// SPDX-License-Identifier: GPL-2.0
// What `apply --partial` leaves out once something is missing or has failed. Nothing that it leaves
// out may give a host access that neither the file nor the live set-up gave it.
//
// So a port or a volume that cannot be changed serves on as it did, unless the file also lets more
// hosts into its subsystem. Those must not find the old disk, or the old address.
#pragma once

#include <set>

#include "model/setup/changes.h"

namespace nvmeqos {

struct LeftOut {
    Id id;
    Error reason;
};

// Has the goal keep a port or a volume as it is now, or not make it.
void keep_unchanged(Setup& goal, const Setup& live, const Id& id);

// Whether the change takes away something that must not come back. It is never left out or undone.
bool revokes_access(const Change& change, const Setup& live, const Setup& goal);

class Partial {
public:
    const std::vector<LeftOut>& left_out() const { return left_out_; }
    void leave_out(const Id& id, const Error& reason) { left_out_.push_back({id, reason}); }
    // Before an object that was missing is tried again.
    void forget(const Id& id);

    bool allows(const Change& change, const Setup& live, const Setup& goal) const;
    // For a change that is not made, whatever the reason.
    void record_skipped(const Change& change, const Setup& goal);
    // Returns the object that must not stay half changed, if any, for the caller to take back.
    std::optional<Id> fail(const Change& change, const Error& reason, const Setup& goal);

private:
    void freeze_subsystem(const std::string& subsystem, const std::string& because);
    bool allows_export(const Id& id, const Setup& live, const Setup& goal) const;

    std::vector<LeftOut> left_out_;
    std::set<Id> abandoned_;        // no more is done to these, or inside them
    std::set<std::string> frozen_;  // subsystems that get no new export, volume or host
};

}  // namespace nvmeqos
