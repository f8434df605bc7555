#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each vendor's limits, with all DMA going through bounce buffers, as in a confidential guest.
# The vendors also differ in the path that the data takes.
# kernels: 6.12
# other kernels: no
# needs: modules tools tests/nics build/every-size
. "$(dirname "$0")/rig.sh"

mlx5() {
	plug mlx5
	offer
	plan_agrees
	every_size
	(($(</sys/kernel/debug/swiotlb/io_tlb_used) > 0)) || fail "nothing is bounced"
}

mlx5_with_pi() {
	plug mlx5
	offer param_pi_enable=1
	plan_agrees --pi
	check_data "$DISK"
}

bnxt_re() {
	plug bnxt_re
	use_transport target ours use_srq=1 srq_size=256
	offer
	plan_agrees --srq-size 256
	every_size
}

irdma() {
	plug irdma
	use_transport target ours use_srq=1 srq_size=256
	offer param_inline_data_size=16384
	plan_agrees --srq-size 256 --inline-data-size 16384
	every_size
}

hns() {
	plug hns
	offer param_inline_data_size=0
	plan_agrees --inline-data-size 0
	every_size
	disconnect_all
	use_transport host ours register_always=N
	take
	every_size
}

qedr() {
	plug qedr
	offer
	plan_agrees
	every_size
	echo 1 >/proc/sys/vm/nr_hugepages
	every_size huge
}

forced_mrs() {
	/sbin/modprobe -r rdma_ucm rdma_rxe
	unload rdma_cm iw_cm ib_cm ib_uverbs ib_core
	/sbin/modprobe ib_core force_mr=1
	plug bnxt_re
	offer
	plan_agrees --read-mrs
	every_size
	fio_verify "$DISK" --size=4m --bsrange=512-64k --iomem_align=512 >fio.log || fail "$(<fio.log)"
}

VM_CPUS=1
VM_APPEND=swiotlb=force
boot host
run_case "mlx5, which fetches long writes through MRs" on host mlx5
run_case "mlx5, on a port with T10-PI" on host mlx5_with_pi
run_case "bnxt_re, with an SRQ" on host bnxt_re
run_case "irdma, which has no SRQ, with 16 KiB in capsules" on host irdma
run_case "hns, with no data in capsules, and with the global key" on host hns
run_case "qedr, and a segment that is longer than a bounce buffer" on host qedr
run_case "ib_core.force_mr=1, and many commands at once" on host forced_mrs
