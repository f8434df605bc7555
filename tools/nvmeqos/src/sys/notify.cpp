// SPDX-License-Identifier: GPL-2.0
#include "sys/notify.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "model/base/error.h"
#include "sys/fd.h"

namespace nvmeqos {

// sd_notify(3) documents this protocol as stable, for programs that link no libsystemd.
void notify_ready() {
    constexpr std::string_view kReady = "READY=1";
    const char* path = std::getenv("NOTIFY_SOCKET");
    if (path == nullptr)
        return;
    sockaddr_un address{.sun_family = AF_UNIX};
    const size_t length = std::string_view(path).copy(address.sun_path, sizeof(address.sun_path));
    if (address.sun_path[0] == '@')
        address.sun_path[0] = '\0';
    const Fd fd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    if (sendto(fd.get(), kReady.data(), kReady.size(), 0, reinterpret_cast<sockaddr*>(&address),
               offsetof(sockaddr_un, sun_path) + length) < 0)
        throw os_failure("telling systemd", errno);
}

}  // namespace nvmeqos
