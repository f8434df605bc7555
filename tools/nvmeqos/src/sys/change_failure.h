// SPDX-License-Identifier: GPL-2.0
// Explains why configfs refused a change, where strerror() would not help.
#pragma once

#include "model/setup/changes.h"
#include "sys/fs.h"

namespace nvmeqos {

// `logged` comes from KernelLog::quotation().
Error explain_change_failure(const Fs& fs, const Change& change, const Error& error,
                             const std::string& logged);

}  // namespace nvmeqos
