#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The harness does what the other tests rely on. Uses the stock transports.
# kernels: 6.12
# guests: 2
# needs: kernel
export STOCK=1
. "$(dirname "$0")/../vm/lib.sh"

commands() {
	local status=0 word="it's \$two  words"
	expect_equal "literal arguments" "$(on host printf '%s|' "$word" '')" "$word||"
	share_variables word
	# shellcheck disable=SC2016
	expect_equal "shell code" "$(on target 'echo "$GUEST $word"')" "target $word"
	on host 'exit 7' 2>/dev/null || status=$?
	expect_equal "exit status" "$status" 7
	expect_failure 'host: .*false' on host 'false; true'
	expect_failure 'but succeeded' expect_failure . on host true
}

background() {
	local job status=0
	job=$(on_bg host 'sleep 1000')
	on host true
	expect_failure '' job_done "$job"
	signal_job "$job"
	wait_job "$job" 2>/dev/null || status=$?
	expect_equal "exit status" "$status" 143
}

restart() {
	local controller disk sum
	controller=$(on host connect reconnect_delay=1 keep_alive_tmo=2)
	disk=$(on host disk_of "$controller")
	on host check_data "$disk"
	sum=$(on host "dd if=$disk bs=132K count=1 iflag=direct status=none | md5sum")

	cable down
	on host wait_state "$controller" connecting
	cable up
	on host wait_state "$controller" live

	kill_guest target
	on host wait_state "$controller" connecting
	boot target
	on target "rdma_up; serve $TARGET_IP /dev/vda"
	on host wait_state "$controller" live
	expect_equal "the data" "$(on host "dd if=$disk bs=132K count=1 iflag=direct status=none | md5sum")" "$sum"
	expect_served stock stock
	expect_failure "expected 'ours', got 'stock'" expect_served ours stock
}

VM_DISK=16M
boot_fabric
on target serve "$TARGET_IP" /dev/vda
run_case "commands return their output and status" commands
run_case "a background job runs until it is signalled" background
run_case "the cable can be pulled and the target restarted" restart
