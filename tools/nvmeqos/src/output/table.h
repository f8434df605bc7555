// SPDX-License-Identifier: GPL-2.0
// Aligned columns of text.
#pragma once

#include <string>
#include <vector>

#include "model/base/text.h"

namespace nvmeqos {

class Table {
public:
    // A heading that starts with '>' aligns its column to the right.
    // If every heading is empty there is no heading line.
    explicit Table(Strings headings);

    // Cells are made printable, and an empty one shows as "-".
    void add(Strings cells);
    bool empty() const { return rows_.empty(); }
    std::string render() const;

private:
    Strings headings_;
    std::vector<bool> right_;
    std::vector<Strings> rows_;
};

// Returns the number of terminal columns that printable text occupies.
size_t text_width(const std::string& text);
// Makes the text printable and cuts it to the width, ending in '~' if it was longer.
std::string clip(const std::string& text, size_t width);

}  // namespace nvmeqos
