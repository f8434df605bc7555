# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Host and target in one guest, whose clock counts instructions. All of this runs in it.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

export BATCHED_JOBS='512-read 512-write 4k-read 4k-write'
share_variables BATCHED_JOBS

# use_pair HOST-TARGET
use_pair() {
	local host=${1%-*} target=${1#*-}
	disconnect_all
	clear_target
	use_transport host "$host"
	if [[ $target == baseline ]]; then
		unload nvmeqos_target nvmet_rdma
		insmod "$SHARE/baseline.ko"
	else
		use_transport target "${target/again/stock}"
		expect_transport target "${target/again/stock}"
	fi
	expect_transport host "$host"
	serve "$ADDRESS" "$(make_null_disk fast)"
}

# attach_many COUNT: the second half is marked. Prints the disks.
attach_many() {
	local i
	for ((i = 0; i < $1; i++)); do
		attach "traddr=$ADDRESS" "tos=$((2 * i < $1 ? 0 : 32))"
	done
}

# together NAME MILLISECONDS DISK...: the first case's 4 KiB reads on each, all at once.
together() {
	local disk jobs=()
	for disk in "${@:3}"; do jobs+=(--name=job "--filename=$disk"); done
	record "$1" --ioengine=libaio --direct=1 --thread --norandommap --rw=randread --bs=4k \
		--iodepth=32 --iodepth_batch_submit=8 --iodepth_batch_complete_min=8 \
		--iodepth_batch_complete_max=8 --time_based "--runtime=$2ms" --group_reporting "${jobs[@]}"
}

# For the two halves of attach_many. Their ceilings are never reached.
two_classes() {
	set_class a dscp=0 weight=80 max_iops=100000000
	set_class b dscp=8 weight=20 max_bps=1000000000000
}
