// SPDX-License-Identifier: GPL-2.0
// Turns the errno of a failed connect into a cause and a remedy.
#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "model/base/address.h"
#include "model/connect/connect.h"

namespace nvmeqos {

Error explain_connect_failure(const Connect& connect, int code) {
    const std::string target = endpoint(connect.get("traddr"), connect.get("trsvcid"));
    const std::string address = shell_word(connect.get("traddr"));
    const auto because = [&](const std::string& cause, const std::string& remedy) {
        return Error(kExitFailed, fmt::format("{} at {}: {}", connect.get("nqn"), target, cause),
                     remedy, code);
    };
    switch (code) {
    case EALREADY:
        return because("already connected", "change that controller's mark with `nvmeqos retag`")
            .or_give("--duplicate-connect", "or add --duplicate-connect for a second one");
    case ECONNREFUSED:
    case ECONNRESET:
        return because("the target refused the connection",
                       "see `nvmeqos show` on the target: either no port listens there,\n"
                       "or its policy is require and it wants another DSCP (this mark: " +
                           describe(connect.mark()) + ")");
    case ETIMEDOUT:
    case EHOSTUNREACH:
        return because("the target did not answer",
                       "check the path with `ping " + address + "`, and `rdma link` on the target");
    case ENETUNREACH:
    case ENETDOWN:
        return because("there is no route to it", "see: ip route get " + address);
    case ENODEV:
    case ENXIO:
    case EADDRNOTAVAIL:
        return because(connect.get("host_traddr").empty()
                           ? "no RDMA device reaches it"
                           : "host_traddr " + connect.get("host_traddr") + " is on no RDMA device",
                       "compare `rdma link` with `ip route get " + address +
                           "`; for soft RoCE: sudo rdma link add rxe0 type rxe netdev INTERFACE");
    case EIO:
    case EXDEV:
    case EREMOTEIO:
        return because("the target has no such subsystem on that port, or does not allow this host",
                       "list its subsystems with `nvme discover -t rdma -a " + address +
                           "`, and check allowed_hosts there");
    case ENOKEY:
    case EKEYREJECTED:
    case EPROTO:
        return because("authentication failed",
                       connect.values.contains("dhchap_secret")
                           ? "the target has another key for this host NQN"
                           : "give --dhchap-secret the key that the target has for this host NQN");
    case EACCES:
    case EPERM:
        return because("the target does not allow this host", "check its allowed_hosts");
    case ENOMEM:
    case ENOSPC:
        return because("the host or its RDMA device is out of resources",
                       "ask for less with --nr-io-queues and --queue-size");
    case EBUSY:
        return because("the transport module is being unloaded", "try again");
    case EINTR:
        return because("interrupted", "try again");
    case EINVAL:
        return because("the kernel found no rdma transport, or the address cannot be used with it",
                       "run `sudo modprobe nvmeqos-host`; if it is loaded: sudo dmesg | tail");
    default:
        return because(std::strerror(code), "the kernel may say more: sudo dmesg | tail");
    }
}

}  // namespace nvmeqos
