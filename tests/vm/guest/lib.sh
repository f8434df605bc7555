# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Helpers inside a guest: devices, modules and the last check. See also nvme.sh.

declare -A TRANSPORT_MODULE=([host-ours]=nvmeqos_host [host-stock]=nvme_rdma
	[target-ours]=nvmeqos_target [target-stock]=nvmet_rdma)

signal_job() {
	wait_for 30 test -s "/run/jobs/$1"
	kill "-$2" -- "-$(<"/run/jobs/$1")" 2>/dev/null || true
}

# set_attributes DIRECTORY NAME=VALUE...
set_attributes() {
	local setting
	for setting in "${@:2}"; do
		echo "${setting#*=}" >"$1/${setting%%=*}" || fail "cannot set $setting in $1"
	done
}

# Older kernels' rxe and ext4 get these from the crypto API. Newer ones have no such modules.
load_checksums() { /sbin/modprobe -qa crc32_generic crc32c_generic || true; }

# rdma_up [rxe|siw] [NETDEV]: make the RDMA device rxe0 or siw0.
rdma_up() {
	local type=${1:-rxe}
	load_checksums
	/sbin/modprobe -a "${type/rxe/rdma_rxe}" rdma_ucm
	rdma link add "${type}0" type "$type" netdev "${2:-eth0}"
}

# use_transport host|target [ours|stock] [PARAMETER=VALUE...]: load it in place of
# whichever is loaded. The default is ours, or stock under STOCK=1.
use_transport() {
	local side=$1 which=${2:-${STOCK:+stock}}
	unload "${TRANSPORT_MODULE[$side-ours]}" "${TRANSPORT_MODULE[$side-stock]}"
	if [[ $which == stock ]]; then
		: >"/run/stock-$side"
	elif [[ -e /run/stock-$side ]]; then
		rm "/run/stock-$side"
	fi
	modprobe "${TRANSPORT_MODULE[$side-${which:-ours}]}" "${@:3}"
}

# both_sides [rxe|siw]: make this guest a host and a target, which meet at $HOST_IP.
both_sides() {
	rdma_up "$@"
	use_transport host
	use_transport target
}

# expect_transport host|target ours|stock: that module is loaded and its rival is not.
expect_transport() {
	local which loaded=
	for which in ours stock; do
		[[ ! -d /sys/module/${TRANSPORT_MODULE[$1-$which]} ]] || loaded+=${loaded:+ and }$which
	done
	expect_equal "the $1 transport" "$loaded" "$2"
}

is_unused() { [[ $(<"/sys/module/$1/refcnt") == 0 ]]; }

# unload MODULE...: those of them that are loaded. Their users may still be letting go.
unload() {
	local module
	for module; do
		[[ -d /sys/module/$module ]] || continue
		wait_for 30 is_unused "$module"
		rmmod "$module"
	done
}

# make_disk NAME [ATTRIBUTE=VALUE...]: a null_blk disk of 256 MiB that keeps its data. Prints its path.
make_disk() {
	local dir=/sys/kernel/config/nullb/$1
	[[ -d /sys/module/null_blk ]] || /sbin/modprobe null_blk nr_devices=0
	mkdir "$dir"
	set_attributes "$dir" size=256 blocksize=512 memory_backed=1 "${@:2}" power=1
	if [[ -b /dev/$1 ]]; then echo "/dev/$1"; else echo "/dev/nullb$(<"$dir/index")"; fi
}

# remove_directories PATH...: those of them that exist.
remove_directories() {
	local path found=()
	for path; do
		if [[ -d $path ]]; then found+=("$path"); fi
	done
	((${#found[@]} == 0)) || rmdir "${found[@]}"
}

# Fail if kmemleak finds anything. It reports only objects that are 5 s old and
# were unchanged between two scans. Kernels without kmemleak pass.
expect_no_leaks() {
	local control=/sys/kernel/debug/kmemleak leaks
	[[ $KERNEL == debug ]] || return 0
	sleep 5 &
	echo scan >"$control"
	wait "$!"
	echo scan >"$control"
	leaks=$(head -n 100 "$control")
	[[ -z $leaks ]] || fail "kmemleak found:"$'\n'"$leaks${1:+$'\n'$1}"
}

# What ends every test.
final_check() {
	local addresses
	disconnect_all
	clear_target
	remove_directories "$QOS_HOST"/rules/*
	addresses=$(grep ^nvmeqos /proc/modules || true)
	unload nvmeqos_host nvmeqos_target
	expect_no_leaks "$addresses"
}
