// SPDX-License-Identifier: GPL-2.0
#include "sys/measure.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <random>
#include <thread>

#include "sys/clock.h"

namespace nvmeqos {
namespace {

// With this many chunks, commands at the greatest depth seldom access the same chunk.
constexpr uint64_t kMinChunks = 256;
// This prime is larger than any disk's number of chunks, so its multiples visit each chunk once.
constexpr uint64_t kStride = 0x9e3779b97f4a7c55;
// These are fractions of the allowed time: for the initial fill, for each step of a depth search,
// and for measuring each of the seven rates. They add up to 0.1 + 4 * 4 * 0.02 + 7 * 0.06, and the
// rest is for commands to drain.
constexpr double kFillTime = 0.1, kSearchTime = 0.02, kMeasureTime = 0.06;
constexpr double kWarmUp = 0.2;  // of each run
constexpr double kBusyCpus = 0.9;

struct alignas(kSmallCommand) Buffer {
    std::array<uint64_t, kLargeCommand / sizeof(uint64_t)> words;
};

}  // namespace

ScratchDevice::ScratchDevice(const Fs& fs, const std::string& name, const std::string& number)
    : path_(fs.path("/dev/" + replace_all(name, '!', '/'))) {
    if (fs.is_plain())
        throw failure(path_, "what uses it cannot be seen under --root", "leave --root out");
    fd_ = Fd(open(path_.c_str(), O_RDWR | O_DIRECT | O_EXCL | O_CLOEXEC));
    if (!fd_ && errno == EBUSY)
        throw failure(path_, "is in use: it is mounted, is swap, or is held by another program",
                      "see: lsblk");
    struct stat status {};
    uint64_t size = 0;
    if (!fd_ || fstat(fd_.get(), &status) != 0 || ioctl(fd_.get(), BLKGETSIZE64, &size) != 0)
        throw os_failure(path_, errno);
    if (fmt::format("{}:{}", major(status.st_rdev), minor(status.st_rdev)) != number)
        throw failure(path_, "is not the device " + number + " that sysfs has under that name");
    chunks_ = size / kLargeCommand;
    if (chunks_ < kMinChunks)
        throw failure(path_,
                      fmt::format("is smaller than {} MiB", kMinChunks * kLargeCommand >> 20));
}

// Spreads the chunks over the whole device, so that a disk has to seek however little was filled.
uint64_t ScratchDevice::offset_of(uint64_t chunk) const {
    return static_cast<uint64_t>(static_cast<__uint128_t>(chunk) * kStride % chunks_) *
           kLargeCommand;
}

// Returns 0 or an errno. For a fill, `random` is the chunk.
int ScratchDevice::issue(Load load, uint64_t random, char* buffer) const {
    const uint64_t parts = kLargeCommand / load.length;
    const uint64_t offset =
        load.op == Op::Fill ? offset_of(random)
                            : offset_of(random / parts % filled_) + random % parts * load.length;
    if (load.op == Op::Discard) {
        const std::array<uint64_t, 2> range = {offset, load.length};
        return ioctl(fd_.get(), BLKDISCARD, range.data()) == 0 ? 0 : errno;
    }
    // Make every block different, because a device that deduplicates would not write identical
    // ones.
    for (size_t at = 0; load.op != Op::Read && at < load.length; at += kSmallCommand)
        std::memcpy(buffer + at, &random, sizeof(random));
    const auto position = static_cast<off_t>(offset);
    const ssize_t done = load.op == Op::Read ? pread(fd_.get(), buffer, load.length, position)
                                             : pwrite(fd_.get(), buffer, load.length, position);
    if (done != static_cast<ssize_t>(load.length))
        return done < 0 ? errno : EIO;
    return load.op != Op::FlushedWrite || fdatasync(fd_.get()) == 0 ? 0 : errno;
}

// Runs one thread for each command in flight. Returns the commands a second.
double ScratchDevice::run(Load load, unsigned depth, double seconds) {
    std::atomic<uint64_t> next = 0, done = 0;
    std::atomic<int> error = 0;
    const auto work = [&](const std::stop_token& stop, uint64_t seed) {
        std::mt19937_64 random(seed);
        const auto buffer = std::make_unique<Buffer>();
        for (size_t i = 0; load.op != Op::Read && i < load.length / sizeof(uint64_t); i++)
            buffer->words.at(i) = random();
        while (!stop.stop_requested() && error == 0) {
            const uint64_t choice = load.op == Op::Fill ? next++ : random();
            if (const int code = issue(load, choice, reinterpret_cast<char*>(buffer.get())))
                error = code;
            done++;
        }
    };
    std::random_device seeds;
    std::vector<std::jthread> threads;
    threads.reserve(depth);
    for (unsigned i = 0; i < depth; i++)
        threads.emplace_back(work, seeds());

    sleep_seconds(seconds * kWarmUp);
    const uint64_t before = done;
    const double start = steady_seconds();
    const std::clock_t cpu_start = std::clock();
    sleep_seconds(seconds * (1 - kWarmUp));
    const auto count = static_cast<double>(done - before);
    const double elapsed = steady_seconds() - start;
    const double cpu = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
    for (std::jthread& thread : threads)
        thread.request_stop();
    threads.clear();

    if (error != 0 && !(load.op == Op::Discard && error == EOPNOTSUPP))
        throw os_failure(path_, error, "the pool's costs are as they were");
    if (load.op == Op::Fill)
        filled_ = std::min<uint64_t>(next, chunks_);
    cpu_bound_ = cpu > kBusyCpus * elapsed * std::thread::hardware_concurrency();
    return error != 0 ? 0 : count / elapsed;
}

DeviceRates ScratchDevice::measure(double seconds) {
    DeviceRates rates;
    const auto measured = [&](Load load, unsigned depth) {
        const double rate = run(load, depth, seconds * kMeasureTime);
        if (rate == 0 && load.op != Op::Discard)
            throw failure(path_,
                          fmt::format("answered no command in {:.1f} s", seconds * kMeasureTime),
                          "the pool's costs are as they were");
        rates.cpu_bound |= cpu_bound_;
        return rate;
    };
    unsigned depth = 0;
    const auto saturated = [&](Load load) {
        const double step = seconds * kSearchTime;
        depth = saturating_depth([&](unsigned tried) { return run(load, tried, step); }, 2 * step);
        return measured(load, depth);
    };

    // Write first, because flash and thin volumes complete a read of an unwritten block at once.
    run({Op::Fill, kLargeCommand}, kDepths[1], seconds * kFillTime);
    if (filled_ == 0)
        throw failure(path_, "no time was left to write to it", "give it more --seconds");
    rates.small_reads = saturated({Op::Read, kSmallCommand});
    rates.large_reads = saturated({Op::Read, kLargeCommand});
    rates.single_reads = measured({Op::Read, kSmallCommand}, 1);
    rates.large_writes = saturated({Op::Write, kLargeCommand});
    rates.small_writes = saturated({Op::Write, kSmallCommand});
    rates.flushed_writes = measured({Op::FlushedWrite, kSmallCommand}, depth);
    rates.single_discards = measured({Op::Discard, kLargeCommand}, 1);
    return rates;
}

}  // namespace nvmeqos
