// SPDX-License-Identifier: GPL-2.0
#include "model/connect/connect_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/base/value.h"

namespace nvmeqos {
namespace {

constexpr const char* kSpace = " \t\r\n";

struct CliOption {
    std::string name;  // the connect key; empty for an option that is ignored
    Strings spellings;
    bool takes_value;
};

const std::vector<CliOption>& cli_options() {
    static const std::vector<CliOption> options = [] {
        std::vector<CliOption> all = {{"dscp", {"--dscp"}, true},
                                      {"host_iface", {"-f", "--host-iface"}, true},
                                      {"output_format", {"-o", "--output-format"}, true},
                                      {"hdr_digest", {"-g", "--hdr-digest"}, false},
                                      {"data_digest", {"-G", "--data-digest"}, false},
                                      {"tls", {"--tls"}, false},
                                      {"", {"-v", "-vv", "--verbose", "--quiet"}, false},
                                      {"", {"-p", "--persistent"}, false}};
        for (const ConnectKey& key : connect_keys())
            all.push_back({key.name, split(key.flag, ","), key.type != ConnectKey::Flag});
        return all;
    }();
    return options;
}

const CliOption* find_option(const std::string& spelling) {
    const auto found = std::ranges::find_if(cli_options(), [&](const CliOption& option) {
        return contains(option.spellings, replace_all(spelling, '_', '-'));
    });
    return found == cli_options().end() ? nullptr : &*found;
}

// Drops comment lines, and joins lines that end in a backslash. A leading "# " before a command is
// root's prompt and not a comment.
Strings command_lines(const std::string& text) {
    Strings lines;
    bool continued = false;
    for (std::string line : split(text, "\r\n")) {
        if (line.starts_with("$ ") || line.starts_with("# nvme ") || line.starts_with("# sudo "))
            line = trim(line.substr(1));
        if (line.starts_with('#'))
            continue;
        if (!continued)
            lines.emplace_back();
        continued = line.ends_with('\\');
        lines.back() += line.substr(0, line.size() - (continued ? 1 : 0)) + " ";
    }
    return lines;
}

// Splits the line as a shell would, but expands nothing.
Strings shell_words(const std::string& line) {
    Strings words;
    char open_quote = 0;
    bool in_word = false;
    for (const char c : line) {
        if (open_quote == 0 && !in_word && c == '#')
            break;
        if (open_quote == 0 && (c == ' ' || c == '\t')) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true))
            words.emplace_back();
        if (open_quote != '\'' && (c == '$' || c == '`'))
            throw bad_input("the command",
                            "has a variable or a substitution, which only a shell knows",
                            "put its value in its place");
        if (open_quote == 0 && contains(";|&<>", std::string(1, c)))
            throw bad_input("the command", fmt::format("goes on after \"{}\"", c),
                            "paste the nvme command alone");
        if (c == open_quote)
            open_quote = 0;
        else if (open_quote == 0 && (c == '\'' || c == '"'))
            open_quote = c;
        else
            words.back() += c;
    }
    if (open_quote != 0)
        throw bad_input("the command", "has a quotation mark that is never closed");
    return words;
}

bool is_program(const std::string& word) {
    return word == "sudo" || word == "nvme" || word.ends_with("/nvme") || word == "nvmeqos";
}

bool is_command(const Strings& lines) {
    const Strings words = lines.empty() ? Strings() : split(lines[0], kSpace);
    return !words.empty() && (words[0].starts_with('-') || is_program(words[0]));
}

// Names only the option, because the word after a mistyped option may be a secret.
Error unknown_option(const std::string& spelling) {
    Strings known;
    for (const CliOption& option : cli_options())
        known.push_back(option.spellings.back());
    if (!spelling.starts_with('-'))
        return bad_input("the command", "has a word that is neither an option nor its value");
    const std::string best = closest(spelling, known);
    return bad_input(quote(spelling), "unknown option",
                     best.empty() ? "see: nvmeqos connect --help" : "did you mean " + best + "?");
}

