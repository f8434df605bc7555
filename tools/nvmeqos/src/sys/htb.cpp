// SPDX-License-Identifier: GPL-2.0
// The HTB that shares out an interface among DSCPs. Its handle marks it as ours:
//
//     4e51:  ->  4e51:1, the total  ->  4e51:2 for all the rest, and 4e51:100 + DSCP for each
//
// A class of a DSCP has two u32 filters, for IPv4 and for IPv6, each with a preference of its own.
#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/if_ether.h>
#include <netlink/route/class.h>
#include <netlink/route/classifier.h>
#include <netlink/route/cls/u32.h>
#include <netlink/route/qdisc.h>
#include <netlink/route/qdisc/fifo.h>
#include <netlink/route/qdisc/htb.h>

#include <algorithm>
#include <set>

#include "sys/libnl.h"
#include "sys/network.h"

namespace nvmeqos {
namespace {

constexpr uint32_t kRoot = 0x4e510000;  // "NQ"
constexpr uint32_t kTotal = kRoot + 1, kRest = kRoot + 2, kFirstDscp = kRoot + 0x100;
constexpr int kDscps = 64;
// Soft RoCE fails a QP if a qdisc drops its packet, so each queue must hold all that can be in
// flight.
constexpr int kLeafPackets = 65536;
constexpr uint64_t kLargestQuantum = 256;  // in packets

uint16_t preference(int dscp, bool v6) {
    return 1 + 2 * dscp + (v6 ? 1 : 0);
}

template <typename T>
Nl<T> new_object(T* (*make)(), void (*put)(T*), const Netdev& netdev, const char* kind,
                 uint32_t parent, uint32_t handle) {
    Nl<T> object(make(), put);
    check_nl(object ? rtnl_tc_set_kind(TC_CAST(object.get()), kind) : -NLE_NOMEM, netdev.name);
    rtnl_tc_set_ifindex(TC_CAST(object.get()), netdev.index);
    rtnl_tc_set_parent(TC_CAST(object.get()), parent);
    if (handle != 0)
        rtnl_tc_set_handle(TC_CAST(object.get()), handle);
    return object;
}

class Htb {
public:
    explicit Htb(const Netdev& netdev) : netdev_(netdev) {}

    void add_root() const {
        const Nl<rtnl_qdisc> qdisc = root();
        rtnl_htb_set_defcls(qdisc.get(), TC_H_MIN(kRest));
        // With NLM_F_EXCL, the kernel replaces only its own default qdisc.
        check(rtnl_qdisc_add(socket_.get(), qdisc.get(), NLM_F_CREATE | NLM_F_EXCL), "adding HTB");
    }

    void remove_root() const {
        check(rtnl_qdisc_delete(socket_.get(), root().get()), "removing HTB");
    }

    // Unused bandwidth is divided among the other classes by their quanta. `quantum` is in packets.
    void set_class(uint32_t id, uint64_t rate, uint64_t ceiling, double quantum) const {
        const Nl<rtnl_class> entry = new_class(id);
        const uint64_t frame = netdev_.mtu + ETH_HLEN;
        const auto burst = [&](uint64_t speed) { return std::max(speed / 1000, frame); };
        rtnl_tc_set_mtu(TC_CAST(entry.get()), frame);
        rtnl_htb_set_rate64(entry.get(), rate);
        rtnl_htb_set_ceil64(entry.get(), ceiling);
        rtnl_htb_set_rbuffer(entry.get(), burst(rate));
        rtnl_htb_set_cbuffer(entry.get(), burst(ceiling));
        rtnl_htb_set_quantum(entry.get(),
                             static_cast<uint32_t>(quantum * static_cast<double>(frame)));
        check(rtnl_class_add(socket_.get(), entry.get(), NLM_F_CREATE), "setting an HTB class");
    }

    void remove_class(uint32_t id) const {
        check(rtnl_class_delete(socket_.get(), new_class(id).get()), "removing an HTB class");
    }

    void add_leaf(uint32_t id) const {
        const auto leaf = new_object(rtnl_qdisc_alloc, rtnl_qdisc_put, netdev_, "pfifo", id, 0);
        rtnl_qdisc_fifo_set_limit(leaf.get(), kLeafPackets);
        check(rtnl_qdisc_add(socket_.get(), leaf.get(), NLM_F_CREATE | NLM_F_REPLACE),
              "adding a class's queue");
    }

    void add_filters(int dscp) const {
        for (const bool v6 : {false, true}) {
            const Nl<rtnl_cls> filter = new_filter(dscp, v6);
            const int shift = v6 ? 22 : 18;  // of the DSCP in the header's first word
            rtnl_u32_add_key(filter.get(), htonl(dscp << shift), htonl((kDscps - 1) << shift), 0,
                             0);
            rtnl_u32_set_classid(filter.get(), kFirstDscp + dscp);
            rtnl_u32_set_cls_terminal(filter.get());
            check(rtnl_cls_add(socket_.get(), filter.get(), NLM_F_CREATE), "adding a u32 filter");
        }
    }

    // Errors are ignored, because a filter may not exist. If one remains, the next step fails and
    // reports it.
    void remove_filters(int dscp) const {
        for (const bool v6 : {true, false})
            rtnl_cls_delete(socket_.get(), new_filter(dscp, v6).get(), 0);
    }

private:
    void check(int code, const char* what) const { check_nl(code, netdev_.name + ": " + what); }

