// SPDX-License-Identifier: GPL-2.0
// A JSON value as plain data. nlohmann-json reads and writes the text, in json_text.cpp alone,
// because its header costs seconds in each file that includes it.
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace nvmeqos {

class Json {
public:
    enum class Type { Null, Bool, Integer, Real, String, Array, Object };

    Json();
    Json(bool value);
    Json(double value);
    Json(const char* value);
    Json(std::string value);
    template <std::integral T>
    Json(T value) : Json(Type::Integer, std::to_string(value)) {}
    template <typename T>
    Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
    Json(const std::vector<std::string>& values);
    Json(const Json& other);
    Json(Json&& other) noexcept;
    Json& operator=(const Json& other);
    Json& operator=(Json&& other) noexcept;
    ~Json();

    static Json real(std::string typed);  // its text stays as it is
    static Json array();
    // Json::object({{"name", name}, {"weight", 80}}). Keys keep their order.
    static Json object(std::initializer_list<std::pair<const char*, Json>> members = {});

    Json& push(Json item);                         // to an array; returns the array
    Json& set(const std::string& key, Json item);  // adds to or replaces in an object; returns it
    const Json* find(const std::string& key) const;
    Json* find(const std::string& key);

    Type type() const { return type_; }
    const std::string& text() const { return text_; }  // of a string, number or boolean
    const std::vector<Json>& items() const { return items_; }
    const std::vector<std::string>& keys() const { return keys_; }  // of an object's items

    // Indented, with no final newline. Invalid UTF-8 becomes U+FFFD.
    std::string dump() const;
    // Refuses bad syntax, a repeated key and deep nesting, naming `what` and the place.
    static Json parse(const std::string& what, const std::string& text);

private:
    Json(Type type, std::string text);

    Type type_ = Type::Null;
    std::string text_;
    std::vector<Json> items_;
    std::vector<std::string> keys_;
};

// The text, or null if it is empty.
Json or_null(const std::string& text);

}  // namespace nvmeqos
