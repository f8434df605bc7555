// SPDX-License-Identifier: GPL-2.0
#include "sys/selftest_io.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "model/base/json.h"
#include "sys/clock.h"
#include "sys/interrupt.h"
#include "sys/owned.h"

namespace nvmeqos {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kMailboxBytes = 4 * kPage;
constexpr size_t kDataStart = 1 << 20;
constexpr std::string_view kMagic = "nvmeqos selftest 1\n";
// These sizes cover in-capsule data, RDMA transfers, page crossings and the largest transfer. They
// are laid end to end, so most of them start in the middle of a page.
constexpr std::array<size_t, 7> kSizes = {4096, 512, 4096, 8704, 65536, 135168, 1 << 20};

using AlignedBuffer = Owned<char, free>;

AlignedBuffer new_buffer(size_t bytes) {
    AlignedBuffer buffer(
        static_cast<char*>(aligned_alloc(kPage, (bytes + kPage - 1) / kPage * kPage)));
    if (!buffer)
        throw os_failure("a buffer", ENOMEM);
    std::memset(buffer.get(), 0, bytes);
    return buffer;
}

// Declare an Aio after its buffers, because its destructor waits for the I/O in flight.
class Aio {
public:
    explicit Aio(size_t depth) : depth_(depth) {
        if (syscall(SYS_io_setup, depth, &context_) != 0)
            throw os_failure("asynchronous I/O", errno);
    }
    Aio(const Aio&) = delete;
    Aio& operator=(const Aio&) = delete;
    ~Aio() { syscall(SYS_io_destroy, context_); }

    void submit(const Fd& disk, uint16_t operation, char* data, size_t bytes, size_t offset,
                uint32_t tag = 0) {
        iocb request{.aio_data = uint64_t{tag} << 32 | bytes,
                     .aio_lio_opcode = operation,
                     .aio_fildes = static_cast<uint32_t>(disk.get()),
                     .aio_buf = reinterpret_cast<uintptr_t>(data),
                     .aio_nbytes = bytes,
                     .aio_offset = static_cast<int64_t>(offset)};
        iocb* list = &request;
        if (syscall(SYS_io_submit, context_, 1, &list) != 1)
            throw failed(errno);
        in_flight_++;
    }

    // Waits up to 100 ms, and returns the tags of the completed requests.
    Numbers wait() {
        throw_if_interrupted();
        std::vector<io_event> events(depth_);
        timespec timeout{.tv_nsec = 100'000'000};
        const long count = syscall(SYS_io_getevents, context_, 1, depth_, events.data(), &timeout);
        if (count < 0 && errno != EINTR)
            throw failed(errno);
        Numbers tags;
        for (long i = 0; i < count; i++, in_flight_--) {
            const io_event& event = events[i];
            if (event.res != static_cast<uint32_t>(event.data))
                throw failed(event.res < 0 ? static_cast<int>(-event.res) : EIO);
            tags.push_back(event.data >> 32);
        }
        return tags;
    }

    void wait_for_all() {
        while (in_flight_ != 0)
            wait();
    }

private:
    static Error failed(int code) {
        return os_failure("I/O on the RAM disk", code, "see `sudo dmesg` on both sides");
    }

    aio_context_t context_ = 0;
    size_t depth_, in_flight_ = 0;
};

off_t offset_of(Mailbox box) {
    return box == Mailbox::FromTarget ? 0 : kMailboxBytes;
}

}  // namespace

Fd open_scratch(const std::string& path) {
    Fd fd(open(path.c_str(), O_RDWR | O_DIRECT | O_CLOEXEC));
    if (!fd)
        throw os_failure(path, errno);
    return fd;
}

void write_message(const Fd& disk, Mailbox box, const Json& message) {
    const std::string text = std::string(kMagic) + format_json(message);
    const AlignedBuffer buffer = new_buffer(kMailboxBytes);
    if (text.copy(buffer.get(), kMailboxBytes) != text.size())
        throw failure("the report", fmt::format("is longer than {} bytes", kMailboxBytes));
    if (pwrite(disk.get(), buffer.get(), kMailboxBytes, offset_of(box)) < 0)
        throw os_failure("writing to the RAM disk", errno);
}

Json read_message(const Fd& disk, Mailbox box) {
    const AlignedBuffer buffer = new_buffer(kMailboxBytes);
    if (pread(disk.get(), buffer.get(), kMailboxBytes, offset_of(box)) < 0)
        throw os_failure("reading the RAM disk", errno);
    const std::string text(buffer.get(), strnlen(buffer.get(), kMailboxBytes));
    if (!text.starts_with(kMagic))
        return {};
    try {
        return JsonDocument("", text.substr(kMagic.size()), JsonDocument::Reals::AsDouble).root();
    } catch (const Error&) {
        return {};  // the other side is in the middle of writing it
    }
}

Check check_data(const Fd& writer, const Fd& reader, double seconds) {
    const size_t bytes = std::accumulate(kSizes.begin(), kSizes.end(), size_t{0});
    const AlignedBuffer written = new_buffer(bytes), read = new_buffer(bytes);
    Aio aio(kSizes.size());
    const auto transfer = [&](const Fd& disk, uint16_t operation, char* data) {
        size_t at = 0;
        for (const size_t size : kSizes) {
            aio.submit(disk, operation, data + at, size, kDataStart + at);
            at += size;
        }
        aio.wait_for_all();
    };
    const double start = steady_seconds();
    auto word = static_cast<uint64_t>(start * 1e9);
    uint64_t total = 0;
    do {
        // No two words are alike, so stale or misplaced data cannot match.
        for (size_t at = 0; at < bytes; at += sizeof(word)) {
            word += 0x9e3779b97f4a7c15;
            std::memcpy(written.get() + at, &word, sizeof(word));
        }
        transfer(writer, IOCB_CMD_PWRITE, written.get());
        transfer(reader, IOCB_CMD_PREAD, read.get());
        if (std::memcmp(written.get(), read.get(), bytes) != 0) {
            const char* wrong = std::mismatch(read.get(), read.get() + bytes, written.get()).first;
            return {"data", "fail",
                    fmt::format("what was read differs from what was written, from byte {}",
                                kDataStart + (wrong - read.get()))};
        }
        total += bytes;
    } while (steady_seconds() < start + seconds);
    return {"data", "pass",
            fmt::format("{} KiB, in commands of 512 B to 1 MiB, read back the same", total / 1024),
            Json::object({{"bytes", total}})};
}

std::vector<Reads> run_reads(const std::vector<const Fd*>& disks, size_t depth, double warm_up,
                             double seconds) {
    const size_t slots = disks.size() * depth;
    const AlignedBuffer buffer = new_buffer(slots * kPage);
    Aio aio(slots);
    // Leave a page between the reads, so that the block layer does not merge them.
    const auto read = [&](uint64_t slot) {
        aio.submit(*disks[slot % disks.size()], IOCB_CMD_PREAD, buffer.get() + slot * kPage, kPage,
                   kDataStart + 2 * slot * kPage, static_cast<uint32_t>(slot));
    };
    for (size_t slot = 0; slot < slots; slot++)
        read(slot);
    std::vector<Reads> reads;
    for (const double length : {warm_up, seconds}) {
        reads.assign(disks.size(), {});
        for (const double start = steady_seconds(); reads[0].seconds < length;) {
            for (const uint64_t slot : aio.wait()) {
                reads[slot % disks.size()].count++;
                read(slot);
            }
            for (Reads& each : reads)
                each.seconds = steady_seconds() - start;
        }
    }
    return reads;
}

}  // namespace nvmeqos
