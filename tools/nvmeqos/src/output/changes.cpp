// SPDX-License-Identifier: GPL-2.0
#include "output/changes.h"

#include <array>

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
    item.set("attribute", change.attribute).set("value", shown(change.value));
    item.set("old", change.old ? Json(shown(*change.old)) : Json());
    return item;
}

}  // namespace

void print_changes(const Changes& changes, bool json, bool dry_run) {
    Json list = Json::array();
    for (const Change& change : changes) {
        if (change.op == Change::Remove && change.id.is_builtin())
            continue;
        if (json && change.op == Change::Move) {
            const Id& id = change.id;
            list.push(to_json({.op = Change::Remove, .id = {id.kind, change.from, id.name}}));
            list.push(to_json({.op = Change::Add, .id = id}));
        } else if (json) {
            list.push(to_json(change));
        } else {
            print_line((dry_run ? "would " : "") + describe(change));
        }
    }
    if (json)
        print_json(Json::object({{"changes", list}}));
    else if (changes.empty())
        print_line("nothing to change");
}

}  // namespace nvmeqos
