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
    const char* initial = nullptr;  // what the kernel does without it, where that is a constant
};

// In the order they are sent.
const std::vector<ConnectKey>& connect_keys();

struct Connect {
    // Only what is sent, with numbers in decimal and "" for a flag.
    std::map<std::string, std::string> values;
    Warnings warnings;
    bool json = false;  // a pasted command asks for it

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

// The kernel refuses a host NQN that it knows with another id, and the other way round. This
// completes the pair from the identities in use, then from /etc/nvme, or else derives it.
void complete_identity(Connect& connect, const HostIdentity& configured,
                       const std::vector<HostIdentity>& in_use);

// The rule that the host module applies to this connection, or nullptr.
const Rule* find_rule(const std::vector<Rule>& rules, const Connect& connect);

// What an errno from writing the string to /dev/nvme-fabrics means, and what to do.
Error explain_connect_failure(const Connect& connect, int code);

}  // namespace nvmeqos