    Nl<rtnl_qdisc> root() const {
        return new_object(rtnl_qdisc_alloc, rtnl_qdisc_put, netdev_, "htb", TC_H_ROOT, kRoot);
    }

    Nl<rtnl_class> new_class(uint32_t id) const {
        return new_object(rtnl_class_alloc, rtnl_class_put, netdev_, "htb",
                          id == kTotal ? kRoot : kTotal, id);
    }

    Nl<rtnl_cls> new_filter(int dscp, bool v6) const {
        Nl<rtnl_cls> filter = new_object(rtnl_cls_alloc, rtnl_cls_put, netdev_, "u32", kRoot, 0);
        rtnl_cls_set_prio(filter.get(), preference(dscp, v6));
        rtnl_cls_set_protocol(filter.get(), v6 ? ETH_P_IPV6 : ETH_P_IP);
        return filter;
    }

    const Netdev& netdev_;
    Nl<nl_sock> socket_ = open_rtnetlink();
};

// `leaves` holds the classes that have their pfifo qdisc.
NicSettings read_classes(nl_sock* socket, const Netdev& netdev, const std::set<uint32_t>& leaves) {
    std::set<uint16_t> filters;
    for (rtnl_cls* filter : Dump<rtnl_cls>("the filters", [&](nl_cache** out) {
             return rtnl_cls_alloc_cache(socket, netdev.index, kRoot, out);
         }))
        filters.insert(rtnl_cls_get_prio(filter));

    NicSettings settings = {{kHtbTotal, {0}}};
    for (rtnl_class* entry : Dump<rtnl_class>("the HTB classes", [&](nl_cache** out) {
             return rtnl_class_alloc_cache(socket, netdev.index, out);
         })) {
        const uint32_t id = rtnl_tc_get_handle(TC_CAST(entry));
        const int dscp = static_cast<int>(id - kFirstDscp);
        uint64_t rate = 0;
        if (TC_H_MAJ(id) != kRoot || rtnl_htb_get_rate64(entry, &rate) != 0)
            continue;
        if (id == kTotal)
            settings[kHtbTotal] = {rate};
        else if (id == kRest)
            settings[kHtbDefault] = {leaves.contains(id) ? rate : 0};
        else if (dscp >= 0 && dscp < kDscps)
            settings[key_of(kHtbDscp, dscp)] = {filters.contains(preference(dscp, true)) ? rate
                                                                                         : 0};
    }
    return settings;
}

uint64_t rate_of(const NicSettings& settings, const std::string& key) {
    const Numbers value = setting(settings, key);
    return value.empty() ? 0 : value[0];
}

}  // namespace

Qdiscs read_qdiscs(const Netdev& netdev) {
    const Nl<nl_sock> socket = open_rtnetlink();
    Qdiscs found;
    std::set<uint32_t> leaves;
    bool ours = false;
    for (rtnl_qdisc* qdisc : Dump<rtnl_qdisc>("the qdiscs", [&](nl_cache** out) {
             return rtnl_qdisc_alloc_cache(socket.get(), out);
         })) {
        rtnl_tc* tc = TC_CAST(qdisc);
        const uint32_t handle = rtnl_tc_get_handle(tc), parent = rtnl_tc_get_parent(tc);
        // The kernel's default qdiscs have no handle. Ingress and clsact are not affected by
        // replacing the root.
        if (rtnl_tc_get_ifindex(tc) != netdev.index || handle == 0 || parent == TC_H_INGRESS)
            continue;
        const std::string kind = rtnl_tc_get_kind(tc);
        if (kind == "htb" && handle == kRoot && parent == TC_H_ROOT)
            ours = true;
        else if (kind == "pfifo" && TC_H_MAJ(parent) == kRoot)
            leaves.insert(parent);
        else if (found.foreign.empty())
            found.foreign = fmt::format("{} {:x}:", kind, handle >> 16);
    }
    if (ours)
        found.settings = read_classes(socket.get(), netdev, leaves);
    return found;
}

void write_htb(const Netdev& netdev, const NicSettings& wanted) {
    const Htb htb(netdev);
    const NicSettings now = read_qdiscs(netdev).settings;
    const uint64_t total = rate_of(wanted, kHtbTotal);
    if (total == 0) {
        if (!now.empty())
            htb.remove_root();
        return;
    }
    if (now.empty())
        htb.add_root();
    htb.set_class(kTotal, total, total, 1);

    uint64_t slowest = total;
    for (const auto& [key, value] : wanted) {
        if (is_htb(key) && rate_of(wanted, key) != 0)
            slowest = std::min(slowest, value[0]);
    }
    for (int dscp = -1; dscp < kDscps; dscp++) {
        const std::string key = dscp < 0 ? kHtbDefault : key_of(kHtbDscp, dscp);
        const uint32_t id = dscp < 0 ? kRest : kFirstDscp + dscp;
        const uint64_t rate = rate_of(wanted, key);
        const bool whole = rate_of(now, key) != 0;
        if (dscp >= 0 && now.contains(key) && (rate == 0 || !whole))
            htb.remove_filters(dscp);
        if (rate == 0) {
            if (now.contains(key))
                htb.remove_class(id);
            continue;
        }
        htb.set_class(id, rate, total,
                      std::min<double>(static_cast<double>(rate) / static_cast<double>(slowest),
                                       kLargestQuantum));
        if (!whole)
            htb.add_leaf(id);
        if (!whole && dscp >= 0)
            htb.add_filters(dscp);
    }
}

}  // namespace nvmeqos
