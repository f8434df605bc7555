// SPDX-License-Identifier: GPL-2.0
// Properties of apply's plan, on a simulated configfs that refuses what the kernel refuses.
#include "model/setup/changes.h"

#include <gtest/gtest.h>

#include "dice.h"
#include "model/setup/setup_file.h"

namespace nvmeqos {
namespace {

using Tree = nvmeqos::Setup;  // GoogleTest uses the name Setup inside a test

Values fresh(Kind kind) {
    Values values;
    for (const Attribute& attribute : schema(kind).attributes) {
        if (attribute.initial != nullptr && attribute.name != "addr_tsas")
            values[attribute.name] = attribute.initial;
    }
    return values;
}

bool in_service(const Tree& kernel, const Id& id) {
    return id.kind == Kind::Port ? !members(kernel, Kind::Export, id.name).empty()
                                 : value_of(kernel, id, "enable") == "1";
}

// Returns why the kernel could never be in this state, or "".
std::string impossible(const Tree& kernel) {
    std::map<std::string, int> claims;
    for (const auto& [id, values] : kernel) {
        const Schema& type = schema(id.kind);
        if ((type.owner && !kernel.contains(id.owner_id())) ||
            (type.links_to && !kernel.contains({*type.links_to, "", id.name})))
            return id.label() + " dangles";
        if (id.kind == Kind::AllowedHost &&
            value_of(kernel, id.owner_id(), "attr_allow_any_host") == "1")
            return id.label() + " with any host allowed";
        if (id.kind == Kind::Subsystem &&
            to_signed(values.at("attr_cntlid_min")) > to_signed(values.at("attr_cntlid_max")))
            return id.label() + " has no controller ids";
        if (id.kind == Kind::Class && values.at("dscp") != "-1")
            claims["dscp " + values.at("dscp")]++;
        if (is_membership(id.kind))
            claims[type.noun + " " + id.name]++;
        if (id.kind == Kind::Port && in_service(kernel, id))
            claims["address " + values.at("addr_traddr")]++;
    }
    for (const auto& [claim, count] : claims) {
        if (count > 1)
            return claim + " twice";
    }
    return "";
}

void perform(Tree& kernel, const Changes& changes) {
    for (const Change& change : changes) {
        const Id& id = change.id;
        bool allowed = kernel.contains(id) == (change.op != Change::Add);
        if (change.op == Change::Add) {
            kernel[id] = fresh(id.kind);
        } else if (change.op == Change::Move) {
            allowed = kernel.erase({id.kind, change.from, id.name}) == 1 &&
                      kernel.emplace(id, Values()).second;
        } else if (change.op == Change::Remove) {
            kernel.erase(id);
        } else {
            allowed = allowed &&
                      !(schema(id.kind).find(change.attribute)->locked && in_service(kernel, id));
            kernel[id][change.attribute] = change.value;
        }
        if (const std::string why = impossible(kernel); !allowed || !why.empty())
            throw std::logic_error("the kernel refuses to " + describe(change) + ": " + why);
    }
}

// Few names and values, so that two set-ups often clash.
Tree random_setup(Dice& dice) {
    Tree setup;
    for (const std::string name : {"1", "2"}) {
        setup[{Kind::Host, "", name}] = {};
        if (dice.often()) {
            setup[{Kind::Class, "", name}] = {
                {dice.pick({"dscp", "weight"}), dice.pick({"8", "26"})}};
            if (dice.often())
                setup[{Kind::ClassHost, name, dice.pick({"1", "2", "3"})}] = {};
            if (dice.often())
                setup[{Kind::ClassNamespace, name, dice.pick({"1@1", "2@1", "1@2"})}] = {};
        }
        if (dice.often()) {
            const std::string first = dice.pick({"1", "5"});
            const std::string open = dice.pick({"0", "0", "1"});
            setup[{Kind::Subsystem, "", name}] = {{"attr_allow_any_host", open},
                                                  {"attr_cntlid_min", first + "0"},
                                                  {"attr_cntlid_max", first + "9"}};
            setup[{Kind::Namespace, name, dice.pick({"1", "2"})}] = {
                {"device_path", dice.pick({"/dev/a", "/dev/b"})},
                {"enable", dice.pick({"0", "1", "1"})}};
            if (open == "0")
                setup[{Kind::AllowedHost, name, dice.pick({"1", "2"})}] = {};
        }
        if (dice.often())
            setup[{Kind::PortQos, "", name}] = {{"tos", dice.pick({"0", "96"})}};
    }
    for (const std::string port : {"1", "2"}) {
        if (!dice.often())
            continue;
        setup[{Kind::Port, "", port}] = {{"addr_trtype", "rdma"},
                                         {"addr_adrfam", "ipv4"},
                                         {"addr_trsvcid", "4420"},
                                         {"addr_traddr", "192.0.2." + dice.pick({"1", "2", "3"})}};
        for (const Id& subsystem : members(setup, Kind::Subsystem)) {
            if (dice.often())
                setup[{Kind::Export, port, subsystem.name}] = {};
        }
    }
    return setup;
}

Changes plan(const Tree& live, const Tree& wanted, bool prune) {
    const Tree goal = resolve(live, wanted, prune);
    require_restartable(live, wanted, goal);
    return changes_between(live, goal);
}

struct Trial {
    Tree live, wanted, after;
    bool prune = false;
    Changes changes;
};

// One valid set-up applied over another.
const std::vector<Trial>& trials() {
    static const std::vector<Trial> all = [] {
        std::vector<Trial> found;
        for (unsigned seed = 0; found.size() < 300; seed++) {
            Dice dice(seed);
            Trial trial{.wanted = random_setup(dice), .prune = found.size() % 2 == 0};
            try {
                perform(trial.live, plan({}, random_setup(dice), false));
                trial.changes = plan(trial.live, trial.wanted, trial.prune);
            } catch (const Error&) {
                continue;
            }
            perform(trial.after = trial.live, trial.changes);
            found.push_back(std::move(trial));
        }
        return found;
    }();
    return all;
}

TEST(Changes, ReachTheFileAndThenStop) {
    for (const Trial& trial : trials()) {
        for (const auto& [id, values] : trial.wanted) {
            ASSERT_TRUE(trial.after.contains(id)) << id.label();
            for (const auto& [name, value] : values)
                ASSERT_EQ(value_of(trial.after, id, name), value) << id.label() << " " << name;
        }
        ASSERT_TRUE(!trial.prune || trial.after.size() == trial.wanted.size());
        ASSERT_TRUE(plan(trial.after, trial.wanted, trial.prune).empty());
    }
}

TEST(Changes, LeaveAloneWhatStaysTheSame) {
    for (const Trial& trial : trials()) {
        for (const Change& change : trial.changes) {
            const Id id = change.id.kind == Kind::Export ? change.id.owner_id() : change.id;
            const bool stays = trial.live.contains(change.id) && trial.after.contains(change.id);
            ASSERT_FALSE(stays && trial.live.at(id) == trial.after.at(id)) << describe(change);
            ASSERT_TRUE(trial.prune || trial.after.contains(change.id) || is_membership(id.kind))
                << describe(change);
        }
    }
}

TEST(Changes, NeverLeaveAMovingListingWithoutAnOwner) {
    int moves = 0;
    for (const Trial& trial : trials()) {
        for (const Change& change : trial.changes) {
            moves += change.op == Change::Move ? 1 : 0;
            ASSERT_FALSE(change.op == Change::Remove && is_membership(change.id.kind) &&
                         owners_of(trial.after, change.id.kind).contains(change.id.name))
                << describe(change);
        }
    }
    EXPECT_GT(moves, 10);
}

TEST(Changes, AreFinishedByASecondRunAfterAKill) {
    for (const Trial& trial : trials()) {
        Tree killed = trial.live;
        for (const Change& change : trial.changes) {
            perform(killed, {change});
            Tree finished = killed;
            perform(finished, plan(killed, trial.wanted, trial.prune));
            ASSERT_TRUE(finished == trial.after) << "killed after: " << describe(change);
        }
    }
}

TEST(Changes, CanBeTakenBackFromAnyPoint) {
    for (const Trial& trial : trials()) {
        Tree reached = trial.live;
        for (size_t done = 0; done < trial.changes.size(); done++) {
            perform(reached, {trial.changes[done]});
            Tree undone = reached;
            for (size_t i = done + 1; i-- > 0;)
                perform(undone, inverse(trial.changes[i]));
            ASSERT_TRUE(undone == trial.live) << "failed after: " << describe(trial.changes[done]);
        }
    }
}

TEST(SetupFile, SavedAndLoadedGivesTheSameSetup) {
    for (const Trial& trial : trials()) {
        Warnings warnings;
        const std::string text = save_setup(trial.after);
        Tree restored;
        perform(restored, plan({}, load_setup("saved", text, false, warnings), false));
        ASSERT_TRUE(restored == trial.after) << text;
    }
}

}  // namespace
}  // namespace nvmeqos
