// SPDX-License-Identifier: GPL-2.0
#include "output/print.h"

#include <fmt/core.h>

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>

#include "model/base/json.h"
#include "model/base/text.h"

namespace nvmeqos {
namespace {

constexpr size_t kLongestMessage = 800;

bool has_printed = false;

std::string as_message(const std::string& text) {
    return shortened(redact(text), kLongestMessage);
}

void message_line(const char* prefix, const std::string& message) {
    std::fflush(stdout);  // keeps the order if stdout and stderr are the same file
    std::fprintf(stderr, "%s%s\n", prefix, printable(as_message(message)).c_str());
}

std::string scaled(double value, double step, const Strings& units) {
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < units.size(); unit++)
        value /= step;
    std::string number = fmt::format("{:.{}f}", value, value < 99.95 ? 1 : 0);
    if (number.ends_with(".0"))
        number.resize(number.size() - 2);
    return number + units[unit];
}

}  // namespace

void print(const std::string& text) {
    has_printed = true;
    std::fwrite(text.data(), 1, text.size(), stdout);
}

void print_line(const std::string& line) {
    print(printable(line) + "\n");
}

void print_json(const Json& value) {
    print(format_json(value) + "\n");
}

void flush_output() {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        throw os_failure("standard output", errno);
}

void note(const std::string& message) {
    message_line("nvmeqos: ", message);
}

void warn(const std::string& message) {
    message_line("nvmeqos: warning: ", message);
}

void warn(const Warnings& warnings) {
    for (const std::string& message : warnings)
        warn(message);
}

void report(const Error& error, const Strings& given, const std::string& prefix) {
    note(prefix + error.what());
    for (const std::string& line : split(error.remedy(given), "\n"))
        message_line("  ", line);
}

Json error_json(const Error& error, const Strings& given) {
    return Json::object({{"message", as_message(error.what())},
                         {"remedy", or_null(as_message(error.remedy(given)))},
                         {"status", error.status()}});
}

void print_error_json(const Error& error, const Strings& given) {
    if (!has_printed)
        print_json(Json::object({{"error", error_json(error, given)}}));
}

// Reads /dev/tty, because standard input may be the set-up file.
bool confirm(const std::string& question) {
    std::ifstream terminal;
    if (isatty(STDERR_FILENO) != 0)
        terminal.open("/dev/tty");
    if (!terminal.is_open())
        return true;
    fmt::print(stderr, "{} [y/N] ", question);
    std::string answer;
    std::getline(terminal, answer);
    return contains(Strings{"y", "yes"}, lower(trim(answer)));
}

void add_mark(Json& object, const std::string& prefix, Mark mark) {
    object[prefix + "tos"] = mark.tos;
    object[prefix + "dscp"] = mark.dscp();
}

std::string human_count(double count) {
    return scaled(count, 1000, {"", "k", "M", "G", "T", "P", "E"});
}

std::string human_bytes(double bytes) {
    return scaled(bytes, 1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"});
}

std::string human_time(double seconds) {
    return scaled(seconds * 1e6, 1000, {" us", " ms", " s"});
}

}  // namespace nvmeqos
