// SPDX-License-Identifier: GPL-2.0
// Reads frames with libpcap.
#pragma once

#include <functional>

#include "model/verify/verify.h"

namespace nvmeqos {

struct CaptureOptions {
    std::optional<Address> from;  // ignore RoCE packets from other addresses
    uint64_t count = UINT64_MAX;  // stop after this many RoCE packets
    uint16_t vxlan_port = 4789;
};

// Reads a pcap or pcapng file, or standard input for "-". If the file is damaged, the frames before
// the damage are kept.
Traffic read_capture(const std::string& file, const CaptureOptions& options, Warnings& warnings);

struct LiveCapture {
    std::string interface;
    double seconds = 0;
    bool promiscuous = false;
    std::function<void()> first;  // runs after the capture starts and before `seconds` begins
};

Traffic capture_live(const LiveCapture& live, const CaptureOptions& options, Warnings& warnings);
// Returns the devices that libpcap can capture on. Only some builds of libpcap include RDMA
// devices.
Strings capture_sources();

}  // namespace nvmeqos
