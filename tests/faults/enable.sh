#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A connected host finds each namespace that is enabled, however long nvmet's lock is held.
# kernels: newest
# soak: debug
. "$(dirname "$0")/../classes/lib.sh"

NAMESPACES=$NVMET/subsystems/$NQN/namespaces
share_variables NAMESPACES

set_up() {
	local disk
	both_sides
	disk=$(make_hangable_disk)
	serve "$HOST_IP" "$disk"
}

# The work that announces the namespace preempts a writer with the idle policy, inside nvmet_ns_enable().
enabler_is_preempted() {
	local controller nsid disk
	controller=$(connect "traddr=$HOST_IP")
	disk_of "$controller" >/dev/null
	truncate -s 1M /tmp/volume
	for nsid in {2..21}; do
		mkdir "$NAMESPACES/$nsid"
		set_attributes "$NAMESPACES/$nsid" device_path=/tmp/volume buffered_io=1
		chrt --idle 0 tee "$NAMESPACES/$nsid/enable" <<<1 >/dev/null
		disk=$(disk_of "$controller" "$nsid")
	done
	check_data "$disk"
}

# Sets OTHER to a controller whose admin queue is free. Write protection flushes the disk
# under the subsystem's lock.
block_subsystem_lock() {
	local blocked
	blocked=$(connect "traddr=$HOST_IP" keep_alive_tmo=120)
	OTHER=$(connect "traddr=$HOST_IP" duplicate_connect)
	disk_of "$blocked" >/dev/null
	disk_of "$OTHER" >/dev/null
	hang_disk
	trap 'unhang_disk; wait' EXIT
	nvme set-feature "/dev/$blocked" --feature-id=0x84 --namespace-id=1 --value=1 >/dev/null &
	wait_for 60 lock_is_held
}

lock_is_held() { is_waiting_in blkdev_issue_flush; }

list_despite_lock() {
	local list
	block_subsystem_lock
	list=$(nvme list-ns "/dev/$OTHER")
	expect_match "the list" "$list" '^\[ *0\]:0x1$'
	lock_is_held || fail "the list waited until the lock was free"
}

is_listing() { [[ $(grep -ls nvme_submit_user_cmd /proc/[0-9]*/stack | wc -l) == 2 ]]; }

# The other command that is under way is the one that holds the lock.
disconnect_while_listing() {
	block_subsystem_lock
	while nvme list-ns "/dev/$OTHER" &>/dev/null; do :; done &
	wait_for 60 is_listing
	disconnect "$OTHER"
	lock_is_held || fail "the disconnect waited until the lock was free"
}

remove_additions() {
	disconnect_all
	remove_directories "$NAMESPACES"/{2..21}
}

after_case() { on host remove_additions; }

VM_CPUS=1
VM_APPEND=preempt=full
boot host
on host set_up
run_case "the thread that enables a namespace is preempted" on host enabler_is_preempted
run_case "namespaces are listed while a hung disk blocks nvmet's lock" on host list_despite_lock
run_case "a host disconnects while its list waits" on host disconnect_while_listing
