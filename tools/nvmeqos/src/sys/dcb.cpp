// SPDX-License-Identifier: GPL-2.0
// IEEE 802.1Qaz settings over DCB netlink.
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>

#include <algorithm>
#include <array>

#include "model/rdma/drivers.h"
#include "sys/libnl.h"
#include "sys/network.h"

namespace nvmeqos {
namespace {

static_assert(kTsaStrict == IEEE_8021QAZ_TSA_STRICT && kTsaEts == IEEE_8021QAZ_TSA_ETS &&
              kTsaVendor == IEEE_8021QAZ_TSA_VENDOR);

constexpr uint8_t kChangedWithoutReset = 2;  // how ice reports some successes

struct Reply {
    std::optional<ieee_ets> ets;
    std::optional<ieee_pfc> pfc;
    std::vector<dcb_app> apps;
    uint8_t dcbx = 0;
    uint8_t status = 0;  // of a change: the low byte of the driver's negative errno
};

template <typename T>
T payload(const nlattr* attribute) {
    T value{};
    nla_memcpy(&value, attribute, sizeof(value));
    return value;
}

void parse_ieee(const nlattr* nest, Reply& reply) {
    const auto find = [&](int type) {
        return nla_find(static_cast<nlattr*>(nla_data(nest)), nla_len(nest), type);
    };
    if (const nlattr* ets = find(DCB_ATTR_IEEE_ETS))
        reply.ets = payload<ieee_ets>(ets);
    if (const nlattr* pfc = find(DCB_ATTR_IEEE_PFC))
        reply.pfc = payload<ieee_pfc>(pfc);
    const nlattr* table = find(DCB_ATTR_IEEE_APP_TABLE);
    if (table == nullptr)
        return;
    int left = nla_len(table);
    for (auto* at = static_cast<nlattr*>(nla_data(table)); nla_ok(at, left) != 0;
         at = nla_next(at, &left))
        reply.apps.push_back(payload<dcb_app>(at));
}

int parse_reply(nl_msg* message, void* result) {
    Reply& reply = *static_cast<Reply*>(result);
    nlmsghdr* header = nlmsg_hdr(message);
    reply.dcbx = payload<uint8_t>(nlmsg_find_attr(header, sizeof(dcbmsg), DCB_ATTR_DCBX));
    const nlattr* ieee = nlmsg_find_attr(header, sizeof(dcbmsg), DCB_ATTR_IEEE);
    if (header->nlmsg_type == RTM_SETDCB)
        reply.status = payload<uint8_t>(ieee);
    else if (ieee != nullptr)
        parse_ieee(ieee, reply);
    return NL_OK;
}

Nl<nl_msg> new_request(const std::string& interface, uint8_t command) {
    Nl<nl_msg> message(nlmsg_alloc_simple(command == DCB_CMD_IEEE_GET ? RTM_GETDCB : RTM_SETDCB, 0),
                       nlmsg_free);
    check_nl(message ? 0 : -NLE_NOMEM, interface);
    dcbmsg header{.dcb_family = AF_UNSPEC, .cmd = command};
    check_nl(nlmsg_append(message.get(), &header, sizeof(header), NLMSG_ALIGNTO), interface);
    check_nl(nla_put_string(message.get(), DCB_ATTR_IFNAME, interface.c_str()), interface);
    return message;
}

// Returns 0 or a libnl error.
int exchange(const Nl<nl_msg>& request, Reply& reply) {
    const Nl<nl_sock> socket = open_rtnetlink();
    nl_socket_disable_auto_ack(socket.get());  // every request has a reply or an error
    nl_socket_modify_cb(socket.get(), NL_CB_VALID, NL_CB_CUSTOM, parse_reply, &reply);
    const int code = nl_send_auto(socket.get(), request.get());
    return code < 0 ? code : nl_recvmsgs_default(socket.get());
}

std::optional<Reply> get(const std::string& interface) {
    Reply reply;
    const int code = exchange(new_request(interface, DCB_CMD_IEEE_GET), reply);
    if (code == -NLE_OPNOTSUPP || code == -NLE_NODEV)
        return std::nullopt;
    check_nl(code, interface + ": reading its DCB settings");
    return reply;
}

// Sets one structure, so that an error identifies it. `types` is the path of nested netlink
// attributes to it.
void change(const std::string& interface, const std::string& what, uint8_t command,
            std::initializer_list<int> types, const void* data, int size) {
    const std::string object = interface + ": setting " + what;
    const Nl<nl_msg> request = new_request(interface, command);
    std::vector<nlattr*> nests;
    for (const int* type = types.begin(); type + 1 != types.end(); type++)
        nests.push_back(nla_nest_start(request.get(), *type));
    check_nl(nla_put(request.get(), *(types.end() - 1), size, data), object);
    for (; !nests.empty(); nests.pop_back())
        nla_nest_end(request.get(), nests.back());

    Reply reply;
    check_nl(exchange(request, reply), object);
    if (reply.status != 0 && reply.status != kChangedWithoutReset)
        throw os_failure(object, static_cast<uint8_t>(-reply.status),
                         "the driver refused it; see `sudo dmesg`");
}

void change_app(const std::string& interface, uint8_t command, int dscp, uint64_t priority) {
    const dcb_app app{.selector = IEEE_8021QAZ_APP_SEL_DSCP,
                      .priority = static_cast<uint8_t>(priority),
                      .protocol = static_cast<uint16_t>(dscp)};
    change(interface, key_of(kDscpPrio, dscp), command,
           {DCB_ATTR_IEEE, DCB_ATTR_IEEE_APP_TABLE, DCB_ATTR_IEEE_APP}, &app, sizeof(app));
}

Dcb decode(const Reply& reply) {
    // mlx5 never sets LLD_MANAGED, so there the only sign is that HOST is clear.
    Dcb dcb{.firmware_managed = (reply.dcbx & DCB_CAP_DCBX_HOST) == 0 &&
                                ((reply.dcbx & DCB_CAP_DCBX_LLD_MANAGED) != 0 ||
                                 (reply.dcbx != 0 && (reply.dcbx & DCB_CAP_DCBX_STATIC) == 0))};
    for (size_t i = 0; i < kPriorities; i++) {
        if (reply.ets) {
            dcb.traffic_classes = reply.ets->ets_cap != 0 ? reply.ets->ets_cap : kPriorities;
            dcb.settings[kPrioTc].push_back(reply.ets->prio_tc[i]);
            dcb.settings[kTcTsa].push_back(reply.ets->tc_tsa[i]);
            // Older mlx5 reports 100% for a traffic class that is not ETS, whatever was written.
            const bool no_share = reply.ets->tc_tsa[i] != kTsaEts && reply.ets->tc_tx_bw[i] == 100;
            dcb.settings[kTcBw].push_back(no_share ? 0 : reply.ets->tc_tx_bw[i]);
        }
        if (reply.pfc) {
            dcb.pfc_classes = reply.pfc->pfc_cap;
            dcb.settings[kPrioPfc].push_back((reply.pfc->pfc_en >> i) & 1);
        }
    }
    for (const dcb_app& app : reply.apps) {
        if (app.selector != IEEE_8021QAZ_APP_SEL_DSCP) {
            if (app.selector < IEEE_8021QAZ_APP_SEL_DSCP && app.priority < kPriorities)
                dcb.claimed.emplace(app.priority, "the traffic of an entry in `dcb app show`");
            continue;
        }
        Numbers& priorities = dcb.settings[key_of(kDscpPrio, app.protocol)];
        priorities.insert(std::lower_bound(priorities.begin(), priorities.end(), app.priority),
                          app.priority);
    }
    return dcb;
}

Reply must_get(const std::string& interface) {
    const auto reply = get(interface);
    if (!reply)
        throw failure(interface, "its driver has no DCB");
    return *reply;
}

// Adds before it deletes, if the driver allows that, because a NIC whose APP table becomes empty
// goes back to trusting PCP. Some drivers delete the old entry themselves, so each step reads the
// table again.
void write_priorities(const std::string& interface, int dscp, const Numbers& wanted,
                      bool delete_first) {
    for (const bool deleting : {delete_first, !delete_first}) {
        const Numbers now = setting(decode(must_get(interface)).settings, key_of(kDscpPrio, dscp));
        const Numbers& others = deleting ? wanted : now;
        for (const uint64_t priority : deleting ? now : wanted) {
            if (std::count(others.begin(), others.end(), priority) == 0)
                change_app(interface, deleting ? DCB_CMD_IEEE_DEL : DCB_CMD_IEEE_SET, dscp,
                           priority);
        }
    }
}

// Adds the new entries first, so that the table never becomes empty in between.
void write_entries(const std::string& interface, const NicSettings& wanted, bool delete_first) {
    const auto changes = nic_changes(decode(must_get(interface)).settings, wanted);
    for (const bool is_new : {true, false}) {
        for (const auto& [key, from, to] : changes) {
            if (const auto dscp = dscp_in(key, kDscpPrio); dscp && from.empty() == is_new)
                write_priorities(interface, *dscp, to, delete_first);
        }
    }
}

// Fields that the settings omit, such as `willing` and the PFC delay, are written back unchanged.
void write_ets(const std::string& interface, const NicSettings& wanted) {
    const Reply reply = must_get(interface);
    const NicSettings now = decode(reply).settings;
    ieee_ets ets = reply.ets.value_or(ieee_ets());
    bool differs = false;
    for (const auto& [key, field] :
         {std::pair(kPrioTc, ets.prio_tc), {kTcTsa, ets.tc_tsa}, {kTcBw, ets.tc_tx_bw}}) {
        if (const Numbers values = setting(wanted, key); values.size() == kPriorities) {
            differs = differs || values != setting(now, key);
            std::copy(values.begin(), values.end(), field);
        }
    }
    if (differs)
        change(interface, "ETS", DCB_CMD_IEEE_SET, {DCB_ATTR_IEEE, DCB_ATTR_IEEE_ETS}, &ets,
               sizeof(ets));
}

void write_pfc(const std::string& interface, const NicSettings& wanted) {
    const Reply reply = must_get(interface);
    const Numbers on = setting(wanted, kPrioPfc);
    if (on.size() != kPriorities || on == setting(decode(reply).settings, kPrioPfc))
        return;
    ieee_pfc pfc = reply.pfc.value_or(ieee_pfc());
    pfc.pfc_en = 0;
    for (size_t i = 0; i < kPriorities; i++)
        pfc.pfc_en |= on[i] << i;
    change(interface, "PFC", DCB_CMD_IEEE_SET, {DCB_ATTR_IEEE, DCB_ATTR_IEEE_PFC}, &pfc,
           sizeof(pfc));
}

}  // namespace

std::optional<Dcb> read_dcb(const std::string& interface) {
    const auto reply = get(interface);
    if (!reply)
        return std::nullopt;
    Dcb dcb = decode(*reply);
    dcb.driver = read_nic_driver(interface).name;
    return dcb;
}

void write_dcb(const std::string& interface, const NicSettings& wanted) {
    // DSCP entries normally come last, so that traffic moves to a priority only once that is
    // configured. If writing an entry resets ETS and PFC, the entries must come first.
    const bool resets =
        driver_named(read_nic_driver(interface).name).dscp_table == DscpTable::TiesTcToPriority;
    if (resets)
        write_entries(interface, wanted, true);
    write_ets(interface, wanted);
    write_pfc(interface, wanted);
    // After such a reset, the next PFC change makes ice restore the old ETS, so write ETS again.
    if (resets)
        write_ets(interface, wanted);
    else
        write_entries(interface, wanted, false);
}

}  // namespace nvmeqos
