// SPDX-License-Identifier: GPL-2.0
// Says why configfs refused a change, where the errno's own words would not help.
#pragma once

#include "model/setup/changes.h"
#include "sys/fs.h"

namespace nvmeqos {

// `logged` is the KernelLog's quotation.
Error explain_change_failure(const Fs& fs, const Change& change, const Error& error,
                             const std::string& logged);

}  // namespace nvmeqos
