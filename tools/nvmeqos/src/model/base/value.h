// SPDX-License-Identifier: GPL-2.0
// Checks on single values, shared by connect strings, options and set-up files.
// Each returns the value in the form the kernel shows, or refuses it, naming `what`.
#pragma once

#include <cstdint>
#include <string>

namespace nvmeqos {

inline constexpr size_t kMaxNqn = 222;
inline constexpr size_t kMaxName = 63;           // of a class, a pool or a rule
inline constexpr int64_t kMaxCost = 1 << 30;     // of a command in a pool, in bytes
inline constexpr int64_t kMaxWriteCost = 10000;  // per cent
inline constexpr const char* kDefaultService = "4420";
inline constexpr const char* kDiscoveryNqn = "nqn.2014-08.org.nvmexpress.discovery";

// Refuses a leading 0, which could mean octal or decimal where no kernel parser defines it.
void refuse_octal(const std::string& what, const std::string& text);
// Accepts decimal, or hexadecimal after 0x.
int64_t parse_integer(const std::string& what, const std::string& text, int64_t min, int64_t max);
// Accepts an integer with an optional k, M, G, T (powers of 1000) or Ki, Mi, Gi, Ti (powers of
// 1024).
uint64_t parse_quantity(const std::string& what, const std::string& text);
double parse_seconds(const std::string& what, const std::string& text, double min, double max);
bool parse_bool(const std::string& what, const std::string& text);
std::string parse_uuid(const std::string& what, const std::string& text);
// Accepts one line of 1..longest bytes that holds no secret.
std::string parse_text(const std::string& what, const std::string& text, size_t longest);
// Accepts text that is also safe as one component of a path.
std::string parse_name(const std::string& what, const std::string& text, size_t longest);
// Accepts a DH-HMAC-CHAP secret with the right length and checksum. Errors never quote it.
std::string parse_secret(const std::string& what, const std::string& text);

}  // namespace nvmeqos
