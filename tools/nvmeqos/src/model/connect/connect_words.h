// SPDX-License-Identifier: GPL-2.0
// Converts the ways of writing down a connection into the items of a connect string.
#pragma once

#include "model/connect/connect.h"

namespace nvmeqos {

struct ConnectItems {
    Strings items;  // "key=value", or a flag's name
    std::map<std::string, std::string> defaults;
    bool json = false;
    Warnings warnings;
};

// Accepts a connect string, alone or in a line of nvme-cli's log, a whole nvme-cli command, or a
// line of discovery.conf.
ConnectItems read_connect_text(const std::string& text);

// Adds an nvme-cli option, named by its connect key. As in nvme-cli, "none" and 0 mean "not given".
void add_connect_option(ConnectItems& to, const std::string& name, const std::string& value);

}  // namespace nvmeqos
