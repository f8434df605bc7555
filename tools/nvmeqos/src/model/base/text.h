// SPDX-License-Identifier: GPL-2.0
// Small string helpers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nvmeqos {

using Strings = std::vector<std::string>;

// Drops white space at both ends, and a byte order mark.
std::string trim(std::string_view text);
std::string lower(std::string_view text);
// Splits at any of the separators, trims each piece and drops the empty ones.
Strings split(std::string_view text, std::string_view separators);
std::string join(const Strings& pieces, std::string_view separator);
std::string replace_all(std::string text, char from, char to);
bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);
bool has_control(std::string_view text);
// Orders "nvme2" before "nvme10".
bool natural_less(const std::string& a, const std::string& b);

// Whole numbers as the kernel reads them: decimal, 0x hexadecimal, or octal after a 0.
std::optional<uint64_t> to_unsigned(std::string_view text);
std::optional<int64_t> to_signed(std::string_view text);
bool is_octal(std::string_view text);

// The candidate that the word is probably a slip for, or "".
std::string closest(std::string_view word, const Strings& candidates);
// "did you mean X?", or else the list of candidates.
std::string suggest(std::string_view word, const Strings& candidates);

// The length of the valid UTF-8 character that the text starts with, or 0.
size_t utf8_length(std::string_view text);
// Safe for a terminal: control characters and invalid UTF-8 become \xNN.
std::string printable(std::string_view text);
// With "..." in place of its middle, if it is longer than that.
std::string shortened(const std::string& text, size_t longest);
// Quotes input for a message: printable, and cut short when long.
std::string quote(std::string_view text);
// One shell word, for a command in a remedy.
std::string shell_word(std::string_view text);
// Hides whatever looks like an authentication secret.
std::string redact(std::string text);

inline constexpr const char* kHidden = "(hidden)";

}  // namespace nvmeqos
