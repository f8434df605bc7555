// SPDX-License-Identifier: GPL-2.0
// Observes what an interface's RDMA devices send, by a capture or else by their counters.
#pragma once

#include "sys/capture.h"
#include "sys/fs.h"

namespace nvmeqos {

struct Observation {
    Traffic traffic;
    std::string source;                   // what was captured on: the interface or its RDMA device
    Strings blind_spots;                  // why some RDMA traffic cannot be captured
    std::vector<PriorityCheck> counters;  // of the hardware whose packets were not captured
};

// The counters are checked against `mark`, or if it is unset, against the marks of the live queues.
Observation watch_wire(const Fs& fs, const LiveCapture& live, const CaptureOptions& options,
                       std::optional<Mark> mark, Warnings& warnings);

}  // namespace nvmeqos
