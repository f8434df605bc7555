// SPDX-License-Identifier: GPL-2.0
#include "sys/nic.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "model/error.h"
#include "sys/network.h"

namespace nvmeqos {
namespace {

// Like the settings themselves, the records end with a reboot.
constexpr const char* kRecords = "/run/nvmeqos";

// By index: it survives a new name, and a new interface of the same name has another.
// Each line is "key=numbers". Our HTB needs none, as it replaces only the kernel's own qdisc.
std::string record_file(const Link& link) {
    return fmt::format("{}/nic-{}", kRecords, link.index);
}

NicSettings read_record(const Fs& fs, const Link& link) {
    NicSettings record;
    for (const std::string& line : split(fs.read_or(record_file(link)), "\n")) {
        const size_t equals = line.find('=');
        const std::string key = line.substr(0, equals);
        bool sound = equals != std::string::npos;
        Numbers& value = record[key];
        for (const std::string& word : split(line.substr(equals + 1), " ")) {
            value.push_back(to_unsigned(word).value_or(UINT64_MAX));
            sound = sound && value.back() <= UINT8_MAX;
        }
        const bool table = contains(Strings{kPrioTc, kTcTsa, kTcBw, kPrioPfc}, key);
        if (!sound || !(table ? value.size() == kPriorities : dscp_in(key, kDscpPrio).has_value()))
            throw failure(fs.path(record_file(link)), "is damaged at " + quote(line),
                          "remove it; the NIC's settings then stay as they are now");
    }
    return record;
}

void write_record(const Fs& fs, const Link& link, const NicSettings& record) {
    std::string text;
    for (const auto& [key, value] : record) {
        text += key + "=";
        for (const uint64_t number : value)
            text += fmt::format(" {}", number);
        text += "\n";
    }
    if (record.empty())
        forget_nic(fs, link);
    else
        replace_user_file(fs.path(record_file(link)), text, false);
}

void write_nic(const Link& link, const std::vector<NicChange>& changes, Numbers NicChange::*side) {
    NicSettings dcb, htb;
    for (const NicChange& change : changes)
        (is_htb(change.key) ? htb : dcb)[change.key] = change.*side;
    if (!dcb.empty())
        write_dcb(link.name, dcb);
    if (!htb.empty()) {
        htb.merge(read_qdiscs(link).settings);
        write_htb(link, htb);
    }
}

// The kernel reports success for a structure that the driver has no way to set.
void confirm(const Link& link, const std::vector<NicChange>& changes) {
    const NicSettings now = read_nic(link);
    for (const NicChange& change : changes) {
        if (setting(now, change.key) != change.to)
            throw failure(link.name,
                          fmt::format("{} was set to {}, and reads back as {}", change.key,
                                      show_setting(change.key, change.to),
                                      show_setting(change.key, setting(now, change.key))),
                          "the driver lacks it, or an LLDP agent has set it back");
    }
}

}  // namespace

NicSettings read_nic(const Link& link) {
    NicSettings settings = read_qdiscs(link).settings;
    settings.merge(read_dcb(link.name).value_or(Dcb()).settings);
    return settings;
}

void check_nic_changes(const Link& link, const std::vector<NicChange>& changes) {
    const std::string foreign = read_qdiscs(link).foreign;
    for (const NicChange& change : changes) {
        if (is_htb(change.key) && !foreign.empty())
            throw failure(link.name,
                          fmt::format("has a qdisc that nvmeqos did not make ({})", foreign),
                          fmt::format("see `tc qdisc show dev {0}`; if it can go, run: sudo tc "
                                      "qdisc del dev {0} root",
                                      shell_word(link.name)));
    }
}

Fd lock_nics(const Fs& fs) {
    const std::string directory = fs.path(kRecords);
    for (const std::string& path : {fs.path("/run"), directory}) {
        if (mkdir(path.c_str(), 0755) != 0 && errno != EEXIST)
            throw os_failure(path, errno);
    }
    Fd fd(open((directory + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!fd || flock(fd.get(), LOCK_EX) != 0)
        throw os_failure(directory, errno);
    return fd;
}

void change_nic(const Fs& fs, const Link& link, const std::vector<NicChange>& changes) {
    // Recorded first, so that a change that is killed half way can still be undone.
    const NicSettings old_record = read_record(fs, link);
    NicSettings record = old_record;
    for (const NicChange& change : changes) {
        if (!is_htb(change.key))
            record.emplace(change.key, change.from);
    }
    write_record(fs, link, record);
    try {
        write_nic(link, changes, &NicChange::to);
        confirm(link, changes);
    } catch (const Error& error) {
        std::string outcome = "the settings are as they were";
        try {
            write_nic(link, changes, &NicChange::from);
            write_record(fs, link, old_record);
        } catch (const Error& second) {
            outcome = fmt::format("going back failed too ({}); try: nvmeqos nic undo {}",
                                  second.what(), shell_word(link.name));
        }
        throw Error(error.status(), error.what(), trim(error.remedy() + "\n" + outcome));
    }
}

NicSettings settings_before(const Fs& fs, const Link& link) {
    NicSettings settings = read_record(fs, link);
    for (const auto& [key, value] : read_qdiscs(link).settings)
        settings[key] = {};
    return settings;
}

void forget_nic(const Fs& fs, const Link& link) {
    if (fs.exists(record_file(link)))
        fs.unlink(record_file(link));
}

}  // namespace nvmeqos
