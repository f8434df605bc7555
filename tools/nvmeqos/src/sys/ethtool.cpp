// SPDX-License-Identifier: GPL-2.0
// An interface's driver and statistics.
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cstring>

#include "sys/fd.h"
#include "sys/network.h"

namespace nvmeqos {
namespace {

bool ask(const std::string& interface, void* request) {
    const Fd fd(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    ifreq message{};
    interface.copy(message.ifr_name, IFNAMSIZ - 1);
    message.ifr_data = static_cast<char*>(request);
    return ioctl(fd.get(), SIOCETHTOOL, &message) == 0;
}

std::string text_of(const void* field, size_t size) {
    const char* text = static_cast<const char*>(field);
    return {text, strnlen(text, size)};
}

}  // namespace

NicDriver read_nic_driver(const std::string& interface) {
    ethtool_drvinfo info{.cmd = ETHTOOL_GDRVINFO};
    ask(interface, &info);
    return {.name = text_of(info.driver, sizeof(info.driver)),
            .version = text_of(info.version, sizeof(info.version)),
            .firmware = text_of(info.fw_version, sizeof(info.fw_version))};
}

std::map<std::string, uint64_t> read_nic_statistics(const std::string& interface) {
    ethtool_drvinfo info{.cmd = ETHTOOL_GDRVINFO};
    if (!ask(interface, &info) || info.n_stats == 0)
        return {};
    // The kernel ignores the buffer's size, and the number of statistics can grow with the driver's
    // queues between two calls. So leave plenty of room.
    const size_t room = size_t{4} * info.n_stats + 65536;
    Numbers name_words(2 + room * ETH_GSTRING_LEN / sizeof(uint64_t)), value_words(1 + room);
    auto* names = reinterpret_cast<ethtool_gstrings*>(name_words.data());
    auto* values = reinterpret_cast<ethtool_stats*>(value_words.data());
    names->cmd = ETHTOOL_GSTRINGS;
    names->string_set = ETH_SS_STATS;
    values->cmd = ETHTOOL_GSTATS;
    std::map<std::string, uint64_t> statistics;
    if (!ask(interface, names) || !ask(interface, values) || names->len != values->n_stats)
        return statistics;
    for (size_t i = 0; i < names->len; i++)
        statistics[text_of(names->data + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN)] = values->data[i];
    return statistics;
}

}  // namespace nvmeqos
