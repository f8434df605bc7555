// SPDX-License-Identifier: GPL-2.0
// Reads frames with libpcap.
#pragma once

#include <functional>

#include "model/verify/verify.h"

namespace nvmeqos {

struct CaptureOptions {
    std::optional<Address> from;  // RoCE packets of others are left out
    uint64_t count = UINT64_MAX;  // stop after this many RoCE packets
    uint16_t vxlan_port = 4789;
};

// A pcap or pcapng file, or standard input for "-". What comes before any damage still counts.
Traffic read_capture(const std::string& file, const CaptureOptions& options, Warnings& warnings);

struct LiveCapture {
    std::string interface;
    double seconds = 0;
    bool promiscuous = false;
    std::function<void()> first;  // runs once the capture has begun, before the seconds count
};

Traffic capture_live(const LiveCapture& live, const CaptureOptions& options, Warnings& warnings);
// What libpcap can capture on. Only some builds of it have RDMA devices among them.
Strings capture_sources();

}  // namespace nvmeqos
