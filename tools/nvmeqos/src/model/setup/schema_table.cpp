// SPDX-License-Identifier: GPL-2.0
// nvmet's objects as Linux 6.1 and 6.12 have them, and ours.
#include "model/base/value.h"
#include "model/setup/schema.h"

namespace nvmeqos {
namespace {

using A = Attribute;

constexpr int64_t kLongestPath = 4000;
constexpr int64_t kLongestDescription = 255;
constexpr int64_t kMaxAnaGroup = 128;

A plain(const char* name, A::Type type, const char* initial = nullptr) {
    return {name, type, initial};
}

A number(const char* name, int64_t min, int64_t max, const char* initial = nullptr) {
    return {name, A::Int, initial, min, max};
}

A text(const char* name, int64_t longest, const char* initial = nullptr) {
    return {name, A::Text, initial, 0, longest};
}

A choice(const char* name, const char* choices, const char* initial = nullptr) {
    return {name, A::Choice, initial, 0, 0, split(choices, ",")};
}

A rate(const char* name) {
    return {name, A::Quantity, "0"};
}

A cost(const char* name) {
    return {name, A::Quantity, "4096", 0, kMaxCost};
}

A since_0_2(A attribute) {
    attribute.since_0_2 = true;
    return attribute;
}

A locked(A attribute) {
    attribute.locked = true;
    return attribute;
}

// Writing the transport type resets tsas, and tsas decides which treq is allowed.
std::vector<A> address_and(const std::vector<A>& others) {
    std::vector<A> all = {
        locked(choice("addr_trtype", "rdma,tcp,fc,loop,pci", "")),
        locked(choice("addr_adrfam", "ipv4,ipv6,ib,fc,loop,pcie,pci", "")),
        locked(text("addr_traddr", 255, "")),
        locked(text("addr_trsvcid", 31, "")),
        locked(choice("addr_tsas", "connected,datagram,none,tls1.3", "")),
        locked(choice("addr_treq", "not specified,required,not required", "not specified")),
        locked(number("addr_portid", 0, UINT16_MAX))};
    all.insert(all.end(), others.begin(), others.end());
    return all;
}

Schema membership(const std::string& noun, Kind owner, int64_t longest) {
    return {.noun = noun,
            .owner = owner,
            .directory = noun + "s",
            .list = noun + "s",
            .id = text("", longest)};
}

Schema qos_schema(Kind kind) {
    switch (kind) {
    case Kind::Class:  // `per` comes first, or a limit would briefly apply to the wrong tenant
        return {.noun = "class",
                .directory = "nvmeqos_target/classes",
                .list = "classes",
                .id_key = "name",
                .id = text("", kMaxName),
                .attributes = {since_0_2(text("description", kLongestDescription, "")),
                               since_0_2(choice("per", "class,host,volume", "class")),
                               plain("dscp", A::Dscp, "-1"), number("weight", 1, 10000, "100"),
                               rate("max_iops"), rate("max_bps"), rate("max_read_bps"),
                               rate("max_write_bps"), since_0_2(rate("min_iops")),
                               since_0_2(rate("min_bps")), since_0_2(rate("burst_iops")),
                               since_0_2(rate("burst_bps")),
                               since_0_2(number("burst_seconds", 1, 3600, "60")),
                               since_0_2(number("latency_us", 0, UINT32_MAX, "0")),
                               since_0_2(plain("ionice", A::Bool, "0"))}};
    case Kind::ClassHost:
        return membership("host", Kind::Class, kMaxNqn);
    case Kind::ClassSubsystem:
        return membership("subsystem", Kind::Class, kMaxNqn);
    case Kind::ClassNamespace:
        return membership("namespace", Kind::Class, kMaxNqn);
    case Kind::Pool:
        return {.noun = "pool",
                .directory = "nvmeqos_target/pools",
                .list = "pools",
                .id_key = "name",
                .id = text("", kMaxName),
                .attributes = {text("description", kLongestDescription, ""), cost("command_cost"),
                               number("write_cost", 1, kMaxWriteCost, "100"), cost("flush_cost"),
                               cost("discard_cost")}};
    case Kind::PoolDisk:
        return membership("disk", Kind::Pool, kLongestPath);
    case Kind::Rule:  // the match comes first, or the rule would briefly mark everything
        return {.noun = "rule",
                .directory = "nvmeqos_host/rules",
                .list = "rules",
                .id_key = "name",
                .id = text("", kMaxName),
                .attributes = {text("subsysnqn", kMaxNqn, ""), plain("traddr", A::Ip, ""),
                               plain("tos", A::Tos, "-1"), plain("admin_tos", A::Tos, "-1"),
                               plain("read_tos", A::Tos, "-1"), plain("poll_tos", A::Tos, "-1")}};
    default:
        return {.noun = "qos of port",
                .directory = "nvmeqos_target/ports",
                .list = "qos",
                .id = number("", 0, UINT16_MAX),
                .attributes = {plain("tos", A::Tos, "-1"),
                               choice("tos_policy", "override,fallback,require", "override"),
                               plain("announce", A::Group, "")}};
    }
}

Schema subsystem_schema(Kind kind) {
    switch (kind) {
    case Kind::Nvmet:
        return {.noun = "nvmet",
                .directory = "nvmet",
                .groups = {"discovery"},
                .attributes = {text("discovery_nqn", 255, kDiscoveryNqn)}};
    case Kind::Host:
        return {.noun = "host",
                .directory = "nvmet/hosts",
                .list = "hosts",
                .id_key = "nqn",
                .id = text("", kMaxNqn),
                .groups = {"dhchap"},
                .attributes = {
                    plain("dhchap_key", A::Key, ""), plain("dhchap_ctrl_key", A::Key, ""),
                    choice("dhchap_hash", "hmac(sha256),hmac(sha384),hmac(sha512)", "hmac(sha256)"),
                    choice("dhchap_dhgroup",
                           "null,ffdhe2048,ffdhe3072,ffdhe4096,ffdhe6144,ffdhe8192", "null")}};
    case Kind::Subsystem:
        return {.noun = "subsystem",
                .directory = "nvmet/subsystems",
                .list = "subsystems",
                .id_key = "nqn",
                .id = text("", kMaxNqn),
                .groups = {"attr"},
                .attributes = {
                    plain("attr_allow_any_host", A::Bool, "0"), plain("attr_version", A::Version),
                    text("attr_serial", 20), text("attr_model", 40), text("attr_firmware", 8),
                    plain("attr_ieee_oui", A::Oui, "0x000000"),
                    number("attr_cntlid_min", 1, UINT16_MAX, "1"),
                    number("attr_cntlid_max", 1, UINT16_MAX, "65519"),
                    number("attr_qid_max", 1, 128, "128"), plain("attr_pi_enable", A::Bool, "0")}};
    case Kind::AllowedHost:
        return {.noun = "allowed host",
                .owner = Kind::Subsystem,
                .directory = "allowed_hosts",
                .list = "allowed_hosts",
                .id = text("", kMaxNqn),
                .links_to = Kind::Host};
    case Kind::Namespace:
        return {.noun = "namespace",
                .owner = Kind::Subsystem,
                .directory = "namespaces",
                .list = "namespaces",
                .id_key = "nsid",
                .id = number("", 1, UINT32_MAX - 1),
                .groups = {"device", "ana", "resv"},
                .attributes = {
                    locked(text("device_path", kLongestPath, "")),
                    locked(plain("device_uuid", A::Uuid)), locked(plain("device_nguid", A::Uuid)),
                    locked(plain("buffered_io", A::Bool, "0")),
                    locked(plain("resv_enable", A::Bool, "0")),
                    number("ana_grpid", 1, kMaxAnaGroup, "1"), plain("enable", A::Bool, "0")}};
    default:
        return {
            .noun = "passthru",
            .owner = Kind::Subsystem,
            .directory = "passthru",
            .list = "passthru",
            .groups = {"device"},
            .attributes = {locked(text("device_path", kLongestPath, "")),
                           number("admin_timeout", 0, UINT32_MAX, "0"),
                           number("io_timeout", 0, UINT32_MAX, "0"),
                           number("clear_ids", 0, UINT32_MAX, "0"), plain("enable", A::Bool, "0")}};
    }
}

Schema port_schema(Kind kind) {
    switch (kind) {
    case Kind::Port:
        return {.noun = "port",
                .directory = "nvmet/ports",
                .list = "ports",
                .id_key = "portid",
                .id = number("", 0, UINT16_MAX),
                .groups = {"addr", "param"},
                .attributes =
                    address_and({locked(number("param_inline_data_size", -1, INT32_MAX, "-1")),
                                 locked(number("param_max_queue_size", -1, INT32_MAX, "-1")),
                                 locked(plain("param_pi_enable", A::Bool, "0"))})};
    case Kind::AnaGroup:
        return {.noun = "ANA group",
                .owner = Kind::Port,
                .directory = "ana_groups",
                .list = "ana_groups",
                .id_key = "grpid",
                .id = number("", 1, kMaxAnaGroup),
                .groups = {"ana"},
                .attributes = {choice(
                    "ana_state", "optimized,non-optimized,inaccessible,persistent-loss,change")}};
    case Kind::Referral:
        return {.noun = "referral",
                .owner = Kind::Port,
                .directory = "referrals",
                .list = "referrals",
                .id_key = "name",
                .id = text("", 255),
                .groups = {"addr"},
                .attributes = address_and({plain("enable", A::Bool, "0")})};
    default:
        return {.noun = "subsystem",
                .owner = Kind::Port,
                .directory = "subsystems",
                .list = "subsystems",
                .id = text("", kMaxNqn),
                .links_to = Kind::Subsystem};
    }
}

}  // namespace

std::vector<Kind> all_kinds() {
    std::vector<Kind> kinds;
    for (int kind = 0; kind <= static_cast<int>(Kind::Export); kind++)
        kinds.push_back(static_cast<Kind>(kind));
    return kinds;
}

std::vector<Kind> qos_kinds() {
    std::vector<Kind> kinds = all_kinds();
    std::erase_if(kinds, [](Kind kind) { return !is_qos(kind); });
    return kinds;
}

const Schema& schema(Kind kind) {
    static const std::vector<Schema> table = [] {
        std::vector<Schema> all;
        for (const Kind each : all_kinds())
            all.push_back(is_qos(each)        ? qos_schema(each)
                          : each < Kind::Port ? subsystem_schema(each)
                                              : port_schema(each));
        return all;
    }();
    return table[static_cast<size_t>(kind)];
}

}  // namespace nvmeqos
