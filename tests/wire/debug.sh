#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each path that sets a mark or moves data, once, under KASAN, lockdep and kmemleak.
# kernels: debug
# guests: 2
. "$(dirname "$0")/lib.sh"

use_iwarp() {
	clear_target
	rdma link delete rxe0
	rdma_up siw
}

# In the host. verified_on_iwarp FIO-OPTION...
verified_on_iwarp() {
	local controller disk
	controller=$(connect keep_alive_tmo=600 nr_io_queues=1 queue_size=32)
	disk=$(disk_of "$controller")
	fio_verify "$disk" "$@" >fio.log || fail "$(<fio.log)"
}

# siw completes a send once TCP has it: before an earlier RDMA READ, and while TCP still has its pages.
delayed_iwarp() {
	if ! on target test -e /sys/class/infiniband/siw0; then
		on_each 'host target' use_iwarp
		cable delay 300ms
		on target serve
	fi
	on host verified_on_iwarp "$@"
}

boot_fabric
on target serve_both
run_case "IPv6: host 72, port unset" row 6 72 '' 72 72
run_case "IPv4: host 72, require 96, is refused" refused 4
run_case "IPv4: a reset keeps the marks" after_reset 4
run_case "fio verifies 512 B to 1 MiB on two queues" fio_case 4 2m tos=96 96
run_case "iWARP: a read's page is not reused while TCP has it" delayed_iwarp --bsrange=4k-4k --size=256k
run_case "iWARP: a write waits for its data when responses overtake it" delayed_iwarp --bssplit=4k/60:8k/40 --size=384k
