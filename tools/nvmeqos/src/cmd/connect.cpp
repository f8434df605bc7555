// SPDX-License-Identifier: GPL-2.0
// nvmeqos parse and connect: check a connect string, and send it.
#include <fmt/core.h>

#include "cmd/command.h"
#include "model/base/address.h"
#include "model/base/json.h"
#include "model/connect/connect_words.h"
#include "output/print.h"
#include "output/table.h"
#include "sys/fabrics.h"
#include "sys/fd.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

Connect read_connect(const Args& args) {
    ConnectItems options;
    if (!args.has("STRING"))
        options.items.emplace_back("transport=rdma");
    for (const ConnectKey& key : connect_keys()) {
        const std::string option = split(key.flag, ",").back();
        if (args.has(option) && key.type == ConnectKey::Flag)
            options.items.emplace_back(key.name);
        else if (args.has(option))
            add_connect_option(options, key.name, args.get(option));
    }
    if (args.has("--tos") && args.has("--dscp"))
        throw bad_input("--tos and --dscp", "both set the same mark", "give one of them");
    for (const std::string name : {"dscp", "host_iface", "output_format"}) {
        if (const std::string option = "--" + replace_all(name, '_', '-'); args.has(option))
            add_connect_option(options, name, args.get(option));
    }

    const std::string text = join(args.all("STRING"), " ");
    Connect connect = parse_connect(text == "-" ? read_user_file(text, 1 << 20) : text,
                                    options.items, args.has("--force"));
    connect.json = connect.json || options.json || args.json();
    warn(options.warnings);
    add_host_identity(args.fs, connect);
    warn(connect.warnings);
    return connect;
}

// Returns the value that is sent for the key, or else the kernel's default, or "" if that is
// unknown.
std::string effective(const Connect& connect, const ConnectKey& key) {
    if (!connect.values.contains(key.name))
        return key.initial != nullptr ? key.initial : "";
    if (key.type == ConnectKey::Flag)
        return "yes";
    return key.type == ConnectKey::Secret ? kHidden : connect.get(key.name);
}

Json to_json(const Connect& connect) {
    Json result = Json::object();
    for (const ConnectKey& key : connect_keys()) {
        const std::string value = effective(connect, key);
        if (key.type == ConnectKey::Tos) {
            add_mark(result, "", connect.mark());
            result["ecn"] = connect.mark().ecn();
        } else if (key.type == ConnectKey::Flag) {
            result[key.name] = !value.empty();
        } else if (!value.empty()) {
            result[key.name] = key.type == ConnectKey::Int ? Json(to_signed(value)) : Json(value);
        }
    }
    return result;
}

void print_text(const Connect& connect) {
    Table table({"", ""});
    for (const ConnectKey& key : connect_keys()) {
        const std::string name = key.name;
        std::string value = effective(connect, key);
        if (key.type == ConnectKey::Tos)
            value = connect.mark().is_set() ? describe(connect.mark()).substr(4) : "not set";
        else if (name == "ctrl_loss_tmo")
            value += value == "-1" ? " (retry for ever)" : value == "0" ? " (no retry)" : " s";
        else if (!connect.values.contains(name))
            continue;
        table.add({name, value});
    }
    table.add({"sends", connect.shown_string()});
    print(table.render());
}

int run_parse(const Args& args) {
    const Connect connect = read_connect(args);
    if (connect.json)
        print_json(to_json(connect));
    else
        print_text(connect);
    return kExitOk;
}

// Adds the new controller's mark, and where it came from, to `result`. Returns the same as text.
std::string add_mark_in_force(const Fs& fs, const Connect& connect, Json& result) {
    const std::vector<Rule> rules = read_modules(fs).host ? read_rules(fs) : std::vector<Rule>();
    const Rule* rule = connect.mark().is_set() ? nullptr : find_rule(rules, connect);
    const bool by_rule = rule != nullptr && rule->tos.is_set();
    const Mark mark = by_rule ? rule->tos : connect.mark();
    add_mark(result, "", mark);
    result["ecn"] = mark.ecn();
    result["tos_from"] = or_null(by_rule ? "rule" : mark.is_set() ? "connect" : "");
    result["rule"] = or_null(by_rule ? rule->name : "");
    if (!mark.is_set())
        return "tos not set";
    return describe(mark) + (by_rule ? ", from rule " + rule->name : ", as given");
}

int run_connect(const Args& args) {
    const Connect connect = read_connect(args);
    Json result = to_json(connect);
    std::string line = connect.shown_string();
    if (!args.dry_run()) {
        const NewController made = connect_controller(args.fs, connect);
        result["controller"] = made.name;
        result["cntlid"] = made.cntlid;
        line = fmt::format("{}: connected to {} at {}, {}", made.name, connect.get("nqn"),
                           endpoint(connect.get("traddr"), connect.get("trsvcid")),
                           add_mark_in_force(args.fs, connect, result));
        if (connect.get("hostnqn").empty() ||
            connect.get("hostnqn").ends_with(":00000000-0000-0000-0000-000000000000"))
            warn(
                "this machine has no UUID, so no target can tell it by its host NQN; give it one "
                "with: nvme gen-hostnqn | sudo tee /etc/nvme/hostnqn");
    }
    if (connect.json)
        print_json(result);
    else
        print_line(line);
    return kExitOk;
}

std::vector<Option> connect_options() {
    std::vector<Option> options = {
        {.names = "STRING",
         .help = "key=value,... as the kernel takes it, an nvme-cli command, a line of "
                 "discovery.conf, or - for standard input",
         .optional = true,
         .repeats = true},
        force_option()};
    for (const ConnectKey& key : connect_keys()) {
        const bool number = key.type == ConnectKey::Int || key.type == ConnectKey::Tos;
        options.push_back(
            {key.flag, key.type == ConnectKey::Flag ? "" : (number ? "N" : "TEXT"), key.help});
        if (key.type == ConnectKey::Tos)
            options.push_back(dscp_option());
    }
    return options + std::vector<Option>{{"-f,--host-iface", "none", "Only for tcp"},
                                         {"-o,--output-format", "FORMAT", "normal or json"}};
}

Command parse() {
    return {.name = "parse",
            .summary = "Check a connect string or an nvme-cli command, and say what it means",
            .example =
                "nvmeqos parse transport=rdma,traddr=192.0.2.1,nqn=testnqn,dscp=af31\n"
                "nvmeqos parse 'nvme connect -t rdma -a 192.0.2.1 -n testnqn --tos 104'",
            .reports = true,
            .options = connect_options(),
            .run = run_parse,
            .takes_pasted_options = true};
}

Command connect() {
    return {.name = "connect",
            .summary = "Connect to a subsystem, by string or with nvme-cli's options",
            .example =
                "nvmeqos connect -t rdma -a 192.0.2.1 -n testnqn --dscp af31\n"
                "nvmeqos connect transport=rdma,traddr=192.0.2.1,nqn=testnqn,tos=104",
            .reports = true,
            .writes = true,
            .options = connect_options(),
            .run = run_connect,
            .takes_pasted_options = true};
}

const Registration kParse(parse);
const Registration kConnect(connect);

}  // namespace
}  // namespace nvmeqos
