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

// These parse integers as the kernel does: decimal, hexadecimal after 0x, or octal after 0.
std::optional<uint64_t> to_unsigned(std::string_view text);
std::optional<int64_t> to_signed(std::string_view text);
bool is_octal(std::string_view text);

// Returns the candidate that the word is probably a typo for, or "".
std::string closest(std::string_view word, const Strings& candidates);
// Returns "did you mean X?", or else the list of candidates.
std::string suggest(std::string_view word, const Strings& candidates);

// Returns the length of the valid UTF-8 character at the start of the text, or 0.
size_t utf8_length(std::string_view text);
// Makes text safe for a terminal: control characters and invalid UTF-8 become \xNN.
std::string printable(std::string_view text);
// Replaces the middle of the text with "..." if it is longer than `longest`.
std::string shortened(const std::string& text, size_t longest);
// Quotes input for a message: printable, and cut short when long.
std::string quote(std::string_view text);
// Quotes the text as one shell word, for a command in a remedy.
std::string shell_word(std::string_view text);
// Hides whatever looks like an authentication secret.
std::string redact(std::string text);

inline constexpr const char* kHidden = "(hidden)";

}  // namespace nvmeqos
