// SPDX-License-Identifier: GPL-2.0
// Connect strings for the rdma transport, as nvme-fabrics reads them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/base/error.h"
#include "model/base/mark.h"
#include "model/base/text.h"
#include "model/state/snapshot.h"

namespace nvmeqos {

struct ConnectKey {
    enum Type { Transport, Ip, Nqn, Uuid, Int, Tos, Flag, Secret };

    const char* name;
    Type type;
    const char* flag;  // nvme-cli's spelling
    const char* help;
    int min = 0, max = 0;
    const char* initial = nullptr;  // the kernel's default, if that is a constant
};

// Returns the keys in the order in which they are sent.
const std::vector<ConnectKey>& connect_keys();

struct Connect {
    // This holds only the keys that are sent. Numbers are decimal, and a flag's value is "".
    std::map<std::string, std::string> values;
    Warnings warnings;
    bool json = false;  // a pasted nvme-cli command asked for JSON output

    std::string get(const std::string& key) const;  // "" if it is not sent
    Mark mark() const;
    std::string kernel_string() const;  // holds the secrets
    std::string shown_string() const;
};

// `text` has any of the forms in connect_words.h.
// `overrides` are further "key=value" items, from options; a comma does not split them.
Connect parse_connect(const std::string& text, const Strings& overrides, bool force);

inline constexpr std::string_view kUuidNqn = "nqn.2014-08.org.nvmexpress:uuid:";

struct HostIdentity {
    std::string nqn, id;
};

// The kernel refuses a host NQN that it already knows with another host ID, and the reverse. This
// takes the missing half of the pair from the identities in use, then from /etc/nvme, or else
// derives it.
void complete_identity(Connect& connect, const HostIdentity& configured,
                       const std::vector<HostIdentity>& in_use);

// Returns the rule that the host module applies to this connection, or nullptr.
const Rule* find_rule(const std::vector<Rule>& rules, const Connect& connect);

// Explains the errno from writing the string to /dev/nvme-fabrics, and suggests a remedy.
Error explain_connect_failure(const Connect& connect, int code);

}  // namespace nvmeqos
