// SPDX-License-Identifier: GPL-2.0
#include "sys/selftest_setup.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "sys/clock.h"
#include "sys/configfs.h"
#include "sys/fabrics.h"
#include "sys/interrupt.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

// Each record is written before its object is created. A reboot clears both the records and the
// objects.
constexpr const char* kRun = "/run/nvmeqos";
constexpr const char* kMadeObjects = "/run/nvmeqos/selftest-objects";
constexpr const char* kMadePort = "/run/nvmeqos/selftest-port";  // "ID SERVICE"
constexpr const char* kLoadedModule = "/run/nvmeqos/selftest-null_blk";

constexpr const char* kNullBlk = "/sys/kernel/config/nullb";
constexpr const char* kDisk = "/sys/kernel/config/nullb/nvmeqos-selftest";
constexpr int kLastPort = 65535;
constexpr double kDiskTimeoutSeconds = 60;

// The configfs paths of one tenant's objects.
struct TenantPaths {
    explicit TenantPaths(const Tenant& tenant)
        : qos_class(directory_of({Kind::Class, "", tenant.class_name()})),
          class_host(directory_of({Kind::ClassHost, tenant.class_name(), tenant.hostnqn()})),
          host(directory_of({Kind::Host, "", tenant.hostnqn()})),
          subsystem(directory_of({Kind::Subsystem, "", tenant.subsysnqn()})),
          allowed_host(directory_of({Kind::AllowedHost, tenant.subsysnqn(), tenant.hostnqn()})),
          volume(directory_of({Kind::Namespace, tenant.subsysnqn(), "1"})) {}

    std::string qos_class, class_host, host, subsystem, allowed_host, volume;
};

void make(const Fs& fs, const std::string& directory,
          std::initializer_list<std::pair<const char*, std::string>> attributes = {}) {
    fs.make_directory(directory);
    for (const auto& [name, value] : attributes)
        fs.write(directory + "/" + name, value);
}

void remove_if_there(const Fs& fs, const std::string& directory) {
    if (fs.exists(directory))
        fs.remove_directory(directory);
}

void unlink_if_there(const Fs& fs, const std::string& name) {
    if (fs.exists(name))
        fs.unlink(name);
}

bool modprobe(std::string first, std::string second) {
    std::string program = "modprobe";
    const std::array<char*, 4> words = {program.data(), first.data(), second.data(), nullptr};
    pid_t child = 0;
    int status = 0;
    return posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

void make_tenant(const Fs& fs, const Tenant& tenant) {
    const TenantPaths paths(tenant);
    // A class that lists a host takes no other queue, whatever its mark.
    make(
        fs, paths.qos_class,
        {{"weight", std::to_string(tenant.weight)}, {"max_iops", std::to_string(tenant.max_iops)}});
    make(fs, paths.class_host);
    make(fs, paths.host);
    make(fs, paths.subsystem);
    fs.link(paths.host, paths.allowed_host);
    make(fs, paths.volume, {{"device_path", kScratchDisk}, {"enable", "1"}});
}

void remove_tenant(const Fs& fs, const Tenant& tenant) {
    const TenantPaths paths(tenant);
    unlink_if_there(fs, paths.allowed_host);
    for (const std::string& directory :
         {paths.volume, paths.subsystem, paths.host, paths.class_host, paths.qos_class})
        remove_if_there(fs, directory);
}

void remove_port(const Fs& fs, const std::string& id, const std::string& service) {
    const std::string port = directory_of({Kind::Port, "", id});
    for (const Tenant& tenant : kTenants)
        unlink_if_there(fs, directory_of({Kind::Export, id, tenant.subsysnqn()}));
    // If the self-test was killed, the operator may have reused this port id since.
    if (!fs.list(directory_of({Kind::Export, id})).empty() ||
        !contains(Strings{"", service}, fs.read_or(port + "/addr_trsvcid")))
        return;
    remove_if_there(fs, port);
    remove_if_there(fs, directory_of({Kind::PortQos, "", id}));
}

// With multipath a controller has nvme0c1n1, and the disk is nvme0n1.
std::string find_disk(const Fs& fs, const std::string& controller) {
    for (std::string name : fs.list("/sys/class/nvme/" + controller)) {
        if (!name.starts_with("nvme"))
            continue;
        if (const size_t path = name.find('c'); path != std::string::npos)
            name.erase(path, name.rfind('n') - path);
        // The device node appears just before it can be opened, and the kernel logs each early
        // attempt.
        if (fs.exists("/sys/block/" + name + "/bdi") &&
            Fd(open(fs.path("/dev/" + name).c_str(), O_RDONLY | O_CLOEXEC)))
            return "/dev/" + name;
    }
    return "";
}

}  // namespace

Fd lock_selftest(const Fs& fs, const std::string& side) {
    if (!fs.exists(kRun))
        fs.make_directory(kRun);
    const std::string path = fs.path(fmt::format("{}/selftest-{}.lock", kRun, side));
    Fd fd(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!fd)
        throw os_failure(path, errno);
    if (flock(fd.get(), LOCK_EX | LOCK_NB) != 0)
        throw failure("selftest", "another is running as the " + side + " on this machine");
    return fd;
}

