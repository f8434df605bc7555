#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An allocation fails at each step of connect and accept.
# soak: debug
# timeout: 3600
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/allocation.sh"

OPTIONS+=("traddr=$HOST_IP")

has_queues() { [[ $(<"/sys/class/nvme/$CONTROLLER/queue_count") == $(($1 + 1)) ]]; }

# reshape_fails FROM TO FUNCTION BYTES: a reconnect changes the number of I/O queues, and one of
# blk-mq's allocations under that function fails.
reshape_fails() {
	local limit=$NVMET/subsystems/$NQN/attr_qid_max range
	disconnect_all
	echo "$1" >"$limit"
	CONTROLLER=$(connect "${OPTIONS[@]}" nr_write_queues=1)
	DISK=$(disk_of "$CONTROLLER")
	check_data "$DISK"
	mapfile -t range < <(grep -m1 -A1 " $3\$" /proc/kallsyms)
	fail_once failslab "0x${range[0]%% *}" "0x${range[1]%% *}" "$4"
	echo "$2" >"$limit"
	wait_for 60 has_queues "$2"
	wait_state "$CONTROLLER" live
	expect_equal "failures to come" "$(<"$FAULTS/failslab/times")" 0
	expect_equal "blk-mq's queues" "$(find "/sys/class/nvme/$CONTROLLER"/nvme*n1/mq/ -name nr_tags | wc -l)" "$2"
	check_data "$DISK"
}

# blk-mq first makes its old queues afresh, and gets over a failure there.
growth_fails() {
	local bytes=0
	until has_logged host 'Increasing nr_hw_queues to 2 fails'; do
		on host reshape_fails 1 2 blk_mq_alloc_and_init_hctx "$bytes"
		bytes=$((bytes + 1024))
	done
}

VM_CPUS=1
boot host
# shellcheck disable=SC2016
on host 'both_sides; serve $HOST_IP "$(slow_disk)"'
run_case "the first allocation of each step fails" allocations_fail first
run_case "a late allocation of each step fails" allocations_fail late
on host stop_load
run_case "blk-mq has no memory for fewer queues" on host reshape_fails 2 1 blk_mq_update_nr_hw_queues 0
run_case "blk-mq has no memory for more queues" growth_fails
