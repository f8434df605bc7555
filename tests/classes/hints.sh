# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Cases of holding.sh: a process's I/O priority reaches the target. They run in the guest.

use_multipath() {
	clear_target
	unload nvmeqos_host nvme_fabrics nvmeqos_target nvmet nvme_core
	/sbin/modprobe nvme_core multipath=Y
	use_transport host
	use_transport target
	serve "$HOST_IP"
}

# hinted_kib HINT COMMAND...: how much of the command's data came with that hint.
hinted_kib() {
	local before
	before=$(counter default "$1_bytes")
	"${@:2}"
	echo $((($(counter default "$1_bytes") - before) >> 10))
}

# expect_hinted WHAT HINT KIB COMMAND...
expect_hinted() {
	local seen
	seen=$(hinted_kib "$2" "${@:4}")
	expect_equal "KiB with the hint $2, of $1" "$seen" "$3"
}

# ext4 on dm-linear on a multipath disk, with a file of 64 KiB that is not cached.
mount_layers() {
	local disk
	disk=$(attach "traddr=$HOST_IP")
	[[ ! -d /sys/block/${disk#/dev/}/mq ]] || fail "$disk is not a multipath disk"
	[[ $KERNEL == debug ]] || /sbin/modprobe -a dm_mod ext4
	dmsetup create layer --noudevsync --table "0 16384 linear $disk 0"
	dmsetup mknodes
	mke2fs -qFt ext4 -E nodiscard /dev/mapper/layer
	mkdir -p /tmp/layer
	mount /dev/mapper/layer /tmp/layer
	dd if=/dev/zero of=/tmp/layer/file bs=64k count=1 oflag=direct status=none
}

unmount_layers() {
	umount /tmp/layer
	dmsetup remove layer --noudevsync
}

buffered_write() {
	ionice -c3 dd if=/dev/zero of=/tmp/layer/file bs=64k count=1 conv="notrunc$1" status=none
	sync -f /tmp/layer
}

hints_pass_layers() {
	local copy=(dd bs=64k count=1 status=none) parameter=/sys/module/nvmeqos_host/parameters/ionice_hints
	local direct_read=("${copy[@]}" if=/tmp/layer/file of=/dev/null iflag=direct)
	mount_layers
	expect_hinted "an idle read" idle 64 ionice -c3 "${direct_read[@]}"
	expect_hinted "a real-time read" low 64 ionice -c1 "${direct_read[@]}"
	expect_hinted "a best-effort read" idle 0 ionice -c2 -n7 "${direct_read[@]}"
	expect_hinted "an idle write" idle 64 ionice -c3 "${copy[@]}" if=/dev/zero of=/tmp/layer/file oflag=direct conv=notrunc
	expect_hinted "a buffered read" idle 64 ionice -c3 "${copy[@]}" if=/tmp/layer/file of=/dev/null
	expect_hinted "a buffered write" idle 0 buffered_write ''
	expect_hinted "one that its process syncs" idle 64 buffered_write ,fdatasync
	echo N >$parameter
	expect_hinted "a read with the parameter off" idle 0 ionice -c3 "${direct_read[@]}"
	echo Y >$parameter
	unmount_layers
}

in_backup_group() { (echo "$BASHPID" >/tmp/cgroup/backup/cgroup.procs && exec "$@"); }

hints_of_a_cgroup() {
	mount_layers
	mkdir /tmp/cgroup
	mount -t cgroup2 none /tmp/cgroup
	echo +io >/tmp/cgroup/cgroup.subtree_control
	mkdir /tmp/cgroup/backup
	echo idle >/tmp/cgroup/backup/io.prio.class
	expect_hinted "the group's read" idle 64 in_backup_group dd if=/tmp/layer/file of=/dev/null bs=64k count=1 iflag=direct status=none
	unmount_layers
	rmdir /tmp/cgroup/backup
	umount /tmp/cgroup
}

# idle_reads DISK DEPTH: that many at once.
idle_reads() {
	fio --name=backup --filename="$1" --ioengine=libaio --direct=1 --thread --rw=randread --prioclass=3 \
		--iodepth="$2" --iodepth_batch_submit="$2" --number_ios="$2" >/dev/null
}

idle_takes_the_tags() {
	local disk
	disk=$(attach "traddr=$HOST_IP" queue_size=16)
	set_class default max_iops=20
	idle_reads "$disk" 8
	idle_reads "$disk" 8
	expect_equal "shortages at half the depth" "$(cat /sys/class/nvme/nvme*/idle_tag_shortages)" 0
	idle_reads "$disk" 32
	expect_failure '\[idle-tags\] controller nvme[0-9]+: requests of the idle' nvmeqos doctor
}
