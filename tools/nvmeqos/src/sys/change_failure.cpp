// SPDX-License-Identifier: GPL-2.0
#include "sys/change_failure.h"
#include "sys/configfs.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

namespace nvmeqos {
namespace {

struct Explanation {
    std::string cause;  // empty if nothing is known
    std::string remedy;
};

std::string read_attribute(const Fs& fs, const Id& id, const char* name) {
    return fs.read_or(directory_of(id) + "/" + name);
}

Explanation explain_export(const Fs& fs, const Id& port, int code, const std::string& logged) {
    const std::string type = read_attribute(fs, port, "addr_trtype");
    if (code == EINVAL && contains(logged, "nvmet: transport type"))
        return {fmt::format("this kernel has no {} transport", type),
                "install its module, or take the port out of the file"};
    if (code == ENODEV)
        return {"the port's address is on no RDMA adapter", "see: rdma link show"};
    // The RDMA CM returns EADDRNOTAVAIL if one of the two listeners has a wildcard address.
    if (code == EADDRINUSE || code == EADDRNOTAVAIL)
        return {"something else listens on that address and port",
                type == "rdma" ? "see: rdma resource show cm_id" : "see: ss -ltn"};
    if (code == EINVAL && type == "fc")
        return {"no Fibre Channel adapter in target mode has the port's address",
                "compare it with /sys/class/fc_host/*/{node,port}_name"};
    return {};
}

Explanation explain_enable(const Fs& fs, const Id& id, int code) {
    const std::string path = read_attribute(fs, id, "device_path");
    struct stat status {};
    if (code == EINVAL && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        read_attribute(fs, id, "buffered_io") == "0")
        return {"the file system of " + path + " has no direct I/O",
                "add \"buffered_io\": 1 to the namespace"};
    if (code == EMFILE)
        return {"the subsystem has as many namespaces as nvmet allows"};
    return {};
}

Explanation explain(const Fs& fs, const Change& change, int code, const std::string& logged) {
    const std::string& name = change.attribute;
    if (code == EOPNOTSUPP && (name == "tos_policy" || change.id.kind == Kind::Export))
        return {"only RoCE shows the target a host's mark, and this port's device is not RoCE",
                "use the override policy"};
    if (code == EEXIST && is_qos(change.id.kind))
        return {"another class or pool has just taken it", "see: nvmeqos show"};
    if (code == ENOENT && change.op == Change::Set && name != "enable")
        return {"this kernel has no such attribute", "take it out of the file"};
    if (change.id.kind == Kind::Export)
        return explain_export(fs, change.id.owner_id(), code, logged);
    if (change.id.kind == Kind::Namespace && name == "enable")
        return explain_enable(fs, change.id, code);
    const Strings identity = {"attr_serial", "attr_model", "attr_version", "attr_firmware",
                              "attr_ieee_oui"};
    if (code == EINVAL && change.old && contains(identity, name))
        return {"nvmet fixes a subsystem's identity once a host has seen it",
                "put the live value in the file"};
    return {};
}

}  // namespace

Error explain_change_failure(const Fs& fs, const Change& change, const Error& error,
                             const std::string& logged) {
    const int code = error.code();
    Explanation known = explain(fs, change, code, logged);
    if (known.cause.empty() && !logged.empty())
        known = {code == EINVAL ? logged : fmt::format("{}; {}", std::strerror(code), logged)};
    else if (known.cause.empty())
        known = {
            code == EINVAL ? "the kernel refuses that, and logs no reason" : std::strerror(code),
            error.remedy()};
    return failure("cannot " + describe(change), known.cause, known.remedy);
}

}  // namespace nvmeqos
