// SPDX-License-Identifier: GPL-2.0
// Watches what an interface's RDMA devices send, by the best means that each has.
#pragma once

#include "sys/capture.h"
#include "sys/fs.h"

namespace nvmeqos {

struct Observation {
    Traffic traffic;
    std::string source;                   // what was captured on: the interface or its RDMA device
    Strings blind_spots;                  // RDMA traffic that the capture cannot show
    std::vector<PriorityCheck> counters;  // of the hardware whose packets were not captured
};

// `mark` is what the counters are held against; without it, the marks of the live queues.
Observation watch_wire(const Fs& fs, const LiveCapture& live, const CaptureOptions& options,
                       std::optional<Mark> mark, Warnings& warnings);

}  // namespace nvmeqos
