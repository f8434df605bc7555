// SPDX-License-Identifier: GPL-2.0
#include "sys/capture.h"

#include <fmt/core.h>
#include <pcap/pcap.h>
#include <poll.h>

#include <cerrno>

#include "sys/clock.h"
#include "sys/owned.h"

namespace nvmeqos {
namespace {

using Pcap = Owned<pcap_t, pcap_close>;
using Message = std::array<char, PCAP_ERRBUF_SIZE>;

constexpr int kHeaderBytes = 192;  // enough for tagged IPv6 in VXLAN in tagged IPv6
constexpr int kBufferBytes = 8 << 20;
constexpr int kPollTimeoutMs = 50;

Framing framing_of(const std::string& name, pcap_t* handle) {
    switch (const int type = pcap_datalink(handle)) {
    case DLT_EN10MB:
        return Framing::Ethernet;
    case DLT_LINUX_SLL:
        return Framing::LinuxCooked;
    case DLT_LINUX_SLL2:
        return Framing::LinuxCooked2;
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
        return Framing::RawIp;
    default:
        throw bad_input(name,
                        fmt::format("its link type is {}, which carries no RoCE",
                                    pcap_datalink_val_to_description_or_dlt(type)),
                        "capture on an Ethernet interface");
    }
}

// Returns what pcap_next_ex() does: 1 for a frame, 0 for none yet, below 0 at the end.
int read_frame(pcap_t* handle, Framing framing, const CaptureOptions& options, Traffic& traffic) {
    pcap_pkthdr* header = nullptr;
    const u_char* bytes = nullptr;
    const int result = pcap_next_ex(handle, &header, &bytes);
    if (result != 1)
        return result;
    Packet packet = decode_packet(framing, {bytes, header->caplen}, options.vxlan_port);
    if (packet.kind == Packet::CutShort ? header->caplen >= header->len  // malformed, not truncated
                                        : options.from && !options.from->same_ip(packet.source))
        packet.kind = Packet::Other;
    traffic.add(packet, header->len);
    return result;
}

Pcap open_interface(const std::string& interface, bool promiscuous) {
    Message message{};
    Pcap handle(pcap_create(interface.c_str(), message.data()));
    if (!handle)
        throw failure(interface, message.data());
    pcap_set_snaplen(handle.get(), kHeaderBytes);
    pcap_set_buffer_size(handle.get(), kBufferBytes);
    pcap_set_timeout(handle.get(), kPollTimeoutMs);
    pcap_set_promisc(handle.get(), promiscuous ? 1 : 0);
    const int code = pcap_activate(handle.get());
    if (code == PCAP_ERROR_PERM_DENIED)
        throw os_failure("capturing on " + interface, EPERM);
    if (code == PCAP_ERROR_NO_SUCH_DEVICE)
        throw failure(quote(interface), "no such interface", "see: ip link");
    if (code < 0)
        throw failure(interface,
                      code == PCAP_ERROR ? pcap_geterr(handle.get()) : pcap_statustostr(code));
    if (pcap_setnonblock(handle.get(), 1, message.data()) != 0)
        throw failure(interface, message.data());
    return handle;
}

}  // namespace

Traffic read_capture(const std::string& file, const CaptureOptions& options, Warnings& warnings) {
    Message message{};
    const Pcap handle(pcap_open_offline(file.c_str(), message.data()));
    if (!handle) {
        const std::string_view cause = message.data();
        throw bad_input(
            file, std::string(cause.substr(cause.starts_with(file + ": ") ? file.size() + 2 : 0)),
            "give an uncompressed pcap or pcapng file, or an interface with --interface");
    }
    const Framing framing = framing_of(file, handle.get());
    Traffic traffic;
    int result = 1;
    while (result == 1 && traffic.roce < options.count)
        result = read_frame(handle.get(), framing, options, traffic);
    if (result == PCAP_ERROR)
        warnings.push_back(fmt::format("{}: only its first {} frames could be read: {}", file,
                                       traffic.frames, pcap_geterr(handle.get())));
    return traffic;
}

Traffic capture_live(const LiveCapture& live, const CaptureOptions& options, Warnings& warnings) {
    const std::string& interface = live.interface;
    const Pcap handle = open_interface(interface, live.promiscuous);
    const Framing framing = framing_of(interface, handle.get());
    Traffic traffic;
    pollfd readable{.fd = pcap_get_selectable_fd(handle.get()), .events = POLLIN};
    if (live.first)
        live.first();
    for (const double end = steady_seconds() + live.seconds;
         traffic.roce < options.count && steady_seconds() < end;) {
        errno = 0;
        const int result = read_frame(handle.get(), framing, options, traffic);
        // On an RDMA device, libpcap calls it an error when no frame is waiting.
        if (result < 0 && errno != EAGAIN)
            throw failure(interface, pcap_geterr(handle.get()));
        if (result != 1)
            poll(&readable, 1, kPollTimeoutMs);
    }
    pcap_stat counts{};
    if (pcap_stats(handle.get(), &counts) == 0 && counts.ps_drop != 0)
        warnings.push_back(
            fmt::format("{}: {} frames came too fast to be looked at", interface, counts.ps_drop));
    return traffic;
}

Strings capture_sources() {
    Message message{};
    pcap_if_t* first = nullptr;
    if (pcap_findalldevs(&first, message.data()) != 0)
        throw failure("listing what can be captured on", message.data());
    const Owned<pcap_if_t, pcap_freealldevs> owner(first);
    Strings names;
    for (const pcap_if_t* source = first; source != nullptr; source = source->next)
        names.emplace_back(source->name);
    return names;
}

}  // namespace nvmeqos
