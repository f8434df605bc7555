// SPDX-License-Identifier: GPL-2.0
#include "output/changes.h"

#include <fmt/core.h>

#include <array>

#include "model/base/json.h"
#include "output/print.h"

namespace nvmeqos {
namespace {

Json to_json(const Change& change) {
    constexpr std::array kOps = {"add", "set", "remove"};
    Json item = Json::object(
        {{"op", kOps.at(change.op)}, {"object", change.id.label()}, {"path", change.id.path()}});
    if (change.op != Change::Set)
        return item;
    const auto shown = [&](const std::string& value) {
        return is_secret(change.attribute) && !value.empty() ? kHidden : value;
    };
    item["attribute"] = change.attribute;
    item["value"] = shown(change.value);
    item["old"] = change.old ? Json(shown(*change.old)) : Json();
    return item;
}

bool is_shown(const Change& change) {
    return change.op != Change::Remove || !change.id.is_builtin();
}

Json changes_json(const Changes& changes) {
    Json list = Json::array();
    for (const Change& change : changes) {
        const Id& id = change.id;
        if (change.op == Change::Move) {
            list.push_back(to_json({.op = Change::Remove, .id = {id.kind, change.from, id.name}}));
            list.push_back(to_json({.op = Change::Add, .id = id}));
        } else if (is_shown(change)) {
            list.push_back(to_json(change));
        }
    }
    return Json::object({{"changes", list}});
}

}  // namespace

void print_changes(const Changes& changes, bool json, bool dry_run) {
    if (json) {
        print_json(changes_json(changes));
        return;
    }
    for (const Change& change : changes) {
        if (is_shown(change))
            print_line((dry_run ? "would " : "") + describe(change));
    }
    if (changes.empty())
        print_line("nothing to change");
}

void print_outcome(const Outcome& outcome, bool json, bool dry_run) {
    constexpr size_t kMaxLines = 20;
    if (!json)
        print_changes(outcome.changes, false, dry_run);
    Json unnamed = Json::array(), left_out = Json::array();
    for (const Unnamed& each : outcome.unnamed) {
        if (unnamed.size() < kMaxLines)
            note("not in the file, and kept without --prune: " + each.text());
        unnamed.push_back(
            Json::object({{"object", each.id.label()},
                          {"path", each.id.path()},
                          {"attribute", or_null(each.attribute)},
                          {"value", each.attribute.empty() ? Json() : Json(each.value)}}));
    }
    if (!json && outcome.unnamed.size() > kMaxLines)
        note(fmt::format("and {} more, which --json lists", outcome.unnamed.size() - kMaxLines));
    for (const LeftOut& each : outcome.left_out) {
        Json item = error_json(each.reason, {"--wait"});
        item["path"] = each.id.path();
        left_out.push_back(std::move(item));
    }
    if (!json)
        return;
    Json result = changes_json(outcome.changes);
    result["unnamed"] = std::move(unnamed);
    result["cut_off"] = outcome.cut_off;
    result["left_out"] = std::move(left_out);
    print_json(result);
}

}  // namespace nvmeqos
