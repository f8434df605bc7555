// SPDX-License-Identifier: GPL-2.0
// Owners for libnl's handles.
#pragma once

#include <netlink/cache.h>
#include <netlink/netlink.h>

#include <cerrno>
#include <memory>
#include <string>
#include <vector>

#include "model/base/error.h"

namespace nvmeqos {

template <typename T>
using Nl = std::unique_ptr<T, void (*)(T*)>;

// Throws if `code`, the result of a libnl call, is an error.
inline void check_nl(int code, const std::string& what) {
    if (code == -NLE_PERM || code == -NLE_NOACCESS)
        throw os_failure(what, EPERM);
    if (code < 0)
        throw failure(what, nl_geterror(code));
}

inline Nl<nl_sock> open_rtnetlink() {
    Nl<nl_sock> socket(nl_socket_alloc(), nl_socket_free);
    check_nl(socket ? nl_connect(socket.get(), NETLINK_ROUTE) : -NLE_NOMEM, "opening netlink");
    return socket;
}

// One dump from the kernel: Dump<rtnl_link>("links", [&](nl_cache** out) { return ...; }).
template <typename T>
class Dump {
public:
    template <typename Fill>
    Dump(const std::string& what, Fill fill) {
        nl_cache* cache = nullptr;
        check_nl(fill(&cache), "listing " + what);
        cache_.reset(cache);
        for (nl_object* at = nl_cache_get_first(cache); at != nullptr; at = nl_cache_get_next(at))
            items_.push_back(reinterpret_cast<T*>(at));
    }

    auto begin() const { return items_.begin(); }
    auto end() const { return items_.end(); }

private:
    Nl<nl_cache> cache_{nullptr, nl_cache_free};
    std::vector<T*> items_;
};

}  // namespace nvmeqos
