# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What only some kernels have. A case that is left out is reported, and is not a pass.

configured() { grep -qE "^CONFIG_$1=[ym]" "$KDIR/.config"; }

# module_mentions FILE TEXT: the name of an attribute is a string in the module that has it.
module_mentions() { grep -qaF "$2" "$ROOT/lib/modules/$RELEASE/kernel/drivers/nvme/$1"; }

# kernel_has FEATURE
kernel_has() {
	[[ ${IMAGE-} ]] || find_kernel
	case $1 in
	authentication) configured NVME_TARGET_AUTH ;;
	cgroup_ioprio) configured BLK_CGROUP_IOPRIO ;;
	diag) module_mentions host/nvme-core.ko nvme_dev_diag_attrs_group ;;
	max_queue_size) module_mentions target/nvmet.ko param_max_queue_size ;;
	passthru) configured NVME_TARGET_PASSTHRU ;;
	reservations) module_mentions target/nvmet.ko resv_enable ;;
	siw) configured RDMA_SIW ;;
	tls) configured NVME_TARGET_TCP_TLS ;;
	*) abort "there is no feature called '$1'" ;;
	esac && return
	# A test above that has gone out of date must not switch cases off for good.
	[[ $KERNEL != newest || $1 == siw || $1 == cgroup_ioprio ]] || abort "the newest kernel seems to have no $1"
	return 1
}

# run_case_with FEATURE NAME COMMAND...
run_case_with() {
	if kernel_has "$1"; then
		run_case "${@:2}"
	else
		echo "skip - $2 (this kernel has no $1)"
	fi
}

# require_feature FEATURE: without it, end the test before it boots a guest.
require_feature() {
	kernel_has "$1" && return
	echo "skip - all (this kernel has no $1)"
	: >"$RUN/ran-a-case"
	exit 0
}
