// SPDX-License-Identifier: GPL-2.0
// nvmeqos parse and connect: check a connect string, and send it.
#include <fmt/core.h>

#include "cmd/command.h"
#include "model/address.h"
#include "model/connect.h"
#include "output/print.h"
#include "output/table.h"
#include "sys/fabrics.h"
#include "sys/fd.h"

namespace nvmeqos {
namespace {

Connect read_connect(const Args& args) {
    Strings overrides;
    for (const ConnectKey& key : connect_keys()) {
        const std::string option = split(key.flag, ",").back();
        if (args.has(option))
            overrides.push_back(key.name +
                                (key.type == ConnectKey::Flag ? "" : "=" + args.get(option)));
    }
    if (args.has("--tos") && args.has("--dscp"))
        throw bad_input("--tos and --dscp", "both set the same mark", "give one of them");
    if (args.has("--dscp"))
        overrides.push_back("dscp=" + args.get("--dscp"));
    if (!args.has("STRING"))
        overrides.insert(overrides.begin(), "transport=rdma");

    const std::string text = args.get("STRING");
    Connect connect = parse_connect(text == "-" ? read_user_file(text, 1 << 20) : text, overrides,
                                    args.has("--force"));
    add_host_identity(args.fs, connect);
    warn(connect.warnings);
    return connect;
}

// What the key will be, whether it is sent or the kernel's default; "" if that is not known.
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
        if (key.type == ConnectKey::Tos)
            add_mark(result, "", connect.mark()).set("ecn", connect.mark().ecn());
        else if (key.type == ConnectKey::Flag)
            result.set(key.name, !value.empty());
        else if (!value.empty())
            result.set(key.name, key.type == ConnectKey::Int ? Json(to_signed(value)) : value);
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
    if (args.json())
        print_json(to_json(connect));
    else
        print_text(connect);
    return kExitOk;
}

int run_connect(const Args& args) {
    const Connect connect = read_connect(args);
    Json result = to_json(connect);
    std::string line = connect.shown_string();
    if (!args.dry_run()) {
        const NewController made = connect_controller(args.fs, connect);
        result.set("controller", made.name).set("cntlid", made.cntlid);
        line = fmt::format("{}: connected to {} at {}, {}{}", made.name, connect.get("nqn"),
                           endpoint(connect.get("traddr"), connect.get("trsvcid")),
                           connect.mark().is_set() ? "" : "tos ", describe(connect.mark()));
    }
    if (args.json())
        print_json(result);
    else
        print_line(line);
    return kExitOk;
}

std::vector<Option> string_options(bool optional) {
    return {{.names = "STRING",
             .help = "key=value,... as the kernel takes it, or - to read it from standard input",
             .optional = optional},
            force_option()};
}

Command parse() {
    return {.name = "parse",
            .summary = "Check a connect string and say what it means",
            .example = "nvmeqos parse transport=rdma,traddr=192.0.2.1,nqn=testnqn,dscp=af31",
            .reports = true,
            .options = string_options(false),
            .run = run_parse};
}

Command connect() {
    std::vector<Option> options = string_options(true);
    for (const ConnectKey& key : connect_keys()) {
        const bool number = key.type == ConnectKey::Int || key.type == ConnectKey::Tos;
        options.push_back(
            {key.flag, key.type == ConnectKey::Flag ? "" : (number ? "N" : "TEXT"), key.help});
        if (key.type == ConnectKey::Tos)
            options.push_back(dscp_option());
    }
    return {.name = "connect",
            .summary = "Connect to a subsystem, by string or with nvme-cli's options",
            .example =
                "nvmeqos connect -t rdma -a 192.0.2.1 -n testnqn --dscp af31\n"
                "nvmeqos connect transport=rdma,traddr=192.0.2.1,nqn=testnqn,tos=104",
            .reports = true,
            .writes = true,
            .options = options,
            .run = run_connect};
}

const Registration kParse(parse);
const Registration kConnect(connect);

}  // namespace
}  // namespace nvmeqos
