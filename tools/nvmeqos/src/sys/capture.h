// SPDX-License-Identifier: GPL-2.0
// Reads frames with libpcap.
#pragma once

#include "model/verify.h"

namespace nvmeqos {

struct CaptureOptions {
    std::optional<Address> from;  // RoCE packets of others are left out
    uint64_t count = UINT64_MAX;  // stop after this many RoCE packets
    uint16_t vxlan_port = 4789;
};

// A pcap or pcapng file, or standard input for "-". What comes before any damage still counts.
Traffic read_capture(const std::string& file, const CaptureOptions& options, Warnings& warnings);
Traffic capture_live(const std::string& interface, double seconds, bool promiscuous,
                     const CaptureOptions& options, Warnings& warnings);

}  // namespace nvmeqos
