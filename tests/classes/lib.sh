# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Helpers for the tests of classes. All of them run in a guest.
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

# set_class NAME [ATTRIBUTE=VALUE...]: make the class if need be.
set_class() {
	[[ -d $QOS_TARGET/classes/$1 ]] || mkdir "$QOS_TARGET/classes/$1"
	set_attributes "$QOS_TARGET/classes/$1" "${@:2}"
}

remove_classes() {
	local path
	for path in "$QOS_TARGET"/classes/*/*/*/ "$QOS_TARGET"/classes/*; do
		[[ $path == */default ]] || remove_directories "$path"
	done
	set_class default weight=100 max_iops=0 max_bps=0 max_read_bps=0 max_write_bps=0
}

# attach [OPTION...]: connect with one queue, wait for the partition scan, and print the disk.
attach() {
	local controller
	controller=$(connect nr_io_queues=1 duplicate_connect reconnect_delay=1 "$@")
	disk_of "$controller"
	echo 1 >"/sys/class/nvme/$controller/rescan_controller"
}

# has_dropped PACKETS: the qdisc of eth0 has dropped that many.
has_dropped() { [[ $(tc -s qdisc show dev eth0) =~ dropped\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= $1)); }

read_block() { dd if="$1" of=/dev/null bs=4k count=1 iflag=direct status=none; }

# write_block DISK BLOCK [FILE [BYTES]]
write_block() { dd if="${3:-/dev/zero}" of="$1" bs="${4:-4096}" count=1 seek="$2" oflag=direct status=none; }

# choke CLASS DISK: from now on the class holds every write. The first one, of 4 KiB, runs up the debt.
choke() {
	set_class "$1" max_write_bps=1
	write_block "$2" 1000
}

# Prints a disk that hang_disk stops. It has few tags, so a write of 256 KiB then blocks its submitter.
make_hangable_disk() {
	local loop
	if [[ ! -e /dev/mapper/hangable ]]; then
		[[ $KERNEL == debug ]] || /sbin/modprobe -a dm_mod loop
		truncate -s 32M /tmp/hangable.img
		loop=$(losetup --find --show /tmp/hangable.img)
		dmsetup create hangable --noudevsync --table "0 65536 linear $loop 0"
		dmsetup mknodes
	fi
	loop=$(losetup --find --show --direct-io=on /dev/mapper/hangable)
	set_attributes "/sys/block/${loop##*/}/queue" nr_requests=4 max_sectors_kb=8
	echo "$loop"
}

hang_disk() { dmsetup suspend hangable --noudevsync --nolockfs; }

unhang_disk() { dmsetup resume hangable --noudevsync; }

# is_waiting_in FUNCTION: some task has it on its kernel stack.
is_waiting_in() { grep -qs "$1" /proc/[0-9]*/stack; }

waits_for_a_tag() { is_waiting_in blk_mq_get_tag; }
