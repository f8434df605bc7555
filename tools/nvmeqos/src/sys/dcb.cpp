// SPDX-License-Identifier: GPL-2.0
// IEEE 802.1Qaz settings over DCB netlink.
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>

#include <algorithm>
#include <array>

#include "sys/libnl.h"
#include "sys/network.h"

namespace nvmeqos {
namespace {

static_assert(kTsaStrict == IEEE_8021QAZ_TSA_STRICT && kTsaEts == IEEE_8021QAZ_TSA_ETS);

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

// One structure at a time, so that a refusal says which. `types` lead down to it.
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
    if (reply.status != 0)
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
    Dcb dcb{.firmware_managed = (reply.dcbx & DCB_CAP_DCBX_LLD_MANAGED) != 0 &&
                                (reply.dcbx & DCB_CAP_DCBX_HOST) == 0};
    for (size_t i = 0; i < kPriorities; i++) {
        if (reply.ets) {
            dcb.traffic_classes = reply.ets->ets_cap != 0 ? reply.ets->ets_cap : kPriorities;
            dcb.settings[kPrioTc].push_back(reply.ets->prio_tc[i]);
            dcb.settings[kTcTsa].push_back(reply.ets->tc_tsa[i]);
            dcb.settings[kTcBw].push_back(reply.ets->tc_tx_bw[i]);
        }
        if (reply.pfc) {
            dcb.pfc_classes = reply.pfc->pfc_cap;
            dcb.settings[kPrioPfc].push_back((reply.pfc->pfc_en >> i) & 1);
        }
    }
    for (const dcb_app& app : reply.apps) {
        if (app.selector != IEEE_8021QAZ_APP_SEL_DSCP)
            continue;
        Numbers& priorities = dcb.settings[key_of(kDscpPrio, app.protocol)];
        priorities.insert(std::lower_bound(priorities.begin(), priorities.end(), app.priority),
                          app.priority);
    }
    return dcb;
}

// Adds before it deletes, as a NIC whose table empties goes back to trusting the VLAN priority.
// Some drivers drop the old entry by themselves, so it looks again in between.
void write_priorities(const std::string& interface, int dscp, const Numbers& wanted) {
    const auto now = [&] {
        return setting(read_dcb(interface).value_or(Dcb()).settings, key_of(kDscpPrio, dscp));
    };
    const Numbers before = now();
    for (const uint64_t priority : wanted) {
        if (std::count(before.begin(), before.end(), priority) == 0)
            change_app(interface, DCB_CMD_IEEE_SET, dscp, priority);
    }
    for (const uint64_t priority : now()) {
        if (std::count(wanted.begin(), wanted.end(), priority) == 0)
            change_app(interface, DCB_CMD_IEEE_DEL, dscp, priority);
    }
}

}  // namespace

std::optional<Dcb> read_dcb(const std::string& interface) {
    const auto reply = get(interface);
    return reply ? std::optional(decode(*reply)) : std::nullopt;
}

void write_dcb(const std::string& interface, const NicSettings& wanted) {
    const auto reply = get(interface);
    if (!reply)
        throw failure(interface, "its driver has no DCB");
    // What the settings leave out, such as `willing` and the PFC delay, goes back as it came.
    std::optional<ieee_ets> ets;
    std::optional<ieee_pfc> pfc;
    const std::vector<NicChange> changes = nic_changes(decode(*reply).settings, wanted);
    for (const auto& [key, from, to] : changes) {
        if (to.size() != kPriorities || key.starts_with(kDscpPrio))
            continue;
        if (key == kPrioPfc) {
            pfc = reply->pfc.value_or(ieee_pfc());
            pfc->pfc_en = 0;
            for (size_t i = 0; i < kPriorities; i++)
                pfc->pfc_en |= to[i] << i;
            continue;
        }
        ets = ets.value_or(reply->ets.value_or(ieee_ets()));
        std::copy(to.begin(), to.end(),
                  key == kPrioTc  ? ets->prio_tc
                  : key == kTcTsa ? ets->tc_tsa
                                  : ets->tc_tx_bw);
    }
    if (ets)
        change(interface, "ETS", DCB_CMD_IEEE_SET, {DCB_ATTR_IEEE, DCB_ATTR_IEEE_ETS}, &*ets,
               sizeof(*ets));
    if (pfc)
        change(interface, "PFC", DCB_CMD_IEEE_SET, {DCB_ATTR_IEEE, DCB_ATTR_IEEE_PFC}, &*pfc,
               sizeof(*pfc));
    for (const NicChange& entry : changes) {
        if (const auto dscp = dscp_in(entry.key, kDscpPrio))
            write_priorities(interface, *dscp, entry.to);
    }
}

}  // namespace nvmeqos
