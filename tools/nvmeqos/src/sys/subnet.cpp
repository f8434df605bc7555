// SPDX-License-Identifier: GPL-2.0
#include "sys/subnet.h"

#include <endian.h>
#include <fmt/core.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa_mcm.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "model/base/error.h"
#include "model/base/text.h"

namespace nvmeqos {
namespace {

constexpr unsigned kPortActive = 4;
constexpr unsigned kDefaultPartition = 0xffff;
constexpr int kTimeoutMs = 3000;
constexpr int kRetries = 2;
constexpr int kLongestSaReply = 1 << 20;  // holds a record for every multicast LID
constexpr int kSaHeaderBytes = offsetof(umad_sa_packet, data);

umad_sa_packet group_query(unsigned pkey, uint32_t transaction) {
    umad_sa_packet query{};
    query.mad_hdr = {.base_version = UMAD_BASE_VERSION,
                     .mgmt_class = UMAD_CLASS_SUBN_ADM,
                     .class_version = UMAD_SA_CLASS_VERSION,
                     .method = UMAD_SA_METHOD_GET_TABLE,
                     .tid = htobe64(transaction),
                     .attr_id = htobe16(UMAD_SA_ATTR_MCMEMBER_REC)};
    query.comp_mask = htobe64(UMAD_SA_MCM_COMP_MASK_PKEY);
    const umad_sa_mcmember_record record{.pkey = htobe16(pkey)};
    std::memcpy(query.data, &record, sizeof(record));
    return query;
}

}  // namespace

Subnet::Subnet(const std::string& device, int port) {
    umad_port_t found{};
    if (umad_init() < 0 ||
        umad_get_port(device.empty() ? nullptr : device.c_str(), port, &found) < 0)
        throw failure(device.empty() ? "this machine" : "device " + quote(device),
                      port == 0 ? "no InfiniBand port was found"
                                : fmt::format("no InfiniBand port {} was found", port),
                      "only InfiniBand has a subnet administrator; \"rdma link\" lists the ports");
    device_ = found.ca_name;
    port_ = found.portnum;
    sm_lid_ = static_cast<int>(found.sm_lid);
    sm_sl_ = static_cast<int>(found.sm_sl);
    pkeys_.assign(found.pkeys, found.pkeys + found.pkeys_size);
    const bool ethernet = std::string_view(found.link_layer) == "Ethernet";
    const bool active = found.state == kPortActive;
    umad_release_port(&found);

    if (ethernet)
        throw failure(name(), "is Ethernet, which has no subnet administrator",
                      "there is nothing to check on RoCE or iWARP");
    if (!active)
        throw failure(name(), "is not active", "check the cable, and that a subnet manager runs");

    fd_ = umad_open_port(device_.c_str(), port_);
    if (fd_ < 0)
        throw failure(name(), "its management interface cannot be opened",
                      "run as root, with the module ib_umad loaded");
    agent_ =
        umad_register(fd_, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, UMAD_RMPP_VERSION, nullptr);
    if (agent_ < 0) {
        umad_close_port(fd_);
        throw os_failure(name(), -agent_);
    }
}

Subnet::~Subnet() {
    umad_unregister(fd_, agent_);
    umad_close_port(fd_);
}

std::string Subnet::name() const {
    return fmt::format("{} port {}", device_, port_);
}

std::vector<unsigned> Subnet::partitions() const {
    std::set<unsigned> all;
    for (const unsigned pkey : pkeys_)
        all.insert(pkey | kFullMember);
    all.erase(kFullMember);  // an unused entry
    return {all.begin(), all.end()};
}

std::vector<McastGroup> Subnet::groups(unsigned pkey) {
    const std::string who = "the subnet administrator of " + name();
    std::vector<char> buffer(sizeof(ib_user_mad_t) + kLongestSaReply);
    char* const mad = static_cast<char*>(umad_get_mad(buffer.data()));
    umad_sa_packet packet = group_query(pkey, ++transaction_);
    std::memcpy(mad, &packet, sizeof(packet));

    const auto management = std::find_if(pkeys_.begin(), pkeys_.end(), [](unsigned entry) {
        return (entry | kFullMember) == kDefaultPartition;
    });
    umad_set_addr(buffer.data(), sm_lid_, 1, sm_sl_, static_cast<int>(UMAD_QKEY));
    if (management != pkeys_.end())
        umad_set_pkey(buffer.data(), static_cast<int>(management - pkeys_.begin()));

    // The kernel matches the response to the request, and reassembles its RMPP segments.
    int length = kLongestSaReply;
    int result = umad_send(fd_, agent_, buffer.data(), sizeof(packet), kTimeoutMs, kRetries);
    if (result >= 0)
        result = umad_recv(fd_, buffer.data(), &length, (kRetries + 2) * kTimeoutMs);
    const int code = result < 0 ? -result : umad_status(buffer.data());
    if (code == ETIMEDOUT)
        throw failure(who, "does not answer", "check that the subnet manager runs");
    if (code == ENOSPC)
        throw failure(who, "its answer is larger than the limit of 1 MiB");
    if (code != 0)
        throw os_failure(who, code);

    std::memcpy(&packet, mad, kSaHeaderBytes);
    const unsigned status = be16toh(packet.mad_hdr.status);
    if (length < kSaHeaderBytes || packet.mad_hdr.method != UMAD_SA_METHOD_GET_TABLE_RESP)
        throw failure(who, "its answer is not a table");
    if (status == UMAD_SA_STATUS_NO_RECORDS << 8)
        return {};
    if (status != 0)
        throw failure(who, fmt::format("refuses to list the groups, with status {:#06x}", status),
                      "see the subnet manager's log");
    return parse_mcast_groups({mad + kSaHeaderBytes, mad + length},
                              size_t{8} * be16toh(packet.attr_offset));
}

}  // namespace nvmeqos