ConnectItems read_command(const std::string& line) {
    const Strings words = shell_words(line);
    auto word = std::ranges::find_if_not(words, is_program);
    const bool connects = word != words.end() && *word == "connect";
    if (word != words.end() && *word == "connect-all")
        throw bad_input("connect-all",
                        "connects to all that a discovery service lists, which only nvme-cli does",
                        "run it with nvme-cli; `nvmeqos rule set` marks those connections");
    if (connects || (word != words.end() && *word == "discover"))
        ++word;

    ConnectItems result{.defaults = {{"transport", "rdma"}}};
    if (!connects)
        result.defaults["nqn"] = kDiscoveryNqn;
    for (; word != words.end(); ++word) {
        // --key=value, --key value, -kvalue or -k value
        const size_t end = word->starts_with("--") || *word == "-vv" ? word->find('=') : 2;
        const CliOption* option = find_option(word->substr(0, end));
        if (option == nullptr || (!option->takes_value && end < word->size()))
            throw unknown_option(word->substr(0, end));
        std::string value = end < word->size() ? word->substr(end) : "";
        if (value.starts_with('='))
            value.erase(0, 1);
        else if (option->takes_value && value.empty() && ++word == words.end())
            throw bad_input(option->spellings.back(), "needs a value");
        else if (option->takes_value && value.empty())
            value = *word;
        if (option->takes_value)
            add_connect_option(result, option->name, value);
        else if (!option->name.empty())
            result.items.push_back(option->name);
    }
    return result;
}

// Splits at a space only if a known key follows. sysfs and `nvme list-subsys` have separated keys
// with spaces, but an NQN may hold a space too.
Strings split_at_keys(const std::string& item) {
    const Strings flags = {"duplicate_connect", "disable_sqflow"};
    Strings pieces;
    size_t start = 0;
    for (size_t at = item.find_first_of(kSpace); at != item.npos;
         at = item.find_first_of(kSpace, at + 1)) {
        const size_t end = item.find_first_of("= \t", at + 1);
        const CliOption* option = find_option("--" + lower(item.substr(at + 1, end - at - 1)));
        const bool has_value = end != item.npos && item[end] == '=';
        const bool is_key = option != nullptr && (has_value || contains(flags, option->name));
        if (!is_key || trim(item.substr(start, at - start)).ends_with('='))
            continue;
        pieces.push_back(trim(item.substr(start, at - start)));
        start = at;
    }
    pieces.push_back(trim(item.substr(start)));
    return pieces;
}

// Extracts the connect string from nvme-cli's log line "connect ctrl, 'nqn=...'".
std::string without_log_line(const std::string& text) {
    constexpr std::string_view kLogged = "connect ctrl, '";
    const size_t found = text.find(kLogged);
    if (found == text.npos)
        return text;
    const size_t start = found + kLogged.size();
    return text.substr(start, text.find('\'', start) - start);
}

}  // namespace

void add_connect_option(ConnectItems& to, const std::string& name, const std::string& value) {
    const Strings zero_is_none = {"nr_io_queues", "queue_size", "reconnect_delay"};
    const Strings zero_differs = {"keep_alive_tmo", "fast_io_fail_tmo"};
    const bool zero = to_signed(trim(value)) == 0;
    if (name == "output_format") {
        if (!contains(Strings{"json", "normal"}, lower(value)))
            throw bad_input("--output-format", quote(value) + " is neither json nor normal");
        to.json = lower(value) == "json";
    } else if (zero && contains(zero_differs, name)) {
        to.warnings.push_back(fmt::format(
            "as in nvme-cli, --{} 0 leaves the default; {}=0 in a connect string sends the 0",
            replace_all(name, '_', '-'), name));
    } else if (!(zero && contains(zero_is_none, name)) && (value != "none" || name == "nqn")) {
        to.items.push_back(name + "=" + value);
    }
}

ConnectItems read_connect_text(const std::string& text) {
    const Strings lines = command_lines(text);
    if (is_command(lines) && !contains(text, "connect ctrl, '")) {
        if (lines.size() > 1)
            throw bad_input("the commands", fmt::format("there are {} of them", lines.size()),
                            "give one line at a time");
        return read_command(lines[0]);
    }

    // These mean "not given". The kernel puts them in discovery events, and udev passes them on.
    const Strings not_given = {"host_traddr=none", "host_iface=none", "trsvcid=none"};
    ConnectItems result;
    for (const std::string& item : split(without_log_line(text), ",\r\n")) {
        for (const std::string& piece : split_at_keys(item)) {
            if (!contains(not_given, piece))
                result.items.push_back(piece);
        }
    }
    return result;
}

}  // namespace nvmeqos
