#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool against the real kernel, in one guest that is both host and target.
# kernels: 6.12
# needs: modules tools
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/kernel_connect.sh"
. "$(dirname "$0")/kernel_apply.sh"
. "$(dirname "$0")/kernel_boot.sh"
. "$(dirname "$0")/kernel_classes.sh"
. "$(dirname "$0")/kernel_pools.sh"
. "$(dirname "$0")/kernel_usage.sh"

# The guest's own identity, whatever the outer machine has in /etc/nvme.
prepare() {
	rdma_up
	use_transport host ours
	use_transport target ours
	mkdir -p /etc/nvme
	echo "$HOST_NQN" >/etc/nvme/hostnqn
	echo "$HOST_ID" >/etc/nvme/hostid
	# Where any user can run it.
	cp "$TOP/build/nvmeqos" /tmp/nvmeqos
}

as_nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups /tmp/nvmeqos "$@"; }

what_is_missing() {
	if mountpoint -q /sys/kernel/config; then umount /sys/kernel/config; fi
	expect_failure 'configfs is not mounted' nvmeqos port set 1 --tos 96
	mount -t configfs none /sys/kernel/config
	expect_failure 'not loaded.*modprobe nvmeqos-target' nvmeqos port set 1 --tos 96
	expect_failure 'not loaded.*modprobe nvmeqos-host' nvmeqos connect -a "$HOST_IP" -n "$NQN"
}

needs_root() {
	expect_failure 'needs root' as_nobody port set 1 --tos 96
	expect_failure 'needs root' as_nobody connect -a "$HOST_IP" -n "$NQN"
}

after_case() { on host 'disconnect_all; clear_target'; }

VM_ARGS=(-uuid 6f1c2d3e-4a5b-4c6d-8e7f-90a1b2c3d4e5)
boot host
run_case "no configfs and no module are told apart" on host what_is_missing
on host prepare
run_case "without root it says so" on host needs_root
run_case "the kernel's parser takes every string that would be sent" generated_strings
run_case "connect, show and retag" connect_show_retag
run_case "a failed connect gives the cause and the remedy" connect_errors
run_case "a rule marks a connection" rules
run_case "apply leaves an unchanged connection running" applies
run_case "apply refuses an address with no RDMA device, and --wait waits" addresses
run_case "a failed apply is taken back" rolls_back
run_case "apply finishes the job after a kill" killed
run_case "nvmetcli's file, saved, pruned and applied again" round_trip
run_case "apply --partial serves one port, and the other when its address comes" late_address
run_case "a port that cannot move serves where it did" port_moves_back
run_case_with max_queue_size "a value that the kernel lowers is reported once" \
	converges '.ports[0].param.max_queue_size = 5000' 'the kernel makes param_max_queue_size "[0-9]+", not "5000"'
run_case_with tls "so is the treq of a TLS port" tls_port
run_case "a refusal by the kernel names its cause" causes
run_case "without /etc/nvme the host NQN is nvme-cli's" identity_as_nvme_cli
run_case_with authentication "the manual's way back to nvmetcli lets no host in without its key" going_back
run_case "classes take queues, and stats and top count their I/O" classes
run_case "stats and top by host, volume, flow and pool" usage
run_case "a volume moves under load, why explains it, and a revoked host is cut off" moves
run_case "pools follow dm, md and loop devices, and are measured and saved" stacks
