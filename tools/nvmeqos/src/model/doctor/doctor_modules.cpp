// SPDX-License-Identifier: GPL-2.0
// doctor's checks of which transport modules are loaded, and why ours are not.
#include <fmt/core.h>

#include "model/doctor/doctor.h"

namespace nvmeqos {
namespace {

void add_fallback(const char* object, const char* lost, const char* stock, bool loaded,
                  const Fallback& why, Diagnosis& out) {
    out.add({"fallback", object,
             fmt::format("{}, and the stock {} {}: {}", lost, stock,
                         loaded ? "serves" : "will load", why.cause),
             why.remedy, why.command});
}

// A kernel without symbol versions lets our modules load on a vendor's RDMA core, whose struct
// layouts they then get wrong.
void add_vendor_stack(const Machine& machine, Diagnosis& out) {
    const Modules& modules = machine.state.modules;
    const bool nvidia = machine.rdma_stack == RdmaStack::kNvidia;
    out.add(
        {"vendor-rdma", "this machine",
         fmt::format("{} replaces the kernel's RDMA core, which the modules are built for, so {}",
                     nvidia ? "NVIDIA's OFED or DOCA stack" : "a vendor's ib_core",
                     modules.host || modules.target
                         ? "those that are loaded can crash the machine"
                         : "they cannot serve, and marks and classes are off"),
         "remove the vendor's kernel modules and reboot, to use the kernel's own drivers; or "
         "keep them and remove nvmeqos",
         ""});
}

}  // namespace

void check_modules(const Machine& machine, Diagnosis& out) {
    const Snapshot& state = machine.state;
    const Modules& modules = state.modules;
    // Swapping or rebuilding a module cannot help here, so give no other advice.
    if (machine.rdma_stack != RdmaStack::kKernel) {
        add_vendor_stack(machine, out);
        return;
    }

    // If our module cannot load, advising to unload the stock one would only interrupt the storage.
    const bool target_off = !modules.target && machine.target_fallback.has_value();
    const bool host_off = !modules.host && machine.host_fallback.has_value();
    const bool no_transport =
        !modules.host && !modules.target && !modules.stock_host && !modules.stock_target;
    if (target_off && (modules.stock_target || no_transport))
        add_fallback("the target", "marks and classes are off", "nvmet-rdma", modules.stock_target,
                     *machine.target_fallback, out);
    if (host_off && (modules.stock_host || no_transport))
        add_fallback("the host", "marks and classes chosen by rule or retag are off", "nvme-rdma",
                     modules.stock_host, *machine.host_fallback, out);

    if (!modules.host && !modules.target && !target_off && !host_off)
        out.add({"no-module", "this machine",
                 "neither nvmeqos-target nor nvmeqos-host is loaded, so no QoS module serves",
                 "load nvmeqos-target on a target, or nvmeqos-host on a host",
                 modules.stock_host || modules.stock_target ? ""
                 : modules.nvmet                            ? "sudo modprobe nvmeqos-target"
                                                            : "sudo modprobe nvmeqos-host"});
    else if ((modules.host || modules.target) && !modules.configfs)
        out.add({"no-configfs", "this machine",
                 "configfs is not mounted, so ports, classes and rules cannot be read or set",
                 "mount it", "sudo mount -t configfs none /sys/kernel/config"});

    if (modules.stock_target && !target_off)
        out.add({"stock-module", "the target",
                 "the stock nvmet-rdma is serving, so a port's tos does nothing, nor do classes; "
                 "every queue mirrors its host's mark",
                 "unlink the subsystems from the rdma ports, swap the module, and link them again",
                 "sudo rmmod nvmet-rdma && sudo modprobe nvmeqos-target"});

    Strings stock;
    for (const Controller& controller : state.controllers) {
        if (!controller.tos)
            stock.push_back(controller.name);
    }
    if (!host_off && (!stock.empty() || (modules.stock_host && (modules.host || !modules.target))))
        out.add({"stock-module", stock.empty() ? "the host" : join(stock, ", "),
                 fmt::format("the stock nvme-rdma {}, so rules and retag do nothing; only tos= in "
                             "the connect string marks",
                             stock.empty() ? "is loaded and may take connections" : "is serving"),
                 "disconnect its controllers, swap the module, and connect again",
                 "sudo rmmod nvme-rdma && sudo modprobe nvmeqos-host"});
}

}  // namespace nvmeqos
