// SPDX-License-Identifier: GPL-2.0
#include "model/pools/topology.h"

#include <algorithm>

namespace nvmeqos {
namespace {

// The kernel writes a space, a tab, a newline or a backslash in a path as \ and three octal digits.
std::string unescape(const std::string& text) {
    std::string plain;
    for (size_t i = 0; i < text.size(); i++) {
        const auto code = text[i] == '\\' ? to_unsigned("0" + text.substr(i + 1, 3)) : std::nullopt;
        plain += code ? static_cast<char>(*code) : text[i];
        i += code ? 3 : 0;
    }
    return plain;
}

}  // namespace

bool Topology::is(const std::string& name, BlockDevice::Type type) const {
    return devices.contains(name) && devices.at(name).type == type;
}

bool Topology::is_listable(const std::string& name) const {
    return devices.contains(name) && devices.at(name).type < BlockDevice::Partition;
}

std::string Topology::disk_of(const std::string& name) const {
    return is(name, BlockDevice::Partition) ? devices.at(name).lower.at(0) : name;
}

Strings Topology::disks_under(const std::string& name) const {
    Strings disks;
    const BlockDevice& device = devices.at(name);
    for (const std::string& lower :
         device.file.empty() ? device.lower : Strings{device.file_device}) {
        if (devices.contains(lower))
            disks.push_back(disk_of(lower));
    }
    return disks;
}

std::string Topology::numbered(const std::string& number) const {
    for (const auto& [name, device] : devices) {
        if (device.number == number)
            return name;
    }
    return "";
}

// A later mount hides the earlier ones at and below its mount point. The root is an exception,
// because it can be listed after the mounts that were moved into it.
const Mount* Topology::mount_of(const std::string& file) const {
    const Mount* best = nullptr;
    for (const Mount& mount : mounts) {
        if ((mount.point == "/" || (file + "/").starts_with(mount.point + "/")) &&
            (best == nullptr || mount.point != "/" || best->point == "/"))
            best = &mount;
    }
    return best;
}

std::string Topology::device_of(const Mount& mount) const {
    const std::string name = mount.number.starts_with("0:") ? "" : numbered(mount.number);
    return name.empty() ? "fs-" + mount.number : name;
}

std::vector<Strings> Topology::groups(const std::set<std::string>& without) const {
    std::map<std::string, Strings> neighbours;
    for (const auto& [name, device] : devices) {
        if (device.type == BlockDevice::Partition || without.contains(name))
            continue;
        Strings& own = neighbours[name];
        for (const std::string& lower : disks_under(name)) {
            if (!without.contains(lower)) {
                own.push_back(lower);
                neighbours[lower].push_back(name);
            }
        }
    }
    std::vector<Strings> all;
    std::set<std::string> seen;
    for (const auto& entry : neighbours) {
        if (!seen.insert(entry.first).second)
            continue;
        Strings group = {entry.first};
        for (size_t i = 0; i < group.size(); i++) {
            for (const std::string& next : neighbours.at(group[i])) {
                if (seen.insert(next).second)
                    group.push_back(next);
            }
        }
        std::sort(group.begin(), group.end(), natural_less);
        all.push_back(std::move(group));
    }
    return all;
}

std::vector<Mount> parse_mounts(const std::string& text) {
    std::vector<Mount> mounts;
    for (const std::string& line : split(text, "\n")) {
        const Strings words = split(line, " ");
        const auto dash = std::find(words.begin(), words.end(), "-");
        if (dash - words.begin() >= 6 && words.end() - dash >= 3)
            mounts.push_back({words[2], unescape(words[4]), dash[1], unescape(dash[2])});
    }
    return mounts;
}

}  // namespace nvmeqos
