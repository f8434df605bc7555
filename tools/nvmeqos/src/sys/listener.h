// SPDX-License-Identifier: GPL-2.0
// Receives what is sent to a multicast group over RDMA. It sends nothing but the join.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/base/address.h"
#include "model/base/error.h"
#include "model/base/text.h"

namespace nvmeqos {

class Listener {
public:
    virtual ~Listener() = default;

    virtual const std::string& interface() const = 0;
    // When one of these is readable, call receive().
    virtual std::vector<int> descriptors() const = 0;
    // Returns the datagrams that have arrived, without blocking. Throws if the group membership is
    // lost.
    virtual Strings receive() = 0;
};

// Joins the group on the named interfaces, or on all that have an RDMA device if none is named. A
// failure on an interface that was not named is only a warning, unless all of them fail.
std::vector<std::unique_ptr<Listener>> listen_to(const Address& group, const Strings& interfaces,
                                                 Warnings& warnings);

}  // namespace nvmeqos
