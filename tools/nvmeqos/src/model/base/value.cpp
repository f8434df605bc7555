// SPDX-License-Identifier: GPL-2.0
#include "model/base/value.h"

#include <fmt/core.h>
#include <resolv.h>

#include <charconv>

#include "model/base/error.h"
#include "model/base/text.h"

namespace nvmeqos {
namespace {

// Returns "" unless the text is padded base64. White space is refused, though b64_pton() would skip
// it.
std::string decode_base64(const std::string& text) {
    if (has_control(text) || contains(text, " "))
        return "";
    std::string bytes(text.size(), '\0');
    const int size =
        b64_pton(text.c_str(), reinterpret_cast<unsigned char*>(bytes.data()), bytes.size());
    return size < 0 ? "" : bytes.substr(0, size);
}

// Returns whether the data ends in its own little-endian CRC-32.
bool ends_in_crc32(std::string_view data) {
    constexpr uint32_t kResidue = 0xdebb20e3;
    uint32_t crc = ~0U;
    for (const char c : data) {
        crc ^= static_cast<unsigned char>(c);
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ ((crc & 1) != 0 ? 0xedb88320 : 0);
    }
    return crc == kResidue;
}

}  // namespace

void refuse_octal(const std::string& what, const std::string& text) {
    if (is_octal(text))
        throw bad_input(what, quote(text) + " could be octal or decimal", "drop the leading 0");
}

int64_t parse_integer(const std::string& what, const std::string& text, int64_t min, int64_t max) {
    refuse_octal(what, trim(text));
    const auto value = to_signed(trim(text));
    if (!value || *value < min || *value > max)
        throw bad_input(what,
                        fmt::format("{} is not a whole number in {}..{}", quote(text), min, max));
    return *value;
}

uint64_t parse_quantity(const std::string& what, const std::string& text) {
    const std::string word = trim(text);
    refuse_octal(what, word);
    if (const auto plain = to_unsigned(word))
        return *plain;
    const size_t digits = std::min(word.find_first_not_of("0123456789"), word.size());
    std::string unit = trim(word.substr(digits));
    if (unit.ends_with('B'))  // not 'b', which people use for bits
        unit.pop_back();
    unit = lower(unit);
    auto value = to_unsigned(word.substr(0, digits));
    const size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
    const bool binary = unit.size() == 2 && unit[1] == 'i';
    bool valid = value && (unit.empty() || (power > 0 && (unit.size() == 1 || binary)));
    for (size_t i = 0; valid && i < power; i++)
        valid = !__builtin_mul_overflow(*value, binary ? 1024 : 1000, &*value);
    if (!valid)
        throw bad_input(what, quote(text) + " is not a whole number below 2^64",
                        "write it like 5000, 100M (10^6 each) or 100Mi (2^20 each); 0 is none");
    return *value;
}

double parse_seconds(const std::string& what, const std::string& text, double min, double max) {
    double value = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    if (result.ec != std::errc() || result.ptr != end || !(value >= min && value <= max))
        throw bad_input(
            what, fmt::format("{} is not a number of seconds in {}..{}", quote(text), min, max));
    return value;
}

bool parse_bool(const std::string& what, const std::string& text) {
    const std::string word = lower(trim(text));
    if (contains(Strings{"1", "true", "yes", "y", "on"}, word))
        return true;
    if (contains(Strings{"0", "false", "no", "n", "off"}, word))
        return false;
    throw bad_input(what, quote(text) + " is not 0 or 1");
}

std::string parse_uuid(const std::string& what, const std::string& text) {
    std::string digits = join(split(lower(text), "-:"), "");
    if (digits.size() != 32 || digits.find_first_not_of("0123456789abcdef") != std::string::npos)
        throw bad_input(what, quote(text) + " is not a UUID", "uuidgen makes one");
    for (const size_t at : {20, 16, 12, 8})
        digits.insert(at, "-");
    return digits;
}

std::string parse_text(const std::string& what, const std::string& text, size_t longest) {
    if (text.empty())
        throw bad_input(what, "is empty");
    if (text.size() > longest)
        throw bad_input(what,
                        fmt::format("is {} bytes long; the limit is {}", text.size(), longest));
    if (redact(text) != text)
        throw bad_input(what, "seems to hold a secret", "is a comma missing before it?");
    if (has_control(text))
        throw bad_input(what, quote(text) + " holds a control character");
    return text;
}

std::string parse_name(const std::string& what, const std::string& text, size_t longest) {
    parse_text(what, text, longest);
    if (contains(text, "/") || text == "." || text == "..")
        throw bad_input(what, quote(text) + " cannot be a directory's name",
                        "choose one with no \"/\" that is not \".\" or \"..\"");
    return text;
}

std::string parse_secret(const std::string& what, const std::string& text) {
    constexpr size_t kPrefix = sizeof("DHHC-1:00:") - 1;
    const auto malformed = [&](const char* cause) {
        return bad_input(what, std::string("malformed secret: ") + cause,
                         "copy it again whole, or make one with: nvme gen-dhchap-key");
    };
    if (text.size() <= kPrefix || !text.starts_with("DHHC-1:0") || text[8] < '0' || text[8] > '3' ||
        text[9] != ':')
        throw malformed("it does not start with the version and a hash id from 00 to 03");
    const size_t end = text.size() - (text.ends_with(':') ? 1 : 0);
    const std::string key = decode_base64(text.substr(kPrefix, end - kPrefix));
    if (key.size() != 36 && key.size() != 52 && key.size() != 68)
        throw malformed("it is not the base64 of a 32, 48 or 64 byte key and its checksum");
    if (!ends_in_crc32(key))
        throw malformed("its checksum is wrong");
    return text;
}

}  // namespace nvmeqos
