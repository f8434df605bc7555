#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 200 connects and disconnects with memory flat, and 64 controllers at once, beside a verifying load.
# Not on the debug kernel, whose quarantine and stack depot keep memory from being flat.
# soak: 6.12
# timeout: 3600
. "$(dirname "$0")/lib.sh"

OPTIONS+=("traddr=$HOST_IP" duplicate_connect)

# In KiB: what is neither free, on a CPU's list of free pages, a file's nor a process's.
kernel_memory() {
	local cache
	echo 3 >/proc/sys/vm/drop_caches
	# RCU holds on to what was freed last.
	nap 2
	for cache in /sys/kernel/slab/*; do
		[[ -L $cache ]] || echo 1 >"$cache/shrink"
	done
	echo 1 >/proc/sys/vm/stat_refresh
	awk '$1 == "MemTotal:" { used += $2 }
		$1 ~ /^(MemFree|Buffers|Cached|AnonPages):$/ { used -= $2 }
		$1 == "count:" { used -= 4 * $2 }
		END { print used }' /proc/meminfo /proc/zoneinfo
}

cycle() {
	local controller count
	for ((count = 0; count < $1; count++)); do
		controller=$(connect "${OPTIONS[@]}")
		disk_of "$controller" >/dev/null
		disconnect "$controller"
	done
}

# Each new controller is one more path of the load.
share_load() {
	need_load
	echo round-robin >"/sys/block/${DISK#/dev/}/device/iopolicy"
}

cycles() {
	local objects before after
	share_load
	objects=$(rdma_objects)
	cycle 20
	expect_objects "$objects"
	before=$(kernel_memory)
	cycle 200
	expect_objects "$objects"
	after=$(kernel_memory)
	expect_progress
	echo "kernel memory: $before KiB before 200 cycles, $after KiB after"
	((after - before < 200 * 4)) || fail "that is a page or more for each cycle"
}

all_have_read() {
	local file reads
	for file in /sys/block/nvme*c*n1/stat; do
		read -r reads _ <"$file"
		((reads >= 2)) || return
	done
}

many() {
	local objects count job jobs=() paths path
	share_load
	objects=$(rdma_objects)
	for ((count = 1; count < 64; count++)); do
		connect "${OPTIONS[@]}" >"/tmp/controller.$count" &
		jobs+=("$!")
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
	for path in /tmp/controller.*; do
		disk_of "$(<"$path")" >/dev/null
	done
	paths=(/sys/block/nvme*c*n1)
	expect_equal "paths" "${#paths[@]}" 64
	wait_for 600 all_have_read
	expect_progress

	for path in /tmp/controller.*; do
		disconnect "$(<"$path")" &
	done
	wait
	expect_objects "$objects"
	expect_progress
}

VM_CPUS=1
boot host
# shellcheck disable=SC2016
on host 'both_sides; serve $HOST_IP "$(slow_disk)"; need_load'
run_case "200 connects and disconnects leave memory flat" on host cycles
run_case "64 controllers at once" on host many
on host stop_load
