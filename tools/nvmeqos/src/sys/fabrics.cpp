// SPDX-License-Identifier: GPL-2.0
#include "sys/fabrics.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <net/if.h>

#include <cerrno>

#include "model/base/address.h"
#include "model/base/value.h"
#include "sys/fd.h"

namespace nvmeqos {
namespace {

constexpr const char* kDevice = "/dev/nvme-fabrics";
constexpr size_t kLongestReply = 4096;

// Returns the first line that is not a comment.
std::string configured(const Fs& fs, const std::string& file) {
    for (const std::string& line : split(fs.read_or(file), "\r\n")) {
        if (!line.starts_with('#'))
            return line;
    }
    return "";
}

// The UUID is at offset 8 of SMBIOS's System Information, with its first three fields
// little-endian.
std::string uuid_in_smbios(const std::string& table) {
    std::string digits;
    for (const size_t at : {11, 10, 9, 8, 13, 12, 15, 14, 16, 17, 18, 19, 20, 21, 22, 23})
        digits += at < table.size() ? fmt::format("{:02x}", static_cast<uint8_t>(table[at])) : "";
    return digits.size() == 32 ? digits : "";
}

// Derives the host NQN from the machine's UUID, as nvme-cli does. Returns "" if there is no UUID or
// the user may not read it.
std::string nqn_of_machine(const Fs& fs) {
    try {
        std::string uuid = fs.read_or("/sys/class/dmi/id/product_uuid");
        if (uuid.empty())
            uuid = uuid_in_smbios(fs.read_or("/sys/firmware/dmi/entries/1-0/raw"));
        if (uuid.empty())
            uuid = fs.read_or("/proc/device-tree/ibm,partition-uuid").substr(0, 36);
        return std::string(kUuidNqn) + parse_uuid("the machine's UUID", uuid);
    } catch (const Error&) {
        return "";
    }
}

std::vector<HostIdentity> identities_in_use(const Fs& fs) {
    std::vector<HostIdentity> identities;
    for (const std::string& name : fs.list("/sys/class/nvme")) {
        const std::string directory = "/sys/class/nvme/" + name;
        HostIdentity host{fs.read_or(directory + "/hostnqn"), fs.read_or(directory + "/hostid")};
        if (!host.nqn.empty() && !host.id.empty())
            identities.push_back(std::move(host));
    }
    return identities;
}

Fd open_device(const Fs& fs) {
    Fd fd(open(fs.path(kDevice).c_str(), O_RDWR | O_CLOEXEC));
    if (!fd && errno == ENOENT)
        throw failure(fs.path(kDevice), "does not exist: the host module is not loaded",
                      "run: sudo modprobe nvmeqos-host");
    if (!fd)
        throw os_failure(fs.path(kDevice), errno);
    return fd;
}

Error no_authentication() {
    return failure("dhchap_secret", "this kernel has no NVMe authentication",
                   "use one built with CONFIG_NVME_HOST_AUTH, or CONFIG_NVME_AUTH before 6.7");
}

// Before a connect, reading the device returns the keys that this kernel supports.
void require_known_keys(const Fs& fs, const Connect& connect) {
    std::string keys;
    read_to_end(open_device(fs), keys, kLongestReply);
    if (connect.values.contains("dhchap_secret") && contains(keys, "transport=") &&
        !contains(keys, "dhchap_secret="))
        throw no_authentication();
}

// Linux 6.1 takes a secret even when built without authentication, and then ignores it.
void require_secret_in_use(const Fs& fs, const Connect& connect, const std::string& controller) {
    const std::string directory = "/sys/class/nvme/" + controller;
    if (!connect.values.contains("dhchap_secret") || fs.exists(directory + "/dhchap_secret"))
        return;
    fs.write(directory + "/delete_controller", "1");
    throw no_authentication();
}

void require_interfaces(const Connect& connect) {
    for (const char* key : {"traddr", "host_traddr"}) {
        const std::string scope = to_address(connect.get(key)).value_or(Address()).scope;
        if (!scope.empty() && !to_unsigned(scope) && if_nametoindex(scope.c_str()) == 0)
            throw failure(key, "there is no interface " + quote(scope), "see: ip link");
    }
}

Error explain(const Fs& fs, const Connect& connect, int code) {
    for (const HostIdentity& host : identities_in_use(fs)) {
        if (code == EINVAL &&
            (host.nqn == connect.get("hostnqn")) != (host.id == connect.get("hostid")))
            return failure("hostnqn and hostid",
                           "the kernel already pairs " + host.nqn + " with " + host.id,
                           "give both of those, or neither of them");
    }
    return explain_connect_failure(connect, code);
}

}  // namespace

void add_host_identity(const Fs& fs, Connect& connect) {
    HostIdentity host{configured(fs, "/etc/nvme/hostnqn"), configured(fs, "/etc/nvme/hostid")};
    if (contains(host.nqn, ","))
        throw bad_input("/etc/nvme/hostnqn", "holds a comma, which a connect string cannot carry");
    if (!host.nqn.empty())
        parse_text("/etc/nvme/hostnqn", host.nqn, kMaxNqn);
    else
        host.nqn = nqn_of_machine(fs);
    if (!host.id.empty())
        host.id = parse_uuid("/etc/nvme/hostid", host.id);
    complete_identity(connect, host, identities_in_use(fs));
}

NewController connect_controller(const Fs& fs, const Connect& connect) {
    require_known_keys(fs, connect);
    require_interfaces(connect);
    const Fd fd = open_device(fs);
    const std::string request = connect.kernel_string();
    if (write(fd.get(), request.data(), request.size()) < 0)
        throw explain(fs, connect, errno);

    std::string reply;
    read_to_end(fd, reply, kLongestReply);
    const Strings words = split(reply, "=,");
    if (words.size() < 4 || words[0] != "instance" || !to_unsigned(words[1]))
        throw failure(fs.path(kDevice), "took the string but named no controller",
                      "see: nvmeqos show");
    require_secret_in_use(fs, connect, "nvme" + words[1]);
    return {"nvme" + words[1], to_signed(words[3]).value_or(0)};
}

}  // namespace nvmeqos
