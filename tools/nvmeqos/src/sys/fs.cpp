// SPDX-License-Identifier: GPL-2.0
#include "sys/fs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "model/base/error.h"
#include "sys/fd.h"

namespace nvmeqos {
namespace {

constexpr long kConfigfsMagic = 0x62656570;
constexpr size_t kLargestAttribute = 1 << 20;

// These errors mean that the object was removed, or that the attribute has no value, as for an
// unused GID.
bool means_absent(int code) {
    return code == ENOENT || code == ENOTDIR || code == ENODEV || code == EINVAL ||
           code == ENODATA || code == EAGAIN;
}

}  // namespace

Fs::Fs(std::string root) : root_(std::move(root)) {
    if (root_.empty())
        return;
    std::error_code error;
    const std::filesystem::path resolved = std::filesystem::canonical(root_, error);
    if (error)
        throw bad_input("--root " + root_, error.message());
    root_ = resolved;
    if (root_ == "/")
        root_.clear();
    struct statfs filesystem {};
    plain_ = statfs(path(kConfigfs).c_str(), &filesystem) != 0 ||
             (filesystem.f_type != kConfigfsMagic && filesystem.f_type != SYSFS_MAGIC);
    plain_ = plain_ && !root_.empty();
}

bool Fs::exists(const std::string& file) const {
    return access(path(file).c_str(), F_OK) == 0;
}

bool Fs::is_writable_attribute(const std::string& file) const {
    using std::filesystem::perms;
    std::error_code ignored;
    const auto status = std::filesystem::status(path(file), ignored);
    return is_regular_file(status) && (status.permissions() & perms::owner_write) != perms::none;
}

std::string Fs::real_path(const std::string& file) const {
    std::error_code error;
    const std::string real = std::filesystem::canonical(path(file), error);
    return !error && (real + "/").starts_with(root_ + "/") ? real.substr(root_.size()) : "";
}

Strings Fs::list(const std::string& directory) const {
    std::error_code error;
    std::filesystem::directory_iterator entry(path(directory), error);
    if (error && !means_absent(error.value()))
        throw os_failure(path(directory), error.value());
    Strings names;
    // An object that is removed while its directory is being read ends the list early.
    for (; entry != std::filesystem::directory_iterator(); entry.increment(error))
        names.push_back(entry->path().filename());
    std::sort(names.begin(), names.end(), natural_less);
    return names;
}

std::optional<std::string> Fs::read(const std::string& file) const {
    const Fd fd(open(path(file).c_str(), O_RDONLY | O_CLOEXEC));
    std::string text;
    const int code = fd ? read_to_end(fd, text, kLargestAttribute) : errno;
    if (means_absent(code))
        return std::nullopt;
    if (code != 0)
        throw os_failure(path(file), code);
    return trim(text);
}

std::string Fs::read_or(const std::string& file, const std::string& fallback) const {
    return read(file).value_or(fallback);
}

int64_t Fs::read_int(const std::string& file, int64_t fallback) const {
    return to_signed(read_or(file)).value_or(fallback);
}

void Fs::make_plain_parents(const std::string& file) const {
    std::error_code ignored;  // the caller's next step fails too, and reports it
    if (plain_)
        std::filesystem::create_directories(path(file.substr(0, file.rfind('/'))), ignored);
}

void Fs::write(const std::string& file, const std::string& value) const {
    make_plain_parents(file);
    const Fd fd(
        open(path(file).c_str(), O_WRONLY | O_CLOEXEC | (plain_ ? O_CREAT | O_TRUNC : 0), 0644));
    const std::string line = value + "\n";
    if (!fd || ::write(fd.get(), line.data(), line.size()) < 0)
        throw os_failure(path(file), errno);
}

void Fs::make_directory(const std::string& directory) const {
    make_plain_parents(directory);
    if (mkdir(path(directory).c_str(), 0755) != 0)
        throw os_failure(path(directory), errno);
}

void Fs::remove_directory(const std::string& directory) const {
    const std::string full = path(directory);
    std::error_code error;
    if (plain_ && exists(directory))
        std::filesystem::remove_all(full, error);
    else if (rmdir(full.c_str()) != 0)
        error.assign(errno, std::generic_category());
    if (error)
        throw os_failure(full, error.value());
}

void Fs::link(const std::string& target, const std::string& name) const {
    make_plain_parents(name);
    if (symlink(path(target).c_str(), path(name).c_str()) != 0)
        throw os_failure(path(name), errno);
}

void Fs::unlink(const std::string& name) const {
    if (::unlink(path(name).c_str()) != 0)
        throw os_failure(path(name), errno);
}

std::string read_run_file(const Fs& fs, const std::string& name) {
    return fs.read_or("/run/nvmeqos/" + name);
}

void write_run_file(const Fs& fs, const std::string& name, const std::string& text) {
    for (const char* directory : {"/run", "/run/nvmeqos"})
        mkdir(fs.path(directory).c_str(), 0755);  // a failure shows in the write below
    replace_user_file(fs.path("/run/nvmeqos/" + name), text, false);
}

}  // namespace nvmeqos
