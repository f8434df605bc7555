#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Faults that need no cable, under a verifying load: races, a hung disk, a port or namespace that goes away.
# kernels: 6.12 newest
# soak: debug
# timeout: 3600
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/races.sh"

STEPS=4
OPTIONS+=("traddr=$HOST_IP")

dm() { dmsetup --noudevsync "$@"; }

# Suspending the mapping hangs the disk. The loop device on top has fewer tags than
# the load has commands, so some wait at the disk and the others inside submit_bio().
set_up() {
	local disk loop
	both_sides
	disk=$(slow_disk)
	[[ -e /dev/mapper/control && -e /dev/loop-control ]] || /sbin/modprobe -a dm-mod loop
	dm create backing --table "0 32768 linear $disk 0"
	loop=$(losetup --find --show --direct-io=on /dev/dm-0)
	echo 4 >"/sys/block/${loop#/dev/}/queue/nr_requests"
	serve "$HOST_IP" "$loop"
	hold_commands
}

tear_down() {
	stop_load
	disconnect_all
	unlink_port 1
	echo 0 >"$NVMET/subsystems/$NQN/namespaces/1/enable"
	losetup --detach-all
	dm remove --retry backing
}

# set_io_timeout MILLISECONDS
set_io_timeout() {
	local path=("/sys/class/nvme/$CONTROLLER"/nvme*n1)
	echo "$1" >"${path[0]}/queue/io_timeout"
}

disk_is_full() {
	local reads writes
	read -r reads writes </sys/block/loop0/inflight
	((reads + writes >= 4))
}

hang_disk() {
	dm suspend --nolockfs --noflush backing
	trap 'dm resume backing' EXIT
}

wake_disk() {
	trap - EXIT
	dm resume backing
}

# At the end of a pass the load itself has few commands under way, so READERS add some.
fill_hung_disk() {
	local block
	set_io_timeout 600000
	hang_disk
	for block in 1 3 5 7 9; do
		dd if="$DISK" of=/dev/null bs=4k "skip=$block" count=1 iflag=direct status=none &
		READERS+=("$!")
	done
	wait_for 120 disk_is_full
}

wait_for_readers() {
	local reader
	for reader in "${READERS[@]}"; do
		wait "$reader"
	done
}

hung_disk() {
	local before other disk
	need_load
	before=$(connections)
	fill_hung_disk

	# One CPU, so this shares its CQs and its workers with the queue that is stuck.
	make_subsystem "$NQN-other"
	link_port 1 "$NQN-other"
	other=$(connect "${OPTIONS[@]}" "nqn=$NQN-other")
	disk=$(disk_of "$other")
	check_data "$disk"
	disconnect "$other"
	unlink_port 1 "$NQN-other"
	nvme get-feature "/dev/$CONTROLLER" --feature-id=7 >/dev/null

	wake_disk
	wait_for_readers
	expect_progress
	expect_equal "the QPs" "$(connections)" "$before"
}

hung_past_timeout() {
	local objects
	need_load
	objects=$(rdma_objects)
	set_io_timeout 2000
	expect_progress
	hang_disk
	wait_state "$CONTROLLER" connecting
	set_io_timeout 600000
	wait_state "$CONTROLLER" live
	wake_disk
	expect_progress
	expect_objects "$objects"
}

port_removed() {
	local objects
	need_load
	objects=$(rdma_objects)
	unlink_port 1
	rmdir "$NVMET/ports/1"
	wait_state "$CONTROLLER" connecting
	make_port 1 "$HOST_IP"
	link_port 1
	expect_progress
	expect_objects "$objects"
}

# A queue's commands point to its port.
port_outlasts_its_queues() {
	local objects remover
	need_load
	objects=$(rdma_objects)
	fill_hung_disk
	unlink_port 1
	rmdir "$NVMET/ports/1" &
	remover=$!
	wait_state "$CONTROLLER" connecting
	wait_for 30 grep -qs flush_workqueue "/proc/$remover/stack"
	wake_disk
	wait "$remover"
	make_port 1 "$HOST_IP"
	link_port 1
	wait_for_readers
	expect_progress
	expect_objects "$objects"
}

# namespace_goes removed|disabled
namespace_goes() {
	local before disk device namespace=$NVMET/subsystems/$NQN/namespaces/1
	need_load
	before=$(connections)
	device=$(<"$namespace/device_path")
	if [[ $1 == removed ]]; then rmdir "$namespace"; else echo 0 >"$namespace/enable"; fi
	expect_load_cut_off
	wait_for 60 test ! -e "$DISK"
	mkdir -p "$namespace"
	set_attributes "$namespace" "device_path=$device" enable=1
	disk=$(disk_of "$CONTROLLER")
	check_data "$disk"
	expect_equal "the QPs" "$(connections)" "$before"
}

VM_CPUS=1
boot host
on host set_up
run_races
run_case "a hung disk holds up neither another host nor admin commands" on host hung_disk
run_case "a disk hangs for longer than the I/O timeout" on host hung_past_timeout
run_case "the port is removed and made again" on host port_removed
run_case "the port is removed while its disk hangs" on host port_outlasts_its_queues
run_case "the namespace is removed" on host namespace_goes removed
# nvmet_subsys_nsid_exists() in 6.12 leaks a disabled namespace that gets a command, over any transport.
[[ $KERNEL == debug ]] || run_case "the namespace is disabled" on host namespace_goes disabled
run_case "the faults met commands that a class held" on host expect_held
on host tear_down
