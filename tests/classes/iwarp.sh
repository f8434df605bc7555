#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On iWARP a class goes by the port's mark, and a held write can prove that its host is there.
# kernels: debug
. "$(dirname "$0")/lib.sh"

held_on_iwarp() {
	local disk writer
	rdma_up siw
	use_transport host
	use_transport target
	set_port_qos 1 tos=32
	serve "$HOST_IP"
	disk=$(attach "traddr=$HOST_IP" tos=104)
	set_class a dscp=8
	choke a "$disk"

	head -c 4k /dev/urandom >/tmp/block
	write_block "$disk" 0 /tmp/block &
	writer=$!
	await_counter a queued -eq 1
	set_class a max_write_bps=0
	wait "$writer"
	dd if="$disk" bs=4k count=1 iflag=direct status=none | cmp - /tmp/block
	expect_equal "writes dropped" "$(counter a dropped_ios)" 0
}

VM_CPUS=1
boot host
run_case "a held write lands over siw" on host held_on_iwarp
