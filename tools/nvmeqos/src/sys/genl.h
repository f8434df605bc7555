// SPDX-License-Identifier: GPL-2.0
// Dumps of our generic netlink families, and their attributes.
#pragma once

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include <cstring>
#include <optional>

#include "sys/libnl.h"

namespace nvmeqos::genl {

inline std::optional<uint64_t> number(const nlattr* attribute) {
    switch (attribute != nullptr ? nla_len(attribute) : 0) {
    case sizeof(uint8_t):
        return nla_get_u8(attribute);
    case sizeof(uint16_t):
        return nla_get_u16(attribute);
    case sizeof(uint32_t):
        return nla_get_u32(attribute);
    case sizeof(uint64_t):
        return nla_get_u64(attribute);
    default:
        return std::nullopt;
    }
}

inline std::string text(const nlattr* attribute) {
    if (attribute == nullptr)
        return "";
    const auto* data = static_cast<const char*>(nla_data(attribute));
    return {data, strnlen(data, nla_len(attribute))};
}

struct Request {
    const char* family;
    int version;
    int command;
};

// Calls `add` with each message and `list`. Returns 0 or a libnl error.
inline int dump_once(const Request& request, nl_recvmsg_msg_cb_t add, void* list) {
    // The kernel sizes a dump's messages to the reader's buffer, up to about this size.
    constexpr size_t kBufferBytes = 32768;
    const Nl<nl_sock> socket(nl_socket_alloc(), nl_socket_free);
    if (!socket)
        return -NLE_NOMEM;
    if (const int code = genl_connect(socket.get()); code < 0)
        return code;
    const int family = genl_ctrl_resolve(socket.get(), request.family);
    if (family < 0)
        return family;
    nl_socket_set_msg_buf_size(socket.get(), kBufferBytes);
    nl_socket_modify_cb(socket.get(), NL_CB_VALID, NL_CB_CUSTOM, add, list);
    const int code =
        genl_send_simple(socket.get(), family, request.command, request.version, NLM_F_DUMP);
    return code < 0 ? code : nl_recvmsgs_default(socket.get());
}

// `add` appends a message to the std::vector<T> that it is given. Returns nullopt if no module has
// registered the family.
template <typename T>
std::optional<std::vector<T>> dump(const std::string& what, const Request& request,
                                   nl_recvmsg_msg_cb_t add) {
    constexpr int kAttempts = 5;
    std::vector<T> list;
    // Adding or removing an object can interrupt a dump. If every attempt is interrupted, use the
    // last one.
    int code = -NLE_DUMP_INTR;
    for (int attempt = 0; attempt < kAttempts && code == -NLE_DUMP_INTR; attempt++) {
        list.clear();
        code = dump_once(request, add, &list);
    }
    if (code == -NLE_OBJ_NOTFOUND)
        return std::nullopt;
    if (code != -NLE_DUMP_INTR)
        check_nl(code, "listing " + what);
    return list;
}

}  // namespace nvmeqos::genl
