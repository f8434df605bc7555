#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Instructions, doorbells, completions and memory, against stock.
# BASELINE=<another nvmeqos-target.ko> adds that build as the pair ours-baseline.
. "$(dirname "$0")/counting.sh"

ROUNDS=${ROUNDS:-3}
read -ra PAIRS <<<"${PAIRS:-stock-stock ours-ours ours-stock stock-ours stock-again}"
if [[ ${BASELINE-} ]]; then
	cp "$BASELINE" "$SHARE/baseline.ko"
	PAIRS+=(ours-baseline)
fi

speed() {
	use_pair "$1"
	DISK=$(attach_many 1) RUNTIME=300ms job_file "speed.$1.$2" speed.fio
}

classes() {
	local disks i
	use_pair stock-stock
	mapfile -t disks < <(attach_many 2)
	together classes.stock 1500 "${disks[@]}"
	use_pair ours-ours
	mapfile -t disks < <(attach_many 2)
	together classes.none 1500 "${disks[@]}"
	two_classes
	together classes.two 1500 "${disks[@]}"
	echo "$(counter a read_ios) $(counter b read_ios)" >"$SHARE/out/classes.reads"
	for ((i = 0; i < 100; i++)); do set_class "idle$i" max_iops=1000; done
	for ((i = 0; i < 32; i++)); do attach "traddr=$ADDRESS" queue_size=16 >/dev/null; done
	together classes.idle 1500 "${disks[@]}"
}

controllers() {
	local disks before
	use_pair "$1"
	# CQs stay in their device's pool, so each pair starts with a new device.
	clear_target
	rdma link delete rxe0
	rdma_up rxe dummy0
	serve "$ADDRESS" "$(make_null_disk fast)"

	mapfile -t disks < <(attach_many 4)
	together "controllers.$1.4" 500 "${disks[@]}"
	before=$(free_kib)
	mapfile -t -O 4 disks < <(attach_many 60)
	together "controllers.$1.64" 1500 "${disks[@]}"
	echo $(((before - $(free_kib)) / 60)) >"$SHARE/out/memory.$1"
}

# Every call of these is counted. rxe's entry points stand for a NIC's doorbells.
counts() {
	local tracing=/sys/kernel/tracing disk job probe
	use_pair "$1"
	disk=$(attach_many 1)
	mountpoint -q $tracing || mount -t tracefs none $tracing
	echo 0 >$tracing/tracing_on
	for job in $BATCHED_JOBS; do
		for probe in doorbells:rxe_post_{send,recv} completions:rxe_cq_post packets:rxe_xmit_packet \
			allocations:{__alloc_pages,__kmalloc,__kmalloc_cache,kmem_cache_alloc{,_node}}_noprof; do
			echo "p:bench/${probe/:/_} ${probe#*:}"
		done >$tracing/kprobe_events
		echo 1 >$tracing/events/bench/enable
		DISK=$disk RUNTIME=300ms job_file "counts.$1.$job" speed.fio "--section=$job"
		cat $tracing/kprobe_profile >"$SHARE/out/counts.$1.$job"
		echo 0 >$tracing/events/bench/enable
	done
	: >$tracing/kprobe_events
}

boot_counting
for ((round = 1; round <= ROUNDS; round++)); do
	for pair in "${PAIRS[@]}"; do
		measure "speed, $pair, round $round" on host speed "$pair" "$round"
	done
done
measure "classes" on host classes
for pair in stock-stock ours-ours; do
	measure "counts, $pair" on host counts "$pair"
	measure "controllers, $pair" on host controllers "$pair"
done
