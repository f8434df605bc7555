// SPDX-License-Identifier: GPL-2.0
// Json to and from text, with nlohmann-json.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "model/base/error.h"
#include "model/base/json.h"
#include "model/base/text.h"

namespace nvmeqos {
namespace {

using Library = nlohmann::ordered_json;

constexpr size_t kLongestCause = 160;
constexpr size_t kMaxDepth = 16;
constexpr size_t kMaxKeys = 256;        // in one object
constexpr size_t kMaxValues = 2000000;  // in one text

Library to_library(const Json& value) {
    switch (value.type()) {
    case Json::Type::Null:
        return nullptr;
    case Json::Type::Bool:
        return value.text() == "true";
    case Json::Type::Integer:
        return value.text().starts_with('-') ? Library(std::stoll(value.text()))
                                             : Library(std::stoull(value.text()));
    case Json::Type::Real:
        return std::strtod(value.text().c_str(), nullptr);
    case Json::Type::String:
        return value.text();
    default:
        break;
    }
    Library result = value.type() == Json::Type::Array ? Library::array() : Library::object();
    for (size_t i = 0; i < value.items().size(); i++) {
        if (result.is_array())
            result.push_back(to_library(value.items()[i]));
        else
            result[value.keys()[i]] = to_library(value.items()[i]);
    }
    return result;
}

// Receives the parser's events, so that a limit stops it at once.
class Builder {
public:
    Builder(const std::string& what, const std::string& text) : what_(what), text_(text) {}

    Json take() { return std::move(result_); }

    bool null() { return add({}); }
    bool boolean(bool value) { return add(value); }
    bool number_integer(int64_t value) { return add(value); }
    bool number_unsigned(uint64_t value) { return add(value); }
    bool number_float(double /*value*/, const std::string& text) { return add(Json::real(text)); }
    bool string(std::string& value) { return add(std::move(value)); }
    bool binary(Library::binary_t& /*value*/) { return false; }
    bool start_object(size_t /*size*/) { return open(Json::object()); }
    bool start_array(size_t /*size*/) { return open(Json::array()); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(std::string& name) {
        Open& top = open_.back();
        top.key = std::move(name);
        if (top.value.find(top.key) != nullptr)
            throw bad_input(what_, printable(place()) + " is given twice", "keep one of them");
        if (top.value.keys().size() == kMaxKeys)
            throw bad_input(what_, fmt::format("an object has more than {} keys", kMaxKeys));
        return true;
    }

    // The library's message ends with the text it last read, which may be a secret.
    bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception& error) {
        if (text_.starts_with("\xff\xfe") || text_.starts_with("\xfe\xff"))
            throw bad_input(what_, "is UTF-16", "save it as UTF-8");
        if (trim(text_).empty())
            throw bad_input(what_, "is empty", "an empty set-up is written {}");
        std::string message = error.what();
        message = message.substr(0, message.find("; last read"));
        throw bad_input(
            what_,
            "not valid JSON: " + shortened(message.substr(message.find("] ") + 2), kLongestCause));
    }

private:
    struct Open {
        Json value;
        std::string key;
    };

    std::string place() const {
        std::string path;
        for (const Open& level : open_) {
            if (level.value.type() == Json::Type::Array)
                path += fmt::format("[{}]", level.value.items().size());
            else
                path += (path.empty() ? "" : ".") + level.key.substr(0, 64);
        }
        return path;
    }

    bool open(Json value) {
        if (open_.size() == kMaxDepth)
            throw bad_input(what_, fmt::format("is nested more than {} levels deep", kMaxDepth));
        open_.push_back({std::move(value), ""});
        return true;
    }

    bool close() {
        Json value = std::move(open_.back().value);
        open_.pop_back();
        return add(std::move(value));
    }

    bool add(Json value) {
        if (++values_ > kMaxValues)
            throw bad_input(what_, fmt::format("holds more than {} values", kMaxValues));
        if (open_.empty())
            result_ = std::move(value);
        else if (open_.back().value.type() == Json::Type::Array)
            open_.back().value.push(std::move(value));
        else
            open_.back().value.set(open_.back().key, std::move(value));
        return true;
    }

    const std::string& what_;
    const std::string& text_;
    std::vector<Open> open_;
    size_t values_ = 0;
    Json result_;
};

}  // namespace

std::string Json::dump() const {
    return to_library(*this).dump(2, ' ', false, Library::error_handler_t::replace);
}

Json Json::parse(const std::string& what, const std::string& text) {
    Builder builder(what, text);
    Library::sax_parse(text, &builder, Library::input_format_t::json, /*strict=*/true,
                       /*ignore_comments=*/true);
    return builder.take();
}

}  // namespace nvmeqos
