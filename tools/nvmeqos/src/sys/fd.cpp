// SPDX-License-Identifier: GPL-2.0
#include "sys/fd.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "model/base/error.h"

namespace nvmeqos {
namespace {

bool write_all(const Fd& fd, std::string_view text) {
    while (!text.empty()) {
        const ssize_t written = write(fd.get(), text.data(), text.size());
        if (written < 0)
            return false;
        text.remove_prefix(written);
    }
    return true;
}

mode_t new_file_mode() {
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

}  // namespace

int read_to_end(const Fd& fd, std::string& text, size_t limit) {
    std::array<char, 16384> buffer;
    while (text.size() <= limit) {
        const ssize_t got = read(fd.get(), buffer.data(), buffer.size());
        if (got <= 0)
            return got < 0 ? errno : 0;
        text.append(buffer.data(), got);
    }
    return 0;
}

std::string read_user_file(const std::string& path, size_t limit) {
    const Fd fd(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string text;
    if (const int code = fd ? read_to_end(fd, text, limit) : errno; code != 0)
        throw bad_input(path, std::strerror(code), os_failure(path, code).remedy());
    if (text.size() > limit)
        throw bad_input(path, fmt::format("is larger than the limit of {} MiB", limit >> 20));
    return text;
}

void replace_user_file(const std::string& path, const std::string& text, bool secret) {
    // Replace what a symbolic link points to, not the link.
    std::error_code missing;
    const std::string resolved = std::filesystem::canonical(path, missing);
    const std::string target = missing ? path : resolved;
    struct stat old {};
    const bool exists = stat(target.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        throw bad_input(path, "is not a regular file", "leave the name out to print instead");

    std::string temporary = target + ".XXXXXX";
    const Fd fd(mkostemp(temporary.data(), O_CLOEXEC));
    if (!fd)
        throw os_failure(path, errno);
    const mode_t mode = secret ? 0600 : exists ? old.st_mode & 0777 : new_file_mode();
    if (!write_all(fd, text) || fchmod(fd.get(), mode) != 0 || fsync(fd.get()) != 0 ||
        rename(temporary.c_str(), target.c_str()) != 0) {
        const int code = errno;
        unlink(temporary.c_str());
        throw os_failure(path, code, exists ? "the old file is unchanged" : "");
    }
    const std::string directory = target.substr(0, target.rfind('/') + 1) + ".";
    const Fd parent(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (parent && fsync(parent.get()) != 0 && errno != EINVAL)
        throw os_failure(directory, errno);
}

}  // namespace nvmeqos
