// SPDX-License-Identifier: GPL-2.0
// Builds the command line from the registered commands, runs one, and reports its error.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cerrno>

#include "cmd/command.h"
#include "output/print.h"
#include "sys/kernel_log.h"

namespace nvmeqos {
namespace {

struct Parser {
    Command command;
    CLI::App* app = nullptr;
};

void add_root_option(CLI::App& app, std::string& root) {
    app.add_option("--root", root, "Look for /sys, /dev and /etc/nvme under DIR")->type_name("DIR");
}

void add_option(CLI::App& app, const Option& option) {
    const bool positional = !option.names.starts_with('-');
    if (!positional && option.value.empty()) {
        app.add_flag(option.names, option.help)->disable_flag_override();
        return;
    }
    CLI::Option* added = app.add_option(option.names, CLI::callback_t(), option.help);
    added->type_name(option.value)->required(positional && !option.optional);
    if (option.repeats)
        added->take_all()->allow_extra_args(positional);
}

// "port set" becomes a subcommand of "port", whose help lists the examples of all its subcommands.
Parser add_command(CLI::App& top, Command command, std::string& root) {
    const Strings words = split(command.name, " ");
    const std::string examples = "\n  " + join(split(command.example, "\n"), "\n  ");
    CLI::App* parent = &top;
    if (words.size() == 2) {
        const auto found =
            top.get_subcommands([&](CLI::App* a) { return a->check_name(words[0]); });
        parent = found.empty() ? top.add_subcommand(words[0])->footer("Examples:") : found[0];
        const std::string& before = parent->get_description();
        parent->description((before.empty() ? "" : before + "\n") + words[1] + ": " +
                            command.summary);
        parent->footer(trim(parent->get_footer()) + examples);
    }
    Parser parser{.app = parent->add_subcommand(words.back(), command.summary)};
    parser.app->footer("Example:" + examples);
    if (command.reports)
        command.options.push_back({"--json", "", "Print JSON"});
    if (command.writes)
        command.options.push_back({"--dry-run", "", "Say what would be done, and change nothing"});
    for (const Option& option : command.options)
        add_option(*parser.app, option);
    add_root_option(*parser.app, root);
    parser.command = std::move(command);
    return parser;
}

// Returns the innermost subcommand on the command line, and its full name.
std::pair<CLI::App*, std::string> chosen(CLI::App& top) {
    CLI::App* app = &top;
    std::string words = top.get_name();
    while (!app->get_subcommands().empty()) {
        app = app->get_subcommands().front();
        words.append(" ").append(app->get_name());
    }
    return {app, words};
}

// Names only the first unexpected argument, because the one after a mistyped option may be a
// secret.
Error unexpected(CLI::App& top) {
    const auto [app, words] = chosen(top);
    const Strings rest = top.remaining(true);
    const std::string first = rest.empty() ? "" : rest.front().substr(0, rest.front().find('='));
    Strings known;
    for (const CLI::App* command : app->get_subcommands({}))
        known.push_back(command->get_name());
    for (const CLI::Option* option : app->get_options()) {
        for (const std::string& name : option->get_lnames())
            known.push_back("--" + name);
    }
    const std::string best = closest(first, known);
    return {kExitUsage, "unexpected argument " + quote(first),
            best.empty() ? "see: " + words + " --help" : "did you mean " + best + "?"};
}

// Returns the arguments in reverse, as CLI11 requires. A pasted list of nvme-cli options gets a
// leading space, so that CLI11 does not parse it as one of our options.
Strings prepare_words(const Strings& words, const std::vector<Parser>& parsers) {
    Strings prepared;
    bool pasted = false;
    for (const std::string& word : words) {
        prepared.push_back(pasted && word.starts_with('-') && contains(word, " -") ? " " + word
                                                                                   : word);
        pasted = pasted || std::ranges::any_of(parsers, [&](const Parser& parser) {
                     return parser.command.takes_pasted_options && parser.command.name == word;
                 });
    }
    return {prepared.rbegin(), prepared.rend()};
}

// Adds the kernel's log messages to an EINVAL, because "Invalid argument" does not say what is
// wrong.
int run_command(const Command& command, const Args& args) {
    const KernelLog log(args.fs);
    try {
        return command.run(args);
    } catch (const Error& error) {
        const std::string logged = error.code() == EINVAL ? log.quotation() : "";
        if (logged.empty())
            throw;
        throw Error(error.status(), error.what() + ("; " + logged), error.remedy(args.options()));
    } catch (const std::bad_alloc&) {
        throw failure(command.name, "ran out of memory");
    }
}

int run(const Strings& words) {
    CLI::App top("Quality of service for NVMe over RDMA", "nvmeqos");
    top.set_version_flag("--version", "nvmeqos " NVMEQOS_VERSION);
    top.require_subcommand(0, 1);
    top.footer(
        "Each command's --help has an example.\n"
        "Exit status: 0 fine, 1 failed or found a problem, 2 bad usage or input.");
    std::string root;
    add_root_option(top, root);
    std::vector<Parser> parsers;
    for (Command& command : Registration::commands())
        parsers.push_back(add_command(top, std::move(command), root));

    try {
        top.parse(prepare_words(words, parsers));
    } catch (const CLI::Success& done) {
        return top.exit(done);
    } catch (const CLI::ExtrasError&) {
        throw unexpected(top);
    } catch (const CLI::ParseError& error) {
        throw Error(kExitUsage, error.what(), "see: " + chosen(top).second + " --help");
    }

    for (const Parser& parser : parsers) {
        if (!parser.app->parsed())
            continue;
        const int status = run_command(parser.command, {Fs(root), *parser.app});
        flush_output();
        return status;
    }
    std::cerr << top.help();
    return kExitUsage;
}

// Looks at the raw arguments, because the error may be that they could not be parsed.
int fail(const Error& error, const Strings& words) {
    const std::string line = " " + join(words, " ") + " ";
    Strings given;
    for (const std::string& word : words)
        given.push_back(word.substr(0, word.find('=')));
    report(error, given);
    for (const char* json : {" --json ", " -o json ", " -ojson ", " --output-format json ",
                             " --output-format=json "}) {
        if (contains(line, json))
            print_error_json(error, given);
    }
    return error.status();
}

}  // namespace

bool Args::has(const std::string& name) const {
    const CLI::Option* option = app.get_option_no_throw(name);
    return option != nullptr && option->count() > 0;
}

Strings Args::all(const std::string& name) const {
    return has(name) ? app.get_option(name)->results() : Strings();
}

Strings Args::options() const {
    Strings names;
    for (const CLI::Option* option : app.get_options()) {
        for (const std::string& name : option->count() > 0 ? option->get_lnames() : Strings())
            names.push_back("--" + name);
    }
    return names;
}

}  // namespace nvmeqos

int main(int argc, char** argv) {
    const nvmeqos::Strings words(argv + 1, argv + argc);
    try {
        return nvmeqos::run(words);
    } catch (const nvmeqos::Error& error) {
        return nvmeqos::fail(error, words);
    } catch (const std::exception& error) {
        return nvmeqos::fail({nvmeqos::kExitFailed, error.what(), ""}, words);
    }
}
