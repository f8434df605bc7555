// SPDX-License-Identifier: GPL-2.0
// Results go to stdout and messages to stderr.
#pragma once

#include <string>

#include "model/base/error.h"
#include "model/base/json_fwd.h"
#include "model/base/mark.h"
#include "model/base/text.h"

namespace nvmeqos {

// Prints the text unchanged. Pass untrusted names through printable() first.
void print(const std::string& text);
void print_line(const std::string& line);  // made printable, with a newline
void print_json(const Json& value);
// Throws if writing to stdout failed.
void flush_output();

// These make their text printable and hide secrets in it.
void note(const std::string& message);
void warn(const std::string& message);
void warn(const Warnings& warnings);
// `given` lists the options on the command line.
void report(const Error& error, const Strings& given = {}, const std::string& prefix = "");
Json error_json(const Error& error, const Strings& given);
// Prints the error for --json, unless a result has been printed already.
void print_error_json(const Error& error, const Strings& given);

// Asks on the terminal. Without one, the answer is yes.
bool confirm(const std::string& question);

// Adds <prefix>tos and <prefix>dscp to an object; both are -1 when the mark is not set.
void add_mark(Json& object, const std::string& prefix, Mark mark);

std::string human_count(double count);   // "950", "12.3k"
std::string human_bytes(double bytes);   // "512 B", "1.5 MiB"
std::string human_time(double seconds);  // "250 us", "1.5 ms"

}  // namespace nvmeqos
