// SPDX-License-Identifier: GPL-2.0
// What the NVMe drivers log. Often that is all they say about an EINVAL.
#pragma once

#include "sys/fd.h"
#include "sys/fs.h"

namespace nvmeqos {

class KernelLog {
public:
    explicit KernelLog(const Fs& fs);  // starts at the log's end

    void skip_to_end() const;
    // Their last warnings and errors since then, as `the kernel says "..."`. Empty if there are
    // none, or if this user may not read the log.
    std::string quotation() const;

private:
    Fd fd_;
};

}  // namespace nvmeqos
