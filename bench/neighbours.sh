#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# All cases of tests/classes/neighbours.sh, with each side late in turn, and on every kind of volume.
ORDERS='1 2' RUNTIME=${RUNTIME:-8} WITH_TOTALS=yes
. "$(dirname "$0")/../tests/classes/neighbours.sh"
. "$(dirname "$0")/database.sh"
. "$(dirname "$0")/volumes.sh"
share_variables WITH_TOTALS

# on_stack DEVICE COMMAND...: two linear volumes on DEVICE, which COMMAND removes afterwards.
on_stack() {
	local volumes
	mapfile -t volumes < <(volumes_on "$1" 2)
	on_pool "${volumes[@]}"
	disconnect_all
	remove_directories "$NVMET/subsystems/$NQN"/namespaces/*
	dmsetup remove_all --noudevsync
	"${@:2}"
}

lvm_volumes() {
	local disk options=(--config 'activation { udev_sync=0 udev_rules=0 } devices { types=["nullb",1] }')
	disk=$(slots_disk 8 20 memory_backed=1)
	/sbin/modprobe dm_mod
	vgcreate -q "${options[@]}" vg "$disk" >/dev/null
	lvcreate -qy "${options[@]}" -Zn -L 64m -n one vg &>/dev/null
	lvcreate -qy "${options[@]}" -Zn -L 64m -n two vg &>/dev/null
	on_pool /dev/mapper/vg-one /dev/mapper/vg-two
}

# raid LEVEL [GOLD'S-DEPTH]
raid() {
	# shellcheck disable=SC2034 # on_pool reads it
	local GOLD_DEPTH=${2-}
	/sbin/modprobe "raid$1"
	mdadm -q --build /dev/md0 "--level=$1" --raid-devices=2 --assume-clean "$(slots_disk 4 20)" "$(slots_disk 4 20)"
	on_stack /dev/md0 mdadm -q --stop /dev/md0
}

encrypted() {
	/sbin/modprobe -a dm_crypt xts ecb
	on_stack "$(mapping "0 262144 crypt aes-xts-plain64 $(printf '%032d%032d' 1 2) 0 $(slots_disk 8 20) 0")" true
}

loop_devices() {
	local disk
	/sbin/modprobe loop
	disk=$(slots_disk 8 20)
	on_pool "$(losetup --find --show --direct-io=on --sizelimit 64m "$disk")" \
		"$(losetup --find --show --direct-io=on --sizelimit 64m --offset 64m "$disk")"
	losetup --detach-all
}

# Each write goes to three mirrors that are on one disk.
dear_writes() {
	local legs scratch volumes LATE
	/sbin/modprobe raid1
	scratch=$(slots_disk 12 10)
	legs=("$(mapping "0 393216 linear $scratch 0")" "$(mapping "0 393216 linear $scratch 393216")"
		"$(mapping "0 393216 linear $scratch 786432")")
	mdadm -q --build /dev/md0 --level=1 --raid-devices=3 --assume-clean "${legs[@]}"
	mapfile -t volumes < <(volumes_on /dev/md0 3)
	export_volumes "${volumes[@]:0:2}"
	nvmeqos pool measure --scratch "${volumes[2]}" --yes
	weigh_80_20
	for LATE in $ORDERS; do
		load gold1:48 bulk2:96:rw=randwrite
		figure "$(late_side) late: gold's share of the disk's time, %" \
			"$(calculate "100 * $(iops 1) / ($(iops 1) + 3 * $(iops 2))")" 75 85
	done
	disconnect_all
	remove_directories "$NVMET/subsystems/$NQN"/namespaces/*
	dmsetup remove_all --noudevsync
	mdadm -q --stop /dev/md0
}

# For the chart: gold's IOPS in each second, while bulk comes and goes.
noisy_neighbour() {
	local classes second RUNTIME=12
	export_volumes "$(deep_disk 2)"
	for classes in "no classes" "weights 80 and 20"; do
		[[ $classes == no* ]] || weigh_80_20
		load gold1:16 bulk1:120:startdelay=3:runtime=5
		figure "$classes: gold's IOPS meanwhile" "$(iops 1 4 8)" - -
		for ((second = 0; second < RUNTIME; second++)); do
			printf '%s\t%s\n' "$classes" "$(iops 1 "$second" $((second + 1)))"
		done >>"$SHARE/seconds"
	done
}

# The name goes first, so that the report can tell a case that gave no figure.
row() {
	# shellcheck disable=SC2053 # CASE is a pattern
	[[ $1 != *${CASE-}* ]] || echo "$1" >>"$SHARE/figures"
	neighbour "$@"
}

before_clean_up() {
	cp "$SHARE/figures" "$RESULTS/neighbours/"
	[[ ! -e $SHARE/seconds ]] || cp "$SHARE/seconds" "$RESULTS/neighbours/"
}

VM_APPEND=nvme_core.multipath=N
boot_with_both_sides
row "a noisy neighbour comes and goes" noisy_neighbour
row "two linear volumes, depths 32 and 127" linear_volumes
row "LVM" lvm_volumes
row "md RAID 0" raid 0
row "md RAID 0, gold at depth 96" raid 0 96
row "md RAID 1" raid 1
row "dm-crypt" encrypted
row "loop devices" loop_devices
row "4 KiB beside 128 KiB" large_neighbour 128k
row "4 KiB beside 1 MiB" large_neighbour 1m
row "weights 10000 and 1 beside 128 KiB" extreme_weights 128k
row "weights 10000 and 1 beside 1 MiB" extreme_weights 1m
row "beside 300 cache hits a second" cache_hits_beside
row "beside flushes" flushes_beside
row "90% cache hits" mostly_hits
row "bulk with 480 commands at 125 IOPS" many_connections
row "a quiet class arrives" quiet_class
row "gold in bursts" bursts
row "depth 1 beside 1 MiB" lone_reader_beside_large
row "two flows under a ceiling" flows_under_a_ceiling
row "Write Zeroes under max_write_bps" write_zeroes
row "writes three times as dear, measured" dear_writes
row "reported latency" reported_latency
row "three volumes, depths 12 to 96" even_volumes
row "a ceiling per volume" ceiling_per_volume
row "a minimum beside 2 volumes" minimum 2
row "a minimum beside 16 volumes" minimum 16
row "minimums of twice the pool" minimums_exceed_the_pool
row "a burst after rest" burst_after_rest
row "a latency target" latency_target
row "an idle-class reader at depth 90" database_and_backup
row "bulk marks all as real-time" all_urgent
row "SQLite beside ionice -c3 tar" database_and_tar
row "10,000 volumes, 100 of them busy" many_volumes
