#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Faults between two machines, under a verifying load: the cable, either RDMA device, the target's power.
# kernels: 6.12
# soak: debug
# guests: 2
# timeout: 3600
. "$(dirname "$0")/lib.sh"

KEEP_ALIVE=15
OPTIONS+=("keep_alive_tmo=$KEEP_ALIVE")

in_host_state() {
	load_variables
	wait_state "$CONTROLLER" "$1"
}

# survives COMMAND...: the load sees no error, and both sides end up holding what they held.
survives() {
	local host target
	host=$(on host 'need_load; rdma_objects')
	target=$(on target rdma_objects)
	"$@"
	on host "expect_progress; expect_objects '$host'"
	on target expect_objects "$target"
}

# This can cost the connection: rxe fails a QP when it has to repeat a memory registration.
short_outage() {
	cable down
	nap 1
	cable up
}

no_connections() { [[ -z $(connections) ]]; }

long_outage() {
	cable down
	nap "$KEEP_ALIVE"
	on host in_host_state connecting
	on target wait_for 120 no_connections
	cable up
}

sees_loss() { nap 1 && has_dropped 3; }

lossy() {
	cable loss 1%
	on_each 'host target' wait_for 500 sees_loss
	on host expect_progress
	cable up
}

target_device_deleted() {
	on target rdma link delete rxe0
	on host in_host_state connecting
	on target rdma link add rxe0 type rxe netdev eth0
}

start_target() {
	boot target
	cable loss 0%
	on target "rdma_up; serve $TARGET_IP /dev/vda"
}

target_killed() {
	kill_guest target
	on host in_host_state connecting
	start_target
}

delete_own_device() {
	local controller disk
	need_load
	head -c 132K /dev/urandom >/tmp/before
	dd if=/tmp/before of="$DISK" bs=132K oflag=direct status=none
	rdma link delete rxe0
	wait_for 120 no_controllers
	expect_load_cut_off

	rdma link add rxe0 type rxe netdev eth0
	controller=$(connect "${OPTIONS[@]}")
	disk=$(disk_of "$controller")
	dd if="$disk" bs=132K count=1 iflag=direct status=none | cmp - /tmp/before
	disconnect "$controller"
}

host_device_deleted() {
	on host delete_own_device
	on target wait_for 120 no_connections
}

VM_CPUS=1
VM_DISK=16M
boot_fabric
cable loss 0%
on target serve "$TARGET_IP" /dev/vda
# The power goes first: kmemleak can tell only of what happened since the last boot.
run_case "the target is killed and restarted" survives target_killed
on target hold_commands
run_case "the cable is down for a second" survives short_outage
run_case "the cable is down for longer than the keep-alive timeout" survives long_outage
run_case "1% of the packets are lost" survives lossy
run_case "the target's RDMA device is deleted and comes back" survives target_device_deleted
run_case "the host's RDMA device is deleted" host_device_deleted
run_case "the faults met commands that a class held" on target expect_held
on host stop_load
