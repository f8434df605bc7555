#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A connected host finds each namespace that is enabled, and a hung disk does not keep it from scanning.
# kernels: newest
# soak: debug
. "$(dirname "$0")/../classes/lib.sh"

# A host cannot reconnect while the subsystem's lock is held.
OPTIONS=("traddr=$HOST_IP" duplicate_connect keep_alive_tmo=120)
share_variables OPTIONS

# The work that announces a namespace preempts a writer with the idle policy, inside nvmet_ns_enable().
enabler_is_preempted() {
	local controller nsid disk subsystem=$NVMET/subsystems/$NQN
	serve "$HOST_IP"
	controller=$(connect "${OPTIONS[@]}")
	disk_of "$controller" >/dev/null
	truncate -s 1M /tmp/volume
	for nsid in {2..21}; do
		mkdir "$subsystem/namespaces/$nsid"
		set_attributes "$subsystem/namespaces/$nsid" device_path=/tmp/volume buffered_io=1
		chrt --idle 0 tee "$subsystem/namespaces/$nsid/enable" <<<1 >/dev/null
		disk=$(disk_of "$controller" "$nsid")
	done
	check_data "$disk"
}

lock_is_held() { is_waiting_in blkdev_issue_flush; }

# Sets OTHER to a controller whose admin queue is free. Write protection flushes the disk
# under the subsystem's lock.
block_subsystem_lock() {
	local disk blocked
	disk=$(make_hangable_disk)
	serve "$HOST_IP" "$disk"
	blocked=$(connect "${OPTIONS[@]}")
	OTHER=$(connect "${OPTIONS[@]}")
	disk_of "$blocked" >/dev/null
	disk_of "$OTHER" >/dev/null
	hang_disk
	trap 'unhang_disk; disconnect_all; wait' EXIT
	nvme set-feature "/dev/$blocked" --feature-id=0x84 --namespace-id=1 --value=1 &>/dev/null &
	wait_for 60 lock_is_held
}

# expect_deferred FIRST-ENTRY PASSTHRU-OPTION...: the retries cannot end sooner, however fast the guest is.
expect_deferred() {
	local start=${EPOCHREALTIME/./} entry
	nvme admin-passthru "/dev/$OTHER" --read --data-len=4096 --raw-binary "${@:2}" >/tmp/list 2>/dev/null
	((${EPOCHREALTIME/./} - start >= 2000000)) || fail "it was not deferred: ${*:2}"
	read -r entry < <(od -An -tu4 -N4 /tmp/list)
	expect_equal "the first entry of ${*:2}" "$entry" "$1"
}

lists_despite_lock() {
	block_subsystem_lock
	expect_deferred 1 --opcode=0x06 --cdw10=0x02
	# nvmet 6.12 does not have the list for one command set.
	[[ $KERNEL != newest ]] || expect_deferred 1 --opcode=0x06 --cdw10=0x07
	expect_deferred 0 --opcode=0x02 --cdw10=0x03ff0004 --namespace-id=0xffffffff
	lock_is_held || fail "a list waited until the lock was free"
}

# The other command that is under way is the one that holds the lock.
is_listing() { [[ $(grep -ls nvme_submit_user_cmd /proc/[0-9]*/stack | wc -l) == 2 ]]; }

disconnect_while_listing() {
	block_subsystem_lock
	while nvme list-ns "/dev/$OTHER" &>/dev/null; do :; done &
	wait_for 60 is_listing
	disconnect "$OTHER"
	lock_is_held || fail "the disconnect waited until the lock was free"
}

after_case() { on host 'disconnect_all; clear_target'; }

VM_CPUS=1
VM_APPEND=preempt=full
boot host
on host both_sides
run_case "the thread that enables a namespace is preempted" on host enabler_is_preempted
run_case "lists are deferred, and then answered, while a hung disk blocks nvmet's lock" on host lists_despite_lock
run_case "a host disconnects while its list waits" on host disconnect_while_listing
