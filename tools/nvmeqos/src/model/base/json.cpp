// SPDX-License-Identifier: GPL-2.0
#include "model/base/json.h"

#include <fmt/core.h>

#include <cmath>

namespace nvmeqos {

Json::Json() = default;
Json::Json(Type type, std::string text) : type_(type), text_(std::move(text)) {}
Json::Json(bool value) : Json(Type::Bool, value ? "true" : "false") {}
Json::Json(double value)
    : Json(std::isfinite(value) ? Type::Real : Type::Null, fmt::format("{}", value)) {}
Json::Json(const char* value) : Json(Type::String, value) {}
Json::Json(std::string value) : Json(Type::String, std::move(value)) {}
Json::Json(const std::vector<std::string>& values)
    : type_(Type::Array), items_(values.begin(), values.end()) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::real(std::string typed) {
    return {Type::Real, std::move(typed)};
}

Json Json::array() {
    return {Type::Array, ""};
}

Json Json::object(std::initializer_list<std::pair<const char*, Json>> members) {
    Json result(Type::Object, "");
    for (const auto& [key, value] : members)
        result.set(key, value);
    return result;
}

Json& Json::push(Json item) {
    items_.push_back(std::move(item));
    return *this;
}

Json& Json::set(const std::string& key, Json item) {
    if (Json* old = find(key)) {
        *old = std::move(item);
        return *this;
    }
    keys_.push_back(key);
    return push(std::move(item));
}

const Json* Json::find(const std::string& key) const {
    for (size_t i = 0; i < keys_.size(); i++) {
        if (keys_[i] == key)
            return &items_[i];
    }
    return nullptr;
}

Json* Json::find(const std::string& key) {
    return const_cast<Json*>(std::as_const(*this).find(key));
}

Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

}  // namespace nvmeqos
