#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a kdump kernel, 6.1's blk-mq has one hardware queue and one map, whatever a driver asks for.
# kernels: 6.1
. "$(dirname "$0")/lib.sh"

one_queue() {
	listen
	attach "$@"
	expect_controller queue_count 2
	use_each_cpu
}

# This argument is all that marks a kdump kernel.
VM_APPEND=elfcorehdr=0x1000
boot host
on host set_up rxe
run_case "two queues are asked for" on host one_queue nr_io_queues=2
run_case "write and poll queues are asked for" on host one_queue nr_write_queues=1 nr_poll_queues=1
