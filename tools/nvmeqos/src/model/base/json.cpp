// SPDX-License-Identifier: GPL-2.0
#include "model/base/json.h"

#include <fmt/core.h>

#include "model/base/error.h"
#include "model/base/text.h"

namespace nvmeqos {
namespace {

constexpr size_t kLongestCause = 160;
constexpr size_t kMaxDepth = 16;
constexpr size_t kMaxKeys = 256;        // in one object
constexpr size_t kMaxValues = 2000000;  // in one text

// The library's destructor allocates a list of a container's items, and so would abort the program
// while a std::bad_alloc unwinds the stack. It allocates nothing for an empty container.
void clear_without_allocating(Json& value) {
    if (!value.is_structured())
        return;
    for (Json& item : value)
        clear_without_allocating(item);
    value.clear();
}

// Implements the library's SAX interface, so that parsing stops as soon as a limit is exceeded.
class Builder {
public:
    Builder(const std::string& what, const std::string& text, JsonDocument::Reals reals)
        : what_(what), text_(text), reals_(reals) {}
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;
    ~Builder() {
        for (Container& container : open_) {
            for (Json& item : container.items)
                clear_without_allocating(item);
        }
        clear_without_allocating(last_);
    }

    Json take() { return std::move(last_); }

    bool null() { return add({}); }
    bool boolean(bool value) { return add(value); }
    bool number_integer(int64_t value) { return add(value); }
    bool number_unsigned(uint64_t value) { return add(value); }
    bool number_float(double value, const std::string& text) {
        if (reals_ == JsonDocument::Reals::AsDouble)
            return add(value);
        return add(Json::binary(std::vector<uint8_t>(text.begin(), text.end())));
    }
    bool string(std::string& value) { return add(std::move(value)); }
    bool binary(Json::binary_t& /*value*/) { return false; }
    bool start_object(size_t /*size*/) { return open(/*is_object=*/true); }
    bool start_array(size_t /*size*/) { return open(/*is_object=*/false); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(std::string& name) {
        Strings& keys = open_.back().keys;
        const bool repeated = contains(keys, name);
        keys.push_back(std::move(name));
        if (repeated)
            throw bad_input(what_, printable(place()) + " is given twice", "keep one of them");
        if (keys.size() > kMaxKeys)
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
    // An array or object whose end has not been read yet. The items are collected here because a
    // Json object copies all its members each time it grows.
    struct Container {
        bool is_object;
        Strings keys;
        std::vector<Json> items;
    };

    std::string place() const {
        std::string path;
        for (const Container& container : open_) {
            if (container.is_object)
                path += (path.empty() ? "" : ".") + container.keys.back().substr(0, 64);
            else
                path += fmt::format("[{}]", container.items.size());
        }
        return path;
    }

    bool open(bool is_object) {
        if (open_.size() == kMaxDepth)
            throw bad_input(what_, fmt::format("is nested more than {} levels deep", kMaxDepth));
        open_.push_back({is_object});
        return true;
    }

    bool close() {
        Container& container = open_.back();
        Json value = container.is_object ? Json::object() : Json::array();
        if (container.is_object) {
            auto& members = value.get_ref<Json::object_t&>();
            members.reserve(container.keys.size());
            for (size_t i = 0; i < container.keys.size(); i++)
                members.emplace_back(std::move(container.keys[i]), std::move(container.items[i]));
        } else {
            value.get_ref<Json::array_t&>().swap(container.items);
        }
        open_.pop_back();
        return add(std::move(value));
    }

    bool add(Json value) {
        last_ = std::move(value);
        if (++values_ > kMaxValues)
            throw bad_input(what_, fmt::format("holds more than {} values", kMaxValues));
        if (!open_.empty())
            open_.back().items.push_back(std::move(last_));
        return true;
    }

    const std::string& what_;
    const std::string& text_;
    JsonDocument::Reals reals_;
    std::vector<Container> open_;
    size_t values_ = 0;
    Json last_;  // the value that is being added, and in the end the root
};

}  // namespace

Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

std::string format_json(const Json& value) {
    return value.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

Json member_or_null(const Json& object, const char* key) {
    return object.contains(key) ? object.at(key) : Json();
}

std::string scalar_text(const Json& value) {
    if (value.is_string())
        return value.get<std::string>();
    if (value.is_binary())
        return {value.get_binary().begin(), value.get_binary().end()};
    return value.is_number() || value.is_boolean() ? value.dump() : "";
}

JsonDocument::JsonDocument(const std::string& what, const std::string& text, Reals reals) {
    Builder builder(what, text, reals);
    Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true,
                    /*ignore_comments=*/true);
    root_ = builder.take();
}

JsonDocument::~JsonDocument() {
    clear_without_allocating(root_);
}

}  // namespace nvmeqos
