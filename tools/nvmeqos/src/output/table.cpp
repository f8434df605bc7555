// SPDX-License-Identifier: GPL-2.0
#include "output/table.h"

#include <fmt/core.h>

#include <algorithm>

namespace nvmeqos {

Table::Table(Strings headings) : headings_(std::move(headings)) {
    for (std::string& heading : headings_) {
        right_.push_back(heading.starts_with('>'));
        heading.erase(0, right_.back() ? 1 : 0);
    }
}

void Table::add(Strings cells) {
    cells.resize(headings_.size());
    for (std::string& cell : cells)
        cell = cell.empty() ? "-" : printable(cell);
    rows_.push_back(std::move(cells));
}

std::string Table::render() const {
    std::vector<size_t> widths(headings_.size());
    for (size_t i = 0; i < widths.size(); i++) {
        widths[i] = text_width(headings_[i]);
        for (const Strings& row : rows_)
            widths[i] = std::max(widths[i], text_width(row[i]));
    }
    std::string text;
    const auto add_line = [&](const Strings& row) {
        std::string line;
        for (size_t i = 0; i < row.size(); i++) {
            const std::string padding(widths[i] - text_width(row[i]), ' ');
            line.append(right_[i] ? padding + row[i] : row[i] + padding).append("  ");
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text.append(line).append(line.empty() ? "" : "\n");
    };
    add_line(headings_);
    for (const Strings& row : rows_)
        add_line(row);
    return text;
}

// fmt knows which characters are wide, so the amount of padding that it adds gives the width.
size_t text_width(const std::string& text) {
    const size_t room = 2 * text.size();
    const size_t padding = fmt::formatted_size("{:{}}", text, room) - text.size();
    return room - padding;
}

std::string clip(const std::string& text, size_t width) {
    std::string result = printable(text);
    if (text_width(result) <= width)
        return result;
    while (!result.empty() && text_width(result) >= width) {
        while ((result.back() & 0xc0) == 0x80)
            result.pop_back();
        result.pop_back();
    }
    return result + "~";
}

}  // namespace nvmeqos
