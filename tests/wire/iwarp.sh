#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Verified I/O on siw over a slow cable. siw completes a send once TCP has it: ahead of an
# earlier RDMA READ, and while TCP still has its pages.
# kernels: debug
# guests: 2
. "$(dirname "$0")/../vm/lib.sh"

# In the host. verified FIO-OPTION...
verified() {
	local controller disk
	controller=$(connect keep_alive_tmo=600 queue_size=32)
	disk=$(disk_of "$controller")
	fio_verify "$disk" "$@" >fio.log || fail "$(<fio.log)"
}

after_case() { on host disconnect_all; }

VM_CPUS=1
boot_fabric siw
cable delay 200ms
on target serve
run_case "a read's page is not reused while TCP has it" on host verified --bsrange=4k-4k --size=256k
run_case "a write waits for its data when responses overtake it" \
	on host verified --bssplit=4k/60:8k/40 --size=384k
