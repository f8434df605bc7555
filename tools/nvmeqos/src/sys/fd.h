// SPDX-License-Identifier: GPL-2.0
// An owned file descriptor, and whole-file reads and writes.
#pragma once

#include <unistd.h>

#include <string>
#include <utility>

namespace nvmeqos {

class Fd {
public:
    explicit Fd(int fd = -1) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Fd& operator=(Fd&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Fd() {
        if (fd_ >= 0)
            close(fd_);
    }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_;
};

// Appends to `text` until the end of the file, or until it is longer than `limit`.
// Returns 0 or an errno.
int read_to_end(const Fd& fd, std::string& text, size_t limit);

// Reads a file that the user named, or standard input for "-". Refuses one over `limit` bytes.
std::string read_user_file(const std::string& path, size_t limit);
// Replaces a file atomically, so that a crash leaves either the old one or the new one.
void replace_user_file(const std::string& path, const std::string& text, bool secret);

}  // namespace nvmeqos
