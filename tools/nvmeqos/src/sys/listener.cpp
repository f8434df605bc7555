// SPDX-License-Identifier: GPL-2.0
#include "sys/listener.h"

#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <poll.h>
#include <rdma/rdma_cma.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <map>

#include "model/rdma/drivers.h"
#include "sys/owned.h"
#include "sys/rdma.h"

namespace nvmeqos {
namespace {

constexpr uint32_t kSlots = 64;
// A datagram that is too large for its buffer puts the QP in error, so each buffer holds the
// largest MTU.
constexpr uint32_t kSlotBytes = sizeof(ibv_grh) + 4096;
constexpr int kJoinTimeoutMs = 15000;

struct Interface {
    bool ipoib = false;
    sockaddr_storage address{};  // IPv4 if it has one
};

std::map<std::string, Interface> interfaces_that_are_up() {
    ifaddrs* first = nullptr;
    if (getifaddrs(&first) != 0)
        throw os_failure("the list of interfaces", errno);
    const Owned<ifaddrs, freeifaddrs> all(first);
    std::map<std::string, Interface> found;
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_addr == nullptr || (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
            continue;
        const std::string label = entry->ifa_name;  // "eth0", or "eth0:1"
        Interface& netdev = found[label.substr(0, label.find(':'))];
        const int family = entry->ifa_addr->sa_family;
        if (family == AF_PACKET)
            netdev.ipoib =
                reinterpret_cast<sockaddr_ll*>(entry->ifa_addr)->sll_hatype == ARPHRD_INFINIBAND;
        else if (family == AF_INET && netdev.address.ss_family != AF_INET)
            std::memcpy(&netdev.address, entry->ifa_addr, sizeof(sockaddr_in));
        else if (family == AF_INET6 && netdev.address.ss_family == AF_UNSPEC)
            std::memcpy(&netdev.address, entry->ifa_addr, sizeof(sockaddr_in6));
    }
    return found;
}

sockaddr_storage to_sockaddr(const Address& address) {
    sockaddr_storage result{.ss_family = static_cast<sa_family_t>(address.v6 ? AF_INET6 : AF_INET)};
    if (address.v6)
        std::memcpy(&reinterpret_cast<sockaddr_in6*>(&result)->sin6_addr, &address.bytes, 16);
    else
        std::memcpy(&reinterpret_cast<sockaddr_in*>(&result)->sin_addr, &address.bytes, 4);
    return result;
}

// A QP cannot be destroyed while it is attached to a group.
struct Membership {
    sockaddr_storage group{};
    rdma_cm_id* id = nullptr;
    ~Membership() {
        if (id != nullptr)
            rdma_leave_multicast(id, reinterpret_cast<sockaddr*>(&group));
    }
};

class RdmaListener final : public Listener {
public:
    explicit RdmaListener(std::string name) : name_(std::move(name)) {}

    // Returns false if the interface has no RDMA device. RDMA_PS_IPOIB selects IPoIB's MGID, Q_Key
    // and component mask, which the target uses too.
    bool bind(Interface netdev) {
        events_.reset(rdma_create_event_channel());
        if (!events_ && errno == EACCES)
            throw os_failure("/dev/infiniband/rdma_cm", errno);
        if (!events_)
            throw failure("RDMA", "no device or no connection manager was found",
                          "see \"rdma link\", and load the module rdma_ucm");
        rdma_cm_id* id = nullptr;
        check("create an id", rdma_create_id(events_.get(), &id, nullptr,
                                             netdev.ipoib ? RDMA_PS_IPOIB : RDMA_PS_UDP));
        id_.reset(id);
        return rdma_bind_addr(id, reinterpret_cast<sockaddr*>(&netdev.address)) == 0 &&
               id->verbs != nullptr;
    }

    void join(const Address& group, bool ipoib) {
        if (id_->verbs->device->transport_type == IBV_TRANSPORT_IWARP)
            throw failure(name_, "iWARP has no multicast");
        const std::string device = ibv_get_device_name(id_->verbs->device);
        if (const Driver& driver = driver_named(read_rdma_driver(Fs(), device)); !driver.multicast)
            throw failure(name_, device + " (" + driver.name + ") cannot join a multicast group",
                          "connect by the target's address");
        if (!ipoib && group.v6)
            throw failure(name_, "RoCE needs an IPv4 group");
        if (!ipoib && rdma_get_local_addr(id_.get())->sa_family != AF_INET)
            throw failure(name_, "an IPv4 group needs an IPv4 address on the interface");
        make_qp();
        member_.group = to_sockaddr(group);
        check("join the group",
              rdma_join_multicast(id_.get(), reinterpret_cast<sockaddr*>(&member_.group), nullptr));
        member_.id = id_.get();

        pollfd wait{.fd = events_->fd, .events = POLLIN};
        if (poll(&wait, 1, kJoinTimeoutMs) != 1)
            throw failure(name_, "the join got no answer", "check that the subnet manager runs");
        read_events();  // attaches the QP
    }

    const std::string& interface() const override { return name_; }
    std::vector<int> descriptors() const override { return {events_->fd, channel_->fd}; }

