#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Both modules build without a warning for the kernels that make test does not boot.
# kernels: trixie rt
. "$(dirname "$0")/../vm/lib.sh"
find_kernel

# Debian's own modules say what the kernel will ask of ours.
is_for_this_kernel() {
	local ours stock
	ours=$(modinfo -F vermagic "$MODULES/$1.ko")
	stock=$(modinfo -F vermagic "$ROOT/lib/modules/$RELEASE/kernel/drivers/nvme/host/nvme-core.ko")
	expect_equal "its version magic" "$ours" "$stock"
	[[ $KERNEL != rt ]] || expect_match "its version magic" "$ours" preempt_rt
}

run_case "the host module is for this kernel" is_for_this_kernel nvmeqos-host
run_case "the target module is for this kernel" is_for_this_kernel nvmeqos-target
