// SPDX-License-Identifier: GPL-2.0
// Loads a block device with direct I/O to find its rates. This destroys its data.
#pragma once

#include "model/pools/scratch.h"
#include "sys/fd.h"
#include "sys/fs.h"

namespace nvmeqos {

class ScratchDevice {
public:
    // Opens the device exclusively, which fails if anything else has claimed it. The device must
    // have this device number.
    ScratchDevice(const Fs& fs, const std::string& name, const std::string& number);

    DeviceRates measure(double seconds);

private:
    enum class Op { Fill, Read, Write, FlushedWrite, Discard };

    struct Load {
        Op op;
        size_t length;
    };

    uint64_t offset_of(uint64_t chunk) const;
    int issue(Load load, uint64_t random, char* buffer) const;
    double run(Load load, unsigned depth, double seconds);

    std::string path_;
    Fd fd_;
    uint64_t chunks_ = 0;  // of kLargeCommand bytes
    uint64_t filled_ = 0;  // how many have been written, in the order of offset_of()
    bool cpu_bound_ = false;
};

}  // namespace nvmeqos
