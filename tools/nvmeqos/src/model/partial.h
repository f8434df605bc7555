// SPDX-License-Identifier: GPL-2.0
// What `apply --partial` leaves out once something is missing or has failed. Nothing that it leaves
// out may give a host access that neither the file nor the live set-up gave it.
#pragma once

#include <set>

#include "model/changes.h"

namespace nvmeqos {

struct LeftOut {
    Id id;
    Error reason;
};

// Has the goal keep a port or a volume as it is now, or not make it. Exports that the goal takes
// off the port still go.
void keep_as_live(Setup& goal, const Setup& live, const Id& id);

// Whether the change takes away something that the goal does not have. That is never left out, and
// never taken back.
bool withdraws(const Change& change, const Setup& goal);

class Partial {
public:
    const std::vector<LeftOut>& left_out() const { return left_out_; }
    void leave_out(const Id& id, const Error& reason) { left_out_.push_back({id, reason}); }
    // Before an object that was missing is tried again.
    void forget(const Id& id);

    bool allows(const Change& change, const Setup& live, const Setup& goal) const;
    // Returns the object, if any, that must not stay half changed. The caller takes its changes
    // back.
    std::optional<Id> fail(const Change& change, const Error& reason, const Setup& goal);

private:
    void withhold(const std::string& subsystem, const std::string& because);

    std::vector<LeftOut> left_out_;
    std::set<Id> abandoned_;          // no more is done to these, or inside them
    std::set<std::string> withheld_;  // subsystems that get no new export and no new volume
};

}  // namespace nvmeqos
