// SPDX-License-Identifier: GPL-2.0
#include "model/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>

namespace nvmeqos {
namespace {

bool is_control(char c) {
    return static_cast<unsigned char>(c) < 0x20 || c == 0x7f;
}

// Returns the edit distance. Swapping two adjacent characters counts as one edit.
size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::vector<size_t>> d(a.size() + 1, std::vector<size_t>(b.size() + 1));
    for (size_t i = 0; i <= a.size(); i++) {
        for (size_t j = 0; j <= b.size(); j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            const size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
            d[i][j] = std::min({d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + change});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = std::min(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[a.size()][b.size()];
}

// "min" and "max" differ in only two letters, but one is never a typo for the other.
bool are_opposites(std::string_view a, std::string_view b) {
    return (contains(a, "min") && contains(b, "max")) || (contains(a, "max") && contains(b, "min"));
}

}  // namespace

std::string trim(std::string_view text) {
    constexpr std::string_view kBom = "\xef\xbb\xbf";
    constexpr std::string_view kSpace = " \t\r\n";
    if (text.starts_with(kBom))
        text.remove_prefix(kBom.size());
    const size_t first = text.find_first_not_of(kSpace);
    if (first == std::string_view::npos)
        return "";
    return std::string(text.substr(first, text.find_last_not_of(kSpace) - first + 1));
}

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result)
        c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return result;
}

Strings split(std::string_view text, std::string_view separators) {
    Strings pieces;
    while (!text.empty()) {
        const size_t end = std::min(text.find_first_of(separators), text.size());
        if (std::string piece = trim(text.substr(0, end)); !piece.empty())
            pieces.push_back(std::move(piece));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
    std::string result;
    for (size_t i = 0; i < pieces.size(); i++)
        result.append(i > 0 ? separator : "").append(pieces[i]);
    return result;
}

std::string replace_all(std::string text, char from, char to) {
    std::replace(text.begin(), text.end(), from, to);
    return text;
}

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& list, std::string_view item) {
    return std::find(list.begin(), list.end(), item) != list.end();
}

bool has_control(std::string_view text) {
    return std::any_of(text.begin(), text.end(), is_control);
}

bool natural_less(const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
}

bool is_octal(std::string_view text) {
    return text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9';
}

std::optional<uint64_t> to_unsigned(std::string_view text) {
    int base = is_octal(text) ? 8 : 10;
    if (text.starts_with("0x") || text.starts_with("0X")) {
        base = 16;
        text.remove_prefix(2);
    }
    uint64_t value = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value, base);
    if (result.ec != std::errc() || result.ptr != end)
        return std::nullopt;
    return value;
}

std::optional<int64_t> to_signed(std::string_view text) {
    const bool negative = text.starts_with('-');
    const auto magnitude = to_unsigned(text.substr(negative ? 1 : 0));
    if (!magnitude || *magnitude > INT64_MAX)
        return std::nullopt;
    return static_cast<int64_t>(*magnitude) * (negative ? -1 : 1);
}

std::string closest(std::string_view word, const Strings& candidates) {
    constexpr size_t kLongestWord = 64;
    if (word.size() > kLongestWord)
        return "";
    std::string best;
    size_t limit = word.size() <= 4 ? 2 : 3;
    for (const std::string& candidate : candidates) {
        if (const size_t distance = edit_distance(lower(word), candidate);
            distance < limit && !are_opposites(lower(word), candidate)) {
            limit = distance;
            best = candidate;
        }
    }
    return best;
}

std::string suggest(std::string_view word, const Strings& candidates) {
    const std::string best = closest(word, candidates);
    return best.empty() ? "use one of: " + join(candidates, ", ") : "did you mean " + best + "?";
}

size_t utf8_length(std::string_view text) {
    if (text.empty())
        return 0;
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80)
        return 1;
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length)
        return 0;
    uint32_t point = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3f);
    }
    const bool overlong = point < (length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80);
    const bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return overlong || surrogate || point > 0x10ffff ? 0 : length;
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        size_t length = utf8_length(text);
        const bool c1_control =
            length == 2 && text[0] == '\xc2' && static_cast<unsigned char>(text[1]) < 0xa0;
        if (length == 0 || c1_control || is_control(text[0])) {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
            length = 1;
        } else {
            result += text.substr(0, length);
        }
        text.remove_prefix(length);
    }
    return result;
}

std::string shortened(const std::string& text, size_t longest) {
    if (text.size() <= longest)
        return text;
    return text.substr(0, longest / 2) + "..." + text.substr(text.size() - longest / 2);
}

std::string quote(std::string_view text) {
    constexpr size_t kLongest = 240;
    return fmt::format("\"{}{}\"", printable(redact(std::string(text.substr(0, kLongest)))),
                       text.size() > kLongest ? "..." : "");
}

std::string shell_word(std::string_view text) {
    const auto plain = [](unsigned char c) {
        return std::isalnum(c) || std::strchr("%+-./:=_", c);
    };
    if (!text.empty() && std::all_of(text.begin(), text.end(), plain))
        return std::string(text);
    std::string word = "'";
    for (const char c : text)
        word += c == '\'' ? "'\\''" : std::string(1, c);
    return word + "'";
}

std::string redact(std::string text) {
    const std::string folded = lower(text);
    std::string result;
    for (size_t at = 0; at < text.size();) {
        const std::string_view rest = std::string_view(folded).substr(at);
        if (rest.starts_with("secret=")) {
            result += "secret=";
        } else if (!rest.starts_with("dhhc-")) {
            result += text[at++];
            continue;
        }
        result += kHidden;
        at = text.find_first_of(", \n\"'", at);
    }
    return result;
}

}  // namespace nvmeqos
