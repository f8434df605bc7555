// SPDX-License-Identifier: GPL-2.0
// How a command describes itself. main.cpp turns these into the command line, so only it pays
// for CLI11's headers. A new command is one new file in this directory:
//
//     int run(const Args& args) { ...; return kExitOk; }
//     Command hello() { return {.name = "hello", .summary = ..., .example = ..., .run = run}; }
//     const Registration kHello(hello);
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/base/error.h"
#include "model/base/mark.h"
#include "model/base/text.h"
#include "sys/fs.h"

namespace CLI {
class App;
}

namespace nvmeqos {

// {"FILE", "", help} is a positional argument, required unless `optional` is set.
// {"--force", "", help} is a flag. {"-w,--wait", "SECONDS", help} takes a value.
struct Option {
    std::string names;
    std::string value;
    std::string help;
    bool optional = false;
    bool repeats = false;
};

// A view of the options that CLI11 has parsed, each found by name: "--wait", "FILE". An option that
// the command does not have reads as not given.
//
// Numbers are converted by model/base/value.h, as they are in a set-up file. CLI11's conversions
// would read 010 as 8, and -1 as the largest unsigned number.
struct Args {
    Fs fs;
    const CLI::App& app;

    // main.cpp defines these three.
    bool has(const std::string& name) const;
    Strings all(const std::string& name) const;  // each value of a repeated option
    Strings options() const;                     // the long names of the options that were given

    std::string get(const std::string& name, const std::string& fallback = "") const;
    int64_t integer(const std::string& name, int64_t min, int64_t max, int64_t fallback) const;
    double seconds(const std::string& name, double min, double max, double fallback) const;
    bool json() const { return has("--json"); }
    bool dry_run() const { return has("--dry-run"); }
    // Returns the mark from the options of mark_options(). It checks the mark and prints any
    // warnings.
    std::optional<Mark> mark(const std::string& prefix = "") const;
};

struct Command {
    std::string name;  // "show", or "port set"
    std::string summary;
    std::string example;   // one or more command lines, for --help
    bool reports = false;  // takes --json
    bool writes = false;   // takes --dry-run
    std::vector<Option> options;
    int (*run)(const Args& args) = nullptr;  // returns the exit status, or throws an Error
    // If set, an argument such as "-t rdma -a ..." is a positional value and not an option.
    bool takes_pasted_options = false;
};

Option dscp_option(const std::string& prefix = "");
Option force_option();
Option if_exists_option();
// Returns --<prefix>tos and --<prefix>dscp, and --force when there is no prefix. `what` names the
// marked traffic in the help text.
std::vector<Option> mark_options(const std::string& what, const std::string& prefix = "");
std::vector<Option> operator+(std::vector<Option> first, const std::vector<Option>& second);

class Registration {
public:
    explicit Registration(Command (*make)()) noexcept;
    static std::vector<Command> commands();  // sorted by name

private:
    Command (*make_)();
    const Registration* next_;
};

}  // namespace nvmeqos
