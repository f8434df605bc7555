// SPDX-License-Identifier: GPL-2.0
#include "model/connect/connect.h"

#include <fmt/core.h>

#include <set>
#include <tuple>

#include "model/base/address.h"
#include "model/base/value.h"
#include "model/connect/connect_words.h"

namespace nvmeqos {
namespace {

constexpr size_t kLongestString = 4096;  // a page, the most that the kernel takes
constexpr int kMaxQueues = 65535;
constexpr int kMaxSeconds = INT32_MAX / 1000;  // the kernel turns them into milliseconds

const ConnectKey& find_key(const std::string& name) {
    Strings names = {"dscp"};
    for (const ConnectKey& key : connect_keys()) {
        if (name == key.name)
            return key;
        names.emplace_back(key.name);
    }
    if (name == "host_iface")
        throw bad_input(name, "is for tcp, not for rdma",
                        "use host_traddr with that interface's address");
    if (contains(Strings{"hdr_digest", "data_digest", "tls", "tls_key", "keyring", "concat"}, name))
        throw bad_input(name, "is for tcp, not for rdma", "leave it out");
    // Do not quote anything but a short word, because it may be part of a secret.
    if (name.size() > 24 || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") != name.npos)
        throw bad_input("connect string", "has a part that is not key=value",
                        "write it like transport=rdma,traddr=192.0.2.1,nqn=NAME");
    const std::map<std::string, std::string> other_names = {
        {"subsysnqn", "nqn"}, {"subnqn", "nqn"},          {"trtype", "transport"},
        {"port", "trsvcid"},  {"kato", "keep_alive_tmo"}, {"tclass", "tos"}};
    throw bad_input(quote(name), "unknown key",
                    suggest(other_names.contains(name) ? other_names.at(name) : name, names));
}

class Parser {
public:
    void set_default(const std::string& key, const std::string& value) {
        result_.values[key] = value;
    }

    void add(const std::string& item) {
        const size_t equals = item.find('=');
        const std::string name = replace_all(lower(trim(item.substr(0, equals))), '-', '_');
        const ConnectKey& key = find_key(name == "dscp" ? "tos" : name);
        const bool bare = equals == std::string::npos;
        const std::string text = bare ? "" : trim(item.substr(equals + 1));
        const std::optional<std::string> value = parse(key, name, text, bare);

        if (!seen_.insert(key.name).second && result_.get(key.name) != value.value_or(""))
            warn(fmt::format("{} is given more than once; the last one wins", key.name));
        if (value)
            result_.values[key.name] = *value;
        else
            result_.values.erase(key.name);
    }

    Connect finish(bool force) {
        for (const auto& [key, example] :
             {std::pair{"transport", "rdma"}, {"traddr", "ADDRESS"}, {"nqn", "NAME"}}) {
            if (!result_.values.contains(key))
                throw bad_input(key, "is missing", fmt::format("add {}={}", key, example));
        }
        const Address target = *to_address(result_.get("traddr"));
        const auto source = to_address(result_.get("host_traddr"));
        if (target.is_any())
            throw bad_input("traddr", target.text() + " is no target's address");
        if (source && source->v6 != target.v6)
            throw bad_input("host_traddr", "is not of the same IP version as traddr");
        if (result_.values.contains("dhchap_ctrl_secret") &&
            !result_.values.contains("dhchap_secret"))
            throw bad_input("dhchap_ctrl_secret", "does nothing without dhchap_secret");
        if (!from_dscp_)
            check_mark("tos", result_.mark(), force, result_.warnings);

        const int64_t loss = to_signed(result_.get("ctrl_loss_tmo")).value_or(600);
        if (loss >= 0 && to_signed(result_.get("fast_io_fail_tmo")) > loss)
            warn("fast_io_fail_tmo is above ctrl_loss_tmo, so it never takes effect");
        result_.values.emplace("trsvcid", kDefaultService);
        return std::move(result_);
    }

private:
    void warn(const std::string& message) { result_.warnings.push_back(message); }

    // Returns nullopt if the key should not be sent.
    std::optional<std::string> parse(const ConnectKey& key, const std::string& name,
                                     const std::string& text, bool bare) {
        if (key.type != ConnectKey::Secret && redact(text) != text)
            parse_text(name, text, kLongestString);
        switch (key.type) {
        case ConnectKey::Transport:
            if (lower(text) != "rdma")
                throw bad_input(name, quote(text) + " is not rdma",
                                "use nvme-cli for the other transports");
            return "rdma";
        case ConnectKey::Ip:
            return parse_unicast(name, text).text();
        case ConnectKey::Nqn:
            if (contains(text, ",") || (contains(text, " ") && contains(text, "=")))
                throw bad_input(name, quote(text) + " runs into another option",
                                "separate options with commas; an NQN cannot hold one");
            return parse_text(name, text, kMaxNqn);
        case ConnectKey::Uuid:
            return parse_uuid(name, text);
        case ConnectKey::Int:
            return parse_number(key, text);
        case ConnectKey::Tos: {
            from_dscp_ = name == "dscp";
            const Mark mark = from_dscp_ ? Mark::from_dscp(parse_dscp(name, text))
                                         : parse_tos(name, text, result_.warnings);
            return mark.is_set() ? std::optional(std::to_string(mark.tos)) : std::nullopt;
        }
        case ConnectKey::Flag:
            return bare || parse_bool(name, text) ? std::optional("") : std::nullopt;
        case ConnectKey::Secret:
            break;
        }
        return parse_secret(name, text);
    }

    std::optional<std::string> parse_number(const ConnectKey& key, const std::string& text) {
        auto number = to_signed(text);
        if (number && key.min == -1 && *number < 0)
            number = -1;
        if (!number || *number < key.min || *number > key.max)
            throw bad_input(key.name, fmt::format("{} is not a number in {}..{}", quote(text),
                                                  key.min, key.max));
        if (is_octal(text))
            warn(fmt::format("{}: {} is octal, so it means {}", key.name, text, *number));
        // The kernel refuses a count of 0 for these, though that is their default.
        if (*number == 0 && std::string_view(key.name).starts_with("nr_"))
            return std::nullopt;
        return std::to_string(*number);
    }

    Connect result_;
    std::set<std::string> seen_;
    bool from_dscp_ = false;
};

std::string joined(const Connect& connect, bool with_secrets) {
    Strings items;
    for (const ConnectKey& key : connect_keys()) {
        const bool hide = key.type == ConnectKey::Secret && !with_secrets;
        if (!connect.values.contains(key.name))
            continue;
        items.emplace_back(key.name);
        if (key.type != ConnectKey::Flag)
            items.back().append("=").append(hide ? kHidden : connect.get(key.name));
    }
    return join(items, ",");
}

}  // namespace

const std::vector<ConnectKey>& connect_keys() {
    using K = ConnectKey;
    static const std::vector<K> keys = {
        {"transport", K::Transport, "-t,--transport", "Always rdma"},
        {"traddr", K::Ip, "-a,--traddr", "The target's address"},
        {"trsvcid", K::Int, "-s,--trsvcid", "The target's port", 1, 65535, kDefaultService},
        {"nqn", K::Nqn, "-n,--nqn", "The subsystem"},
        {"tos", K::Tos, "-T,--tos", "The mark: 0..255, or -1 for not set"},
        {"host_traddr", K::Ip, "-w,--host-traddr", "The local address"},
        {"hostnqn", K::Nqn, "-q,--hostnqn", "In place of /etc/nvme/hostnqn"},
        {"hostid", K::Uuid, "-I,--hostid", "In place of /etc/nvme/hostid"},
        {"queue_size", K::Int, "-Q,--queue-size", "Commands a queue", 16, 1024, "128"},
        {"nr_io_queues", K::Int, "-i,--nr-io-queues", "I/O queues, at most one a CPU", 1,
         kMaxQueues},
        {"nr_write_queues", K::Int, "-W,--nr-write-queues", "Further queues for writes alone", 0,
         kMaxQueues, "0"},
        {"nr_poll_queues", K::Int, "-P,--nr-poll-queues", "Further queues for polled I/O", 0,
         kMaxQueues, "0"},
        {"keep_alive_tmo", K::Int, "-k,--keep-alive-tmo", "Keep-alive timeout in seconds", 0,
         kMaxSeconds},
        {"reconnect_delay", K::Int, "-c,--reconnect-delay", "Seconds between reconnects", 1,
         kMaxSeconds, "10"},
        {"ctrl_loss_tmo", K::Int, "-l,--ctrl-loss-tmo",
         "Seconds to keep reconnecting; 0 for no retry, -1 for ever", -1, INT32_MAX - kMaxSeconds,
         "600"},
        {"fast_io_fail_tmo", K::Int, "--fast_io_fail_tmo,--fast-io-fail-tmo",
         "Seconds of reconnecting before I/O fails; -1 for never", -1, kMaxSeconds, "-1"},
        {"duplicate_connect", K::Flag, "-D,--duplicate-connect", "Allow a second connection"},
        {"disable_sqflow", K::Flag, "-d,--disable-sqflow", "Ask for no SQ flow control"},
        {"discovery", K::Flag, "--discovery", "The subsystem is a discovery service"},
        {"dhchap_secret", K::Secret, "-S,--dhchap-secret", "The host's secret"},
        {"dhchap_ctrl_secret", K::Secret, "-C,--dhchap-ctrl-secret", "The controller's secret"}};
    return keys;
}

std::string Connect::get(const std::string& key) const {
    return values.contains(key) ? values.at(key) : "";
}

Mark Connect::mark() const {
    return {static_cast<int>(to_signed(get("tos")).value_or(-1))};
}

std::string Connect::kernel_string() const {
    return joined(*this, true);
}

std::string Connect::shown_string() const {
    return joined(*this, false);
}

const Rule* find_rule(const std::vector<Rule>& rules, const Connect& connect) {
    const Address target = to_address(connect.get("traddr")).value_or(Address());
    const auto rank = [](const Rule& rule) {
        return std::tuple(rule.subsysnqn.empty(), rule.traddr.empty(), rule.name);
    };
    const Rule* best = nullptr;
    for (const Rule& rule : rules) {
        const auto address = to_address(rule.traddr);
        const bool matches =
            (rule.subsysnqn.empty() || rule.subsysnqn == connect.get("nqn")) &&
            (!address || (address->same_ip(target) &&
                          (address->scope.empty() || address->scope == target.scope)));
        if (matches && (best == nullptr || rank(rule) < rank(*best)))
            best = &rule;
    }
    return best;
}

Connect parse_connect(const std::string& text, const Strings& overrides, bool force) {
    if (text.size() > kLongestString)
        throw bad_input("connect string", fmt::format("is {} bytes long; the limit is {}",
                                                      text.size(), kLongestString));
    Parser parser;
    const ConnectItems read = read_connect_text(text);
    for (const auto& [key, value] : read.defaults)
        parser.set_default(key, value);
    for (const Strings& items : {read.items, overrides}) {
        for (const std::string& item : items)
            parser.add(item);
    }
    Connect connect = parser.finish(force);
    connect.json = read.json;
    connect.warnings.insert(connect.warnings.end(), read.warnings.begin(), read.warnings.end());
    return connect;
}

}  // namespace nvmeqos
