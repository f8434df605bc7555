// SPDX-License-Identifier: GPL-2.0
// sysfs, configfs and /dev, under the directory given with --root.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/base/text.h"

namespace nvmeqos {

inline constexpr const char* kConfigfs = "/sys/kernel/config";

// Paths are absolute, as on a real machine. Failures throw an Error that carries the errno.
class Fs {
public:
    explicit Fs(std::string root = "");

    std::string path(const std::string& file) const { return root_ + file; }
    // Returns true if --root names an ordinary directory, where no kernel creates attribute files.
    // Writing then creates them, and removing a directory deletes its contents.
    bool is_plain() const { return plain_; }

    bool exists(const std::string& file) const;
    bool is_writable_attribute(const std::string& file) const;  // by its mode, for any user
    // Resolves symbolic links. Returns "" if the file is missing or lies outside the root.
    std::string real_path(const std::string& file) const;
    // Returns the names in natural order, or none if the directory does not exist.
    Strings list(const std::string& directory) const;
    // Returns the trimmed contents, or nullopt if the file is missing or has no value at present.
    std::optional<std::string> read(const std::string& file) const;
    std::string read_or(const std::string& file, const std::string& fallback = "") const;
    int64_t read_int(const std::string& file, int64_t fallback) const;

    void write(const std::string& file, const std::string& value) const;  // adds the newline
    void make_directory(const std::string& directory) const;
    void remove_directory(const std::string& directory) const;
    void link(const std::string& target, const std::string& name) const;
    void unlink(const std::string& name) const;

private:
    void make_plain_parents(const std::string& file) const;

    std::string root_;
    bool plain_ = false;
};

// These access the tool's files in /run/nvmeqos, which record what configfs cannot.
std::string read_run_file(const Fs& fs, const std::string& name);
void write_run_file(const Fs& fs, const std::string& name, const std::string& text);

}  // namespace nvmeqos
