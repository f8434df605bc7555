// SPDX-License-Identifier: GPL-2.0
// Queries an InfiniBand subnet administrator through libibumad. Nothing is changed.
#pragma once

#include <string>
#include <vector>

#include "model/multicast/mcast_group.h"

namespace nvmeqos {

class Subnet {
public:
    // With "" or 0, libibumad chooses the device or the port, and prefers an active one.
    Subnet(const std::string& device, int port);
    Subnet(const Subnet&) = delete;
    Subnet& operator=(const Subnet&) = delete;
    ~Subnet();

    const std::string& device() const { return device_; }
    int port() const { return port_; }
    std::string name() const;                  // "mlx5_0 port 1"
    std::vector<unsigned> partitions() const;  // the port's, as full members' P_Keys
    std::vector<McastGroup> groups(unsigned pkey);

private:
    std::string device_;
    int port_ = 0;
    int sm_lid_ = 0, sm_sl_ = 0;
    std::vector<unsigned> pkeys_;
    int fd_ = -1, agent_ = -1;
    uint32_t transaction_ = 0;
};

}  // namespace nvmeqos
