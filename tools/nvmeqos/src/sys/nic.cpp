// SPDX-License-Identifier: GPL-2.0
#include "sys/nic.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "model/base/error.h"
#include "sys/network.h"

namespace nvmeqos {
namespace {

// The records are in /run, so that a reboot clears them together with the NIC's settings.
constexpr const char* kRecords = "/run/nvmeqos";

// The file is named by ifindex, which survives a rename and differs for a new interface of the same
// name. Each line is "key=numbers". Our HTB needs no record, because it replaces only the default
// qdisc.
std::string before_file(const Netdev& netdev) {
    return fmt::format("{}/nic-{}", kRecords, netdev.index);
}

std::string applied_file(const Netdev& netdev) {
    return before_file(netdev) + ".applied";
}

bool is_table(const std::string& key) {
    return contains(Strings{kPrioTc, kTcTsa, kTcBw, kPrioPfc}, key);
}

NicSettings read_settings(const Fs& fs, const std::string& file) {
    NicSettings record;
    for (const std::string& line : split(fs.read_or(file), "\n")) {
        const size_t equals = line.find('=');
        const std::string key = line.substr(0, equals);
        bool valid = equals != std::string::npos;
        Numbers& value = record[key];
        for (const std::string& word : split(line.substr(equals + 1), " ")) {
            value.push_back(to_unsigned(word).value_or(UINT64_MAX));
            valid = valid && value.back() <= UINT8_MAX;
        }
        if (!valid ||
            !(is_table(key) ? value.size() == kPriorities : dscp_in(key, kDscpPrio).has_value()))
            throw failure(fs.path(file), "is damaged at " + quote(line),
                          "remove it; the NIC's settings then stay as they are now");
    }
    return record;
}

void write_settings(const Fs& fs, const std::string& file, const NicSettings& record) {
    std::string text;
    for (const auto& [key, value] : record) {
        text += key + "=";
        for (const uint64_t number : value)
            text += fmt::format(" {}", number);
        text += "\n";
    }
    if (!record.empty())
        replace_user_file(fs.path(file), text, false);
    else if (fs.exists(file))
        fs.unlink(file);
}

void write_record(const Fs& fs, const Netdev& netdev, const NicRecord& record) {
    write_settings(fs, before_file(netdev), record.before);
    write_settings(fs, applied_file(netdev),
                   record.before.empty() ? NicSettings() : record.applied);
}

// Writes either the `to` or the `from` values of the changes, and reads them back. A change to DCB
// must leave the other tables in `old` as they are.
void write_nic(const Netdev& netdev, const NicSettings& old, const std::vector<NicChange>& changes,
               Numbers NicChange::*side) {
    NicSettings dcb, htb;
    for (const NicChange& change : changes)
        (is_htb(change.key) ? htb : dcb)[change.key] = change.*side;
    if (!dcb.empty()) {
        for (const auto& [key, value] : old) {
            if (is_table(key))
                dcb.emplace(key, value);
        }
        write_dcb(netdev.name, dcb);
    }
    if (!htb.empty()) {
        NicSettings whole = htb;
        whole.merge(read_qdiscs(netdev).settings);
        write_htb(netdev, whole);
    }
    // Read back, because the kernel reports success for a structure that the driver cannot set. A
    // rollback does not compare HTB, because an incomplete class, which reads as the rate 0, cannot
    // be restored as such.
    if (side == &NicChange::to)
        dcb.merge(htb);
    for (const auto& [key, now, wanted] : nic_changes(read_nic(netdev), dcb))
        throw failure(netdev.name,
                      fmt::format("{} was set to {}, and reads back as {}", key,
                                  show_setting(key, wanted), show_setting(key, now)),
                      "the driver lacks it, or an LLDP agent has set it back");
}

}  // namespace

NicSettings read_nic(const Netdev& netdev) {
    NicSettings settings = read_qdiscs(netdev).settings;
    settings.merge(read_dcb(netdev.name).value_or(Dcb()).settings);
    return settings;
}

void check_nic_changes(const Netdev& netdev, const std::vector<NicChange>& changes) {
    const std::string foreign = read_qdiscs(netdev).foreign;
    for (const NicChange& change : changes) {
        if (is_htb(change.key) && !foreign.empty())
            throw failure(netdev.name,
                          fmt::format("has a qdisc that nvmeqos did not make ({})", foreign),
                          fmt::format("see `tc qdisc show dev {0}`; if it can go, run: sudo tc "
                                      "qdisc del dev {0} root",
                                      shell_word(netdev.name)));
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

void change_nic(const Fs& fs, const Netdev& netdev, const std::vector<NicChange>& changes) {
    // Write the record first, so that a change can still be undone if the process is killed during
    // it.
    const Dcb old = read_dcb(netdev.name).value_or(Dcb());
    const NicRecord old_record = read_nic_record(fs, netdev);
    Warnings ignored;
    NicRecord record{.before = plan_undo(old, old_record, ignored)};
    for (const NicChange& change : changes) {
        if (!is_htb(change.key))
            record.before.emplace(change.key, change.from);
    }
    write_record(fs, netdev, record);
    try {
        write_nic(netdev, old.settings, changes, &NicChange::to);
        record.applied = read_dcb(netdev.name).value_or(Dcb()).settings;
        write_record(fs, netdev, record);
    } catch (const Error& error) {
        std::string outcome = "the settings are as they were";
        try {
            write_nic(netdev, old.settings, changes, &NicChange::from);
            write_record(fs, netdev, old_record);
        } catch (const Error& second) {
            outcome = fmt::format("going back failed too ({}); try: nvmeqos nic undo {}",
                                  second.what(), shell_word(netdev.name));
        }
        throw Error(error.status(), error.what(), trim(error.remedy() + "\n" + outcome));
    }
}

NicRecord read_nic_record(const Fs& fs, const Netdev& netdev) {
    return {read_settings(fs, before_file(netdev)), read_settings(fs, applied_file(netdev))};
}

void forget_nic(const Fs& fs, const Netdev& netdev) {
    write_record(fs, netdev, {});
}

bool lldpad_runs(const Fs& fs) {
    for (const std::string& pid : fs.list("/proc")) {
        // A process may exit at any moment, so a failure to read is not an error.
        std::string name;
        if (to_unsigned(pid))
            read_to_end(Fd(open(fs.path("/proc/" + pid + "/comm").c_str(), O_RDONLY | O_CLOEXEC)),
                        name, 64);
        if (name == "lldpad\n")
            return true;
    }
    return false;
}

}  // namespace nvmeqos
