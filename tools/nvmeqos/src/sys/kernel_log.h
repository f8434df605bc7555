// SPDX-License-Identifier: GPL-2.0
// Reads the NVMe drivers' kernel messages, which are often the only explanation of an EINVAL.
#pragma once

#include "sys/fd.h"
#include "sys/fs.h"

namespace nvmeqos {

class KernelLog {
public:
    explicit KernelLog(const Fs& fs);  // starts at the log's end

    void skip_to_end() const;
    // Returns the latest warnings and errors since skip_to_end(), as `the kernel says "..."`.
    // Returns "" if there are none, or if this user may not read the log.
    std::string quotation() const;

private:
    Fd fd_;
};

}  // namespace nvmeqos
