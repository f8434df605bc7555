// SPDX-License-Identifier: GPL-2.0
// nlohmann-json, with a parser for untrusted text and the tool's output format.
#pragma once

// A conversion from JSON throws if the type is wrong, so each one has to be written out.
#define JSON_USE_IMPLICIT_CONVERSIONS 0
// The tool needs none of these, and their headers would slow every file that includes this one.
#define JSON_NO_IO
#define JSON_HAS_FILESYSTEM 0
#define JSON_HAS_EXPERIMENTAL_FILESYSTEM 0
#define JSON_HAS_RANGES 0
#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "model/base/json_fwd.h"

// An empty std::optional becomes null.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
    static void to_json(nvmeqos::Json& json, const std::optional<T>& value) {
        json = value ? nvmeqos::Json(*value) : nvmeqos::Json();
    }
};

namespace nvmeqos {

// Returns the text, or null if it is empty.
Json or_null(const std::string& text);

// Returns indented text with no final newline. Invalid UTF-8 becomes U+FFFD.
std::string format_json(const Json& value);

// Returns a copy of the member, or null if `object` lacks it or is not an object.
Json member_or_null(const Json& object, const char* key);

// Returns a string without its quotes, and a number or a boolean as text. Anything else gives "".
std::string scalar_text(const Json& value);

// A parsed JSON text. Unlike Json::parse(), this refuses a repeated key, limits the depth and the
// size, never quotes a secret in an error, and can be destroyed when memory has run out.
class JsonDocument {
public:
    // How to store a number that is not a 64-bit integer. A double cannot tell the firmware
    // revision 6.10 from 6.1, so AsWritten keeps the characters, as a binary value.
    enum class Reals { AsDouble, AsWritten };

    // Throws an Error that names `what` and the place of the mistake.
    JsonDocument(const std::string& what, const std::string& text, Reals reals);
    JsonDocument(const JsonDocument&) = delete;
    JsonDocument& operator=(const JsonDocument&) = delete;
    ~JsonDocument();

    const Json& root() const { return root_; }

private:
    Json root_;
};

}  // namespace nvmeqos