    Strings receive() override {
        read_events();
        ibv_cq* cq = nullptr;
        void* context = nullptr;
        if (ibv_get_cq_event(channel_.get(), &cq, &context) == 0)
            ibv_ack_cq_events(cq, 1);
        check_code("wait for datagrams", ibv_req_notify_cq(cq_.get(), 0));

        std::array<ibv_wc, kSlots> done{};
        const int count = ibv_poll_cq(cq_.get(), kSlots, done.data());
        check_code("receive", count < 0 ? EIO : 0);
        Strings datagrams;
        for (int i = 0; i < count; i++) {
            const ibv_wc& wc = done[i];
            if (wc.status != IBV_WC_SUCCESS)
                throw failure(name_,
                              std::string("cannot receive: ") + ibv_wc_status_str(wc.status));
            if (wc.byte_len >= sizeof(ibv_grh) && wc.byte_len <= kSlotBytes)
                datagrams.emplace_back(slot(wc.wr_id) + sizeof(ibv_grh),
                                       wc.byte_len - sizeof(ibv_grh));
            post(wc.wr_id);
        }
        return datagrams;
    }

private:
    void check_code(const char* step, int code) const {
        if (code != 0)
            throw os_failure(name_ + ": cannot " + step, code);
    }
    void check(const char* step, int result) const { check_code(step, result == 0 ? 0 : errno); }
    template <typename T>
    T* made(const char* step, T* handle) const {
        check(step, handle == nullptr ? -1 : 0);
        return handle;
    }

    char* slot(uint64_t index) { return &buffer_.at(index * kSlotBytes); }

    void post(uint64_t index) {
        ibv_sge sge{reinterpret_cast<uintptr_t>(slot(index)), kSlotBytes, mr_->lkey};
        ibv_recv_wr wr{.wr_id = index, .sg_list = &sge, .num_sge = 1};
        ibv_recv_wr* bad = nullptr;
        check_code("post a buffer", ibv_post_recv(id_->qp, &wr, &bad));
    }

    void make_qp() {
        buffer_.resize(size_t{kSlots} * kSlotBytes);
        pd_.reset(made("allocate a PD", ibv_alloc_pd(id_->verbs)));
        mr_.reset(made("lock its buffers (see ulimit -l)",
                       ibv_reg_mr(pd_.get(), slot(0), buffer_.size(), IBV_ACCESS_LOCAL_WRITE)));
        channel_.reset(made("create a channel", ibv_create_comp_channel(id_->verbs)));
        cq_.reset(
            made("create a CQ", ibv_create_cq(id_->verbs, kSlots, nullptr, channel_.get(), 0)));
        ibv_qp_init_attr init{
            .send_cq = cq_.get(),
            .recv_cq = cq_.get(),
            .cap = {.max_send_wr = 1, .max_recv_wr = kSlots, .max_send_sge = 1, .max_recv_sge = 1},
            .qp_type = IBV_QPT_UD};
        check("create a QP", rdma_create_qp(id_.get(), pd_.get(), &init));
        qp_.reset(id_.get());
        for (uint64_t index = 0; index < kSlots; index++)
            post(index);
        check_code("wait for datagrams", ibv_req_notify_cq(cq_.get(), 0));
        for (const int fd : descriptors())
            check("stop blocking", fcntl(fd, F_SETFL, O_NONBLOCK));
    }

    void read_events() {
        rdma_cm_event* event = nullptr;
        while (rdma_get_cm_event(events_.get(), &event) == 0) {
            const rdma_cm_event_type type = event->event;
            const int code = std::abs(event->status);
            rdma_ack_cm_event(event);
            if (type == RDMA_CM_EVENT_MULTICAST_ERROR)
                throw os_failure(name_ + ": the join failed or was lost",
                                 code != 0 ? code : EADDRNOTAVAIL,
                                 "try again; on InfiniBand, see nvmeqos mcast check");
            if (type == RDMA_CM_EVENT_DEVICE_REMOVAL || type == RDMA_CM_EVENT_ADDR_CHANGE)
                throw failure(name_, "its RDMA device has gone or changed");
        }
    }

    // The order matters, because members are destroyed from the last to the first.
    std::string name_;
    std::vector<char> buffer_;
    Owned<rdma_event_channel, rdma_destroy_event_channel> events_;
    Owned<rdma_cm_id, rdma_destroy_id> id_;
    Owned<ibv_pd, ibv_dealloc_pd> pd_;
    Owned<ibv_mr, ibv_dereg_mr> mr_;
    Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
    Owned<ibv_cq, ibv_destroy_cq> cq_;
    Owned<rdma_cm_id, rdma_destroy_qp> qp_;
    Membership member_;
};

}  // namespace

std::vector<std::unique_ptr<Listener>> listen_to(const Address& group, const Strings& interfaces,
                                                 Warnings& warnings) {
    const std::map<std::string, Interface> up = interfaces_that_are_up();
    for (const std::string& name : interfaces) {
        if (!up.contains(name))
            throw bad_input("interface " + quote(name), "is not a network interface that is up",
                            "\"rdma link\" names each RDMA device's interface");
    }

    std::vector<std::unique_ptr<Listener>> listeners;
    std::vector<Error> failures;
    for (const auto& [name, netdev] : up) {
        const bool named = contains(interfaces, name);
        if (!named && !interfaces.empty())
            continue;
        auto listener = std::make_unique<RdmaListener>(name);
        if (!listener->bind(netdev)) {
            if (named)
                throw failure(name, "has no IP address, or no RDMA device");
            continue;
        }
        try {
            listener->join(group, netdev.ipoib);
            listeners.push_back(std::move(listener));
        } catch (const Error& error) {
            if (named)
                throw;
            failures.push_back(error);
        }
    }
    if (listeners.empty() && failures.empty())
        throw failure("this machine", "no interface has both an IP address and an RDMA device",
                      "see \"rdma link\" and \"ip address\"");
    if (listeners.empty())
        throw Error(failures.front());
    for (const Error& error : failures)
        warnings.emplace_back(error.what());
    return listeners;
}

}  // namespace nvmeqos
