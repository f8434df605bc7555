#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A target that falls silent is noticed, and a read fails over, no later than with the stock host.
# kernels: 6.12
# guests: 2
# soak: yes
. "$(dirname "$0")/lib.sh"

ROUNDS=3
# The block layer rounds a command's timeout up to the next second.
MARGIN_MS=1000

# The host guest is the second target itself. Its path is the one not preferred.
offer() {
	make_subsystem "$NQN"
	set_attributes "$NVMET/subsystems/$NQN" attr_serial=1 "attr_cntlid_min=$2"
	make_port 1 "$1"
	echo "$3" >"$NVMET/ports/1/ana_groups/1/ana_state"
	link_port 1
}

two_paths() {
	local near
	CONTROLLER=$(connect "${OPTIONS[@]}" "keep_alive_tmo=$1")
	near=$(connect "${OPTIONS[@]}" "traddr=$HOST_IP")
	disk_of "$near" >/dev/null
	DISK=$(disk_of "$CONTROLLER")
	dd if="$DISK" of=/dev/null bs=4k count=1 iflag=direct status=none
	echo "CONTROLLER=$CONTROLLER DISK=$DISK" >/run/load
}

# Prints the milliseconds that a read takes.
time_read() {
	local start=${EPOCHREALTIME/./}
	load_variables
	dd if="$DISK" of=/dev/null bs=4k count=1 iflag=direct status=none
	echo $(((${EPOCHREALTIME/./} - start) / 1000))
	if in_state "$CONTROLLER" live; then fail "the read did not wait for the dead path"; fi
}

# median ours|stock KEEP-ALIVE
median() {
	local round
	on host use_transport host "$1"
	for ((round = 0; round < ROUNDS; round++)); do
		on host two_paths "$2"
		cable down
		on host time_read
		cable up
		on host disconnect_all
	done | sort -n | sed -n "$((ROUNDS / 2 + 1))p"
}

compare() {
	local ours stock
	stock=$(median stock "$1")
	ours=$(median ours "$1")
	echo "keep_alive_tmo=$1: failed over after $ours ms; stock after $stock ms"
	((ours <= stock + MARGIN_MS)) || fail "that is later than stock"
}

after_case() { cable up; }

VM_CPUS=1
VM_APPEND=nvme_core.io_timeout=5
boot_fabric
on target offer "$TARGET_IP" 1 optimized
on host "use_transport target; offer $HOST_IP 1000 non-optimized"
run_case "when the read times out first" compare 60
run_case "when the keep-alive times out first" compare 2
