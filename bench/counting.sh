# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Host and target in one guest, whose clock counts instructions. All but the last function run in it.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

ADDRESS=198.51.100.1
export BATCHED_JOBS='512-read 512-write 4k-read 4k-write'
share_variables ADDRESS BATCHED_JOBS

make_fabric() {
	/sbin/modprobe dummy numdummies=0
	ip link add dummy0 mtu 4200 up type dummy
	ip address add "$ADDRESS/24" dev dummy0
	rdma_up rxe dummy0
	# fio's files come over 9p. Have them cached before anything is timed.
	fio --version >/dev/null
}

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

boot_counting() {
	# shellcheck disable=SC2034 # the harness reads them
	VM_ICOUNT=1 VM_MEMORY=3072 TIMEOUT=1800
	boot host
	on host make_fabric
}
