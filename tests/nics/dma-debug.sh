#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every mapping of both modules under CONFIG_DMA_API_DEBUG, and an iWARP vendor on siw.
# kernels: debug
# needs: modules tools tests/nics build/every-size
. "$(dirname "$0")/rig.sh"

DMA_API=/sys/kernel/debug/dma-api
share_variables DMA_API

after_case() { on host 'unplug; expect_no_mappings'; }

mappings() { grep -c mlx5_core "$DMA_API/dump" || true; }

# The checker turns itself off when it runs out of memory.
expect_no_mappings() {
	expect_equal "whether DMA debugging is off" "$(<"$DMA_API/disabled")" N
	expect_equal "DMA errors" "$(<"$DMA_API/error_count")" 0
	expect_equal "mappings left" "$(mappings)" 0
}

every_path() {
	plug mlx5
	offer param_inline_data_size=16384
	take
	(($(mappings) > 0)) || fail "the checker sees no mapping"
	every_size
	blkdiscard --force --length 64k "$DISK" 2>/dev/null
}

has_commands() { [[ $(<"/sys/block/${BACKING#/dev/}/inflight") =~ [1-9].*[1-9] ]]; }

# The write is unaligned, so the host has a copy of it when the reset comes.
reset_under_way() {
	plug mlx5
	use_transport target ours use_srq=1 srq_size=256
	DISK_ATTRIBUTES='irqmode=2 completion_nsec=1000000000' offer
	take
	dd if="$DISK" of=/dev/null bs=20992 count=2 iflag=direct status=none &
	dd if=/dev/zero of="$DISK" bs=20992 count=2 oflag=direct status=none &
	wait_for 60 has_commands
	echo 1 >"/sys/class/nvme/$CONTROLLER/reset_controller"
	wait -n
	wait -n
}

# A held Write Zeroes has no key, so the target asks after its host with an empty read.
iwarp() {
	local reads
	plug cxgb4 dma=N
	offer
	plan_agrees
	every_size
	check_data "$DISK"
	echo 1 >"$QOS_TARGET/classes/default/max_iops"
	wait_for 120 zeroes_were_held
	cmp -n 4096 "$BACKING" /dev/zero
	reads=$(dmesg -t | sed -n 's/.*empty read: //p' | sort -u)
	expect_equal "the empty reads" "$reads" "source STag 2, sink STag 2"
}

zeroes_were_held() {
	blkdiscard --force --zeroout --length 8k --step 4k "$DISK" 2>/dev/null
	grep -q '^held_ios [1-9]' "$QOS_TARGET/classes/default/stat"
}

VM_CPUS=1
VM_APPEND=swiotlb=force
KERNEL_ARGS=${KERNEL_ARGS/dma_debug=off/}
boot host
run_case "data of every size, by every path" on host every_path
run_case "commands that a reset ends, with an SRQ" on host reset_under_way
run_case "cxgb4: data, and a proof of life without STag 0" on host iwarp
