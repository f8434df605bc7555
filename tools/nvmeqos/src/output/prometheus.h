// SPDX-License-Identifier: GPL-2.0
// Counters in Prometheus's text format.
#pragma once

#include "model/usage/usage.h"

namespace nvmeqos {

std::string class_metrics(const std::vector<Class>& classes);
// This is for any grouping but class. There may be thousands of rows, so histograms have few
// buckets or none.
std::string usage_metrics(const UsageReport& report, const std::vector<Class>& classes,
                          bool with_buckets);

}  // namespace nvmeqos
