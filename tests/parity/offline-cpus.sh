#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# blk-mq can connect a queue only from a CPU that is mapped to it, online and not isolated.
# kernels: 6.12
. "$(dirname "$0")/lib.sh"

# set_online 0|1 CPU...
set_online() {
	local cpu
	for cpu in "${@:2}"; do echo "$1" >"/sys/devices/system/cpu/cpu$cpu/online"; done
}

retag() {
	echo 96 >"/sys/class/nvme/$CONTROLLER/tos"
	expect_controller tos 96
}

reconnect() {
	disconnect "$CONTROLLER"
	attach "$@"
}

reset() {
	reset_controller
	wait_state "$CONTROLLER" live
}

has_read() { ! grep -qx 'pos:.0' "/proc/$1/fdinfo/0"; }

# Without native multipath, requests wait on the queues that they had before the reset.
reset_under_load() {
	local cpu readers=()
	for cpu in 0 2 3; do
		taskset -c "$cpu" dd if="$DISK" of=/dev/null iflag=direct bs=512 status=none &
		readers+=($!)
		wait_for 60 has_read $!
	done
	reset
	kill "${readers[@]}"
}

# without CPUS ACTION I/O-QUEUES [OPTION...]: the CPUs are offline during the action.
without() {
	local cpus
	read -ra cpus <<<"$1"
	listen
	attach "${@:4}"
	trap 'set_online 1 1 2 3' EXIT
	set_online 0 "${cpus[@]}"
	"$2" "${@:4}"
	expect_controller queue_count $(($3 + 1))
	use_each_cpu
	set_online 1 "${cpus[@]}"
	use_each_cpu
}

isolated_cpu() {
	local cpusets=/tmp/cpusets
	mkdir "$cpusets"
	mount -t cgroup2 none "$cpusets"
	echo +cpuset >"$cpusets/cgroup.subtree_control"
	mkdir "$cpusets/isolated"
	set_attributes "$cpusets/isolated" cpuset.cpus=3 cpuset.cpus.partition=isolated
	listen
	expect_failure 'cross-device' connect "${OPTIONS[@]}" nr_io_queues=4
	expect_match "the log" "$(dmesg)" 'queue 4: all its CPUs are isolated or offline; lower nr_io_queues'
	attach nr_io_queues=2
	round_trip 8192
}

# The kernel patches itself as CPUs come and go.
VM_ONE_THREAD=1
VM_CPUS=4 VM_APPEND=nvme_core.multipath=N
boot host
on host set_up rxe
run_case "a retag without a CPU in the middle" on host without 1 retag 3 nr_io_queues=4
run_case "a retag with one CPU left" on host without '1 2 3' retag 1 nr_io_queues=4
run_case "a reset that keeps the number of queues" on host without '2 3' reset 2 nr_io_queues=2
run_case "a reset under load, to fewer queues" on host without 1 reset_under_load 3 nr_io_queues=4 ctrl_loss_tmo=1
run_case "a connect" on host without '2 3' reconnect 2 nr_io_queues=2
run_case "more read queues than CPUs" on host without 2 retag 5 nr_io_queues=4 nr_write_queues=2
run_case "poll queues" on host without '2 3' reset 4 nr_io_queues=2 nr_poll_queues=2
run_case "a queue whose CPU is isolated is named" on host isolated_cpu
