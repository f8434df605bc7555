// SPDX-License-Identifier: GPL-2.0
// The forms in which people have a connection written down, as the items of a connect string.
#pragma once

#include "model/connect/connect.h"

namespace nvmeqos {

struct ConnectItems {
    Strings items;  // "key=value", or a flag's name
    std::map<std::string, std::string> defaults;
    bool json = false;
    Warnings warnings;
};

// A connect string, bare or inside a line of nvme-cli's log; a whole nvme-cli command; or a line of
// discovery.conf.
ConnectItems read_connect_text(const std::string& text);

// One of nvme-cli's options, by the name of its key. Its "none" and its 0 mean "not given".
void add_connect_option(ConnectItems& to, const std::string& name, const std::string& value);

}  // namespace nvmeqos
