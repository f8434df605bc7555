#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same jobs between two guests, by the wall clock.
. "$(dirname "$0")/lib.sh"

ROUNDS=${ROUNDS:-3}

serve_with() {
	clear_target
	use_transport target "$1"
	serve "$TARGET_IP" "$(make_null_disk fast)"
}

run_with() {
	use_transport host "$1"
	DISK=$(attach) RUNTIME=2s job_file "$2" speed.fio --section={4k-read,4k-write,4k-read-depth-1}
	disconnect_all
}

pair() {
	local host=${1%-*} target=${1#*-}
	on target serve_with "${target/again/stock}"
	on host run_with "$host" "speed.$1.$2"
	expect_served "$host" "${target/again/stock}"
}

VM_CPUS=1
boot_fabric
for ((round = 1; round <= ROUNDS; round++)); do
	for name in stock-stock ours-ours ours-stock stock-ours stock-again; do
		measure "wall clock, $name, round $round" pair "$name" "$round"
	done
done
