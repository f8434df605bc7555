// SPDX-License-Identifier: GPL-2.0
#include "sys/overrides.h"

#include <fmt/core.h>

#include <set>

#include "model/base/address.h"
#include "sys/configfs.h"

namespace nvmeqos {
namespace {

// Each line holds an attribute's path, the value that was written and the value that was read back.
// They are separated by tabs, which no name or value contains. Like configfs, the file does not
// survive a reboot.
constexpr const char* kRecordFile = "overrides";

using Records = std::map<std::string, std::string>;

Records read_records(const Fs& fs) {
    Records records;
    for (const std::string& line : split(read_run_file(fs, kRecordFile), "\n"))
        records[line.substr(0, line.find('\t'))] = line.substr(line.find('\t') + 1);
    return records;
}

std::string record_of(const std::string& asked, const std::string& became) {
    return trim(asked + "\t" + became);
}

// Returns the objects that the changes affected. An export counts as its port, because the kernel
// adjusts a port's parameters when it starts listening.
std::set<Id> touched_by(const Changes& made) {
    std::set<Id> ids;
    for (const Change& change : made) {
        if (change.op != Change::Remove && !is_qos(change.id.kind))
            ids.insert(change.id.kind == Kind::Export ? change.id.owner_id() : change.id);
    }
    return ids;
}

std::set<std::pair<Id, std::string>> not_written(const Changes& planned, const Changes& made) {
    std::set<std::pair<Id, std::string>> attributes;
    for (const Change& change : planned)
        attributes.emplace(change.id, change.attribute);
    for (const Change& change : made)
        attributes.erase({change.id, change.attribute});
    return attributes;
}

// Linux prints some numbers in hexadecimal.
bool is_same_number(Kind kind, const std::string& name, const std::string& a,
                    const std::string& b) {
    return schema(kind).find(name) == nullptr && to_unsigned(a) && to_unsigned(a) == to_unsigned(b);
}

}  // namespace

void accept_overrides(const Fs& fs, const Setup& live, Setup& wanted) {
    const Records records = read_records(fs);
    for (auto& [id, values] : wanted) {
        for (auto& [name, value] : values) {
            const std::string now = value_of(live, id, name);
            if (now == value || !live.contains(id))
                continue;
            const auto record = records.find(id.path() + "/" + name);
            if ((record != records.end() && record->second == record_of(value, now)) ||
                is_same_number(id.kind, name, value, now))
                value = now;
        }
    }
}

Warnings record_overrides(const Fs& fs, const Setup& wanted, const Changes& planned,
                          const Changes& made) {
    const Records before = read_records(fs);
    const auto failed = not_written(planned, made);
    Records records = before;
    Warnings warnings;
    for (const Change& change : made)
        records.erase(change.id.path() + "/" + change.attribute);
    for (const Id& id : touched_by(made)) {
        if (!wanted.contains(id))
            continue;
        const Values now = read_values(fs, id);
        const auto address = to_address(value_of(wanted, id, "addr_traddr"));
        for (const auto& [name, asked] : wanted.at(id)) {
            if (is_secret(name) || name == "enable" || means_unspecified(id.kind, name, asked) ||
                !now.contains(name) || failed.contains({id, name}))
                continue;
            const std::string path = id.path() + "/" + name;
            // A port with a wildcard address learns its device, and may lose T10-PI, only when a
            // host connects.
            if (name == "param_pi_enable" && asked == "1" && address && address->is_any())
                records[path] = record_of(asked, "0");
            if (now.at(name) == asked || is_same_number(id.kind, name, asked, now.at(name)))
                continue;
            if (name != "addr_treq")  // resolve() already predicts addr_treq
                records[path] = record_of(asked, now.at(name));
            warnings.push_back(fmt::format("{}: {} makes {} {}, not {}; that counts as applied",
                                           id.label(), name == "addr_treq" ? "TLS" : "the kernel",
                                           name, quote(now.at(name)), quote(asked)));
        }
    }
    if (records != before) {
        std::string text;
        for (const auto& [path, record] : records)
            text.append(path).append("\t").append(record).append("\n");
        write_run_file(fs, kRecordFile, text);
    }
    return warnings;
}

}  // namespace nvmeqos
