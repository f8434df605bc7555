#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How long a read takes to fail over from a target that has fallen silent.
. "$(dirname "$0")/../tests/faults/paths.sh"

ROUNDS=${ROUNDS:-5}

# timed ours|stock KEEP-ALIVE ROUND
timed() {
	on host use_transport host "$1"
	fail_over "$2"
	kernel_log host >"$RESULTS/failover/$1.$2.$3"
}

# The clock counts instructions, and follows the wall clock while the guest is idle.
VM_ACCEL=tcg
VM_ARGS=(-icount 'shift=0,sleep=on')
boot_paths
for ((round = 1; round <= ROUNDS; round++)); do
	for keep_alive in 60 2; do
		for transport in stock ours; do
			run_case "failover, $transport, keep-alive $keep_alive s, round $round" \
				timed "$transport" "$keep_alive" "$round"
		done
	done
done
