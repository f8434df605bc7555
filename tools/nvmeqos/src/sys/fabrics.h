// SPDX-License-Identifier: GPL-2.0
// /dev/nvme-fabrics, and the host's identity.
#pragma once

#include "model/connect/connect.h"
#include "sys/fs.h"

namespace nvmeqos {

// Adds the host NQN and id, from /etc/nvme and the controllers that exist.
void add_host_identity(const Fs& fs, Connect& connect);

struct NewController {
    std::string name;  // "nvme0"
    int64_t cntlid = 0;
};

NewController connect_controller(const Fs& fs, const Connect& connect);

}  // namespace nvmeqos