void make_scratch_disk(const Fs& fs) {
    Strings names = {kDisk, kScratchDisk};
    for (const Tenant& tenant : kTenants) {
        const TenantPaths paths(tenant);
        names.insert(names.end(), {paths.subsystem, paths.host, paths.qos_class});
    }
    for (const std::string& name : names) {
        if (fs.exists(name))
            throw failure(name, "exists, and no self-test made it", "remove it, or rename it");
    }
    if (!fs.exists(kNullBlk)) {
        replace_user_file(fs.path(kLoadedModule), "", false);
        if (!modprobe("null_blk", "nr_devices=0"))
            throw failure("null_blk", "did not load, and the RAM disk needs it",
                          "install the package that has this kernel's null_blk module");
    }
    replace_user_file(fs.path(kMadeObjects), "", false);
    // The disk runs six commands at a time, of 20 ms each. That makes it the bottleneck on any
    // machine and network, and weights apply only at a bottleneck.
    make(fs, kDisk,
         {{"size", "16"},
          {"blocksize", "512"},
          {"memory_backed", "1"},
          {"irqmode", "2"},
          {"completion_nsec", "20000000"},
          {"submit_queues", "1"},
          {"hw_queue_depth", "6"},
          {"power", "1"}});
    fs.write("/sys/block/nvmeqos-selftest/queue/scheduler", "none");
}

int make_scratch_port(const Fs& fs, const Address& address, const std::string& service, Mark mark) {
    const Fd lock = lock_configfs(fs);
    const std::vector<Port> ports = read_ports(fs);
    int id = kLastPort;
    for (auto port = ports.rbegin(); port != ports.rend(); ++port)
        id -= port->id == id ? 1 : 0;
    for (const Tenant& tenant : kTenants)
        make_tenant(fs, tenant);
    const std::string port = std::to_string(id);
    replace_user_file(fs.path(kMadePort), fmt::format("{} {}\n", id, service), false);
    make(fs, directory_of({Kind::Port, "", port}),
         {{"addr_trsvcid", service},
          {"addr_trtype", "rdma"},
          {"addr_adrfam", address.v6 ? "ipv6" : "ipv4"},
          {"addr_traddr", address.text()}});
    make(fs, directory_of({Kind::PortQos, "", port}), {{"tos", std::to_string(mark.tos)}});
    try {
        for (const Tenant& tenant : kTenants)
            fs.link(TenantPaths(tenant).subsystem,
                    directory_of({Kind::Export, port, tenant.subsysnqn()}));
    } catch (const Error& error) {
        throw os_failure("listening on " + endpoint(address.text(), service), error.code(),
                         error.code() == EADDRINUSE
                             ? "choose another with --trsvcid, on both sides"
                             : "give an address that an RDMA device serves; see: nvmeqos devices");
    }
    return id;
}

void remove_scratch_target(const Fs& fs) {
    const Fd lock = lock_configfs(fs);
    if (const Strings port = split(fs.read_or(kMadePort), " "); port.size() == 2)
        remove_port(fs, std::to_string(to_unsigned(port[0]).value_or(kLastPort)), port[1]);
    unlink_if_there(fs, kMadePort);
    if (fs.exists(kMadeObjects)) {
        for (const Tenant& tenant : kTenants)
            remove_tenant(fs, tenant);
        remove_if_there(fs, kDisk);
        fs.unlink(kMadeObjects);
    }
    // Unloading null_blk would also remove any disk that someone else has created since.
    if (fs.exists(kLoadedModule) && fs.list(kNullBlk) == Strings{"features"} &&
        !fs.exists("/dev/nullb0"))
        modprobe("-r", "null_blk");
    unlink_if_there(fs, kLoadedModule);
}

std::string make_scratch_controller(const Fs& fs, const Tenant& tenant, const Address& address,
                                    const std::string& service, Mark mark) {
    // Without retries, a target that goes away ends the test instead of hanging it.
    Connect connect = parse_connect(
        "transport=rdma,nr_io_queues=2,ctrl_loss_tmo=0,keep_alive_tmo=60",
        {"traddr=" + address.text(), "trsvcid=" + service, "nqn=" + tenant.subsysnqn(),
         "hostnqn=" + tenant.hostnqn(), fmt::format("tos={}", mark.tos)},
        true);
    complete_identity(connect, {}, {});
    const std::string controller = connect_controller(fs, connect).name;
    for (const double end = steady_seconds() + kDiskTimeoutSeconds; steady_seconds() < end;
         sleep_seconds(0.05)) {
        throw_if_interrupted();
        if (std::string disk = find_disk(fs, controller); !disk.empty())
            return disk;
    }
    throw failure(controller, "connected, but no disk appeared", "see: sudo dmesg");
}

void remove_scratch_controllers(const Fs& fs) {
    for (const Controller& controller : read_controllers(fs)) {
        const std::string file = "/sys/class/nvme/" + controller.name + "/delete_controller";
        try {
            if (is_selftest_subsystem(controller.subsysnqn))
                fs.write(file, "1");
        } catch (const Error& error) {
            // The controller is deleted by itself when its target goes away.
            if (error.code() != ENOENT && error.code() != ENODEV)
                throw;
        }
    }
}

}  // namespace nvmeqos
