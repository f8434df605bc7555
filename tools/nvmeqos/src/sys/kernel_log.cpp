// SPDX-License-Identifier: GPL-2.0
#include "sys/kernel_log.h"

#include <fcntl.h>
#include <syslog.h>

#include <array>
#include <cstdlib>

namespace nvmeqos {
namespace {

constexpr size_t kMaxMessages = 2;

}  // namespace

KernelLog::KernelLog(const Fs& fs)
    : fd_(open(fs.path("/dev/kmsg").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    skip_to_end();
}

void KernelLog::skip_to_end() const {
    if (fd_)
        lseek(fd_.get(), 0, SEEK_END);
}

// Each read gives one record: "priority,sequence,time,flags;message\n".
std::string KernelLog::quotation() const {
    std::array<char, 8192> buffer;
    Strings messages;
    for (ssize_t got = 0; (got = read(fd_.get(), buffer.data(), buffer.size())) > 0;) {
        const std::string record(buffer.data(), got);
        const size_t start = record.find(';') + 1;
        const std::string message = record.substr(start, record.find('\n') - start);
        if (std::strtol(record.c_str(), nullptr, 10) > LOG_WARNING || !message.starts_with("nvme"))
            continue;
        if (messages.size() == kMaxMessages)
            messages.erase(messages.begin());
        messages.push_back(quote(message));
    }
    return messages.empty() ? "" : "the kernel says " + join(messages, " and ");
}

}  // namespace nvmeqos
