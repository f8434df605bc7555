#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Data survives the trip, between our modules and with a stock peer on either side.
# kernels: 6.1 6.12
# guests: 2
. "$(dirname "$0")/lib.sh"

# In the host. The second mount is through a new controller, so nothing comes from a cache.
fill_file_system() {
	local controller disk size
	/sbin/modprobe ext4
	mkdir files mnt
	for size in 1 511 4096 70001 3000000; do
		head -c "$size" /dev/urandom >"files/$size"
	done
	controller=$(connect keep_alive_tmo=60 tos=72)
	disk=$(disk_of "$controller")
	mkfs.ext4 -qF "$disk" 32M
	mount "$disk" mnt
	cp -r files mnt/
	umount mnt
	disconnect "$controller"

	controller=$(connect keep_alive_tmo=60 tos=72)
	disk=$(disk_of "$controller")
	e2fsck -fn "$disk" >fsck.log 2>&1 || fail "$(<fsck.log)"
	mount "$disk" mnt
	diff -r files mnt/files
	umount mnt
}

file_system() {
	on target set_port_qos 1 tos=96
	capture_start
	on host fill_file_system
	capture_stop
	expect_served ours ours
	expect_transfer 4
	expect_marks 72 96
}

# The target reads its own disk: an error that writing and reading share would cancel out.
lands_in_place() {
	local controller disk
	controller=$(on host connect keep_alive_tmo=60)
	disk=$(on host disk_of "$controller")
	head -c 1028K /dev/urandom >"$SHARE/data"
	on host dd if="$SHARE/data" of="$disk" bs=1M seek=4608 iflag=fullblock oflag=direct,seek_bytes status=none
	on target "dd if=\$(<$NVMET/subsystems/$NQN/namespaces/1/device_path) bs=1028K skip=4608 count=1 \
		iflag=direct,skip_bytes status=none | cmp - $SHARE/data"
	expect_served ours ours
}

use_modules() {
	HOST_MODULE=$1 TARGET_MODULE=$2
	on host use_transport host "$1"
	on target "clear_target; use_transport target $2; serve_both"
}

boot_fabric
on target serve_both
run_case "fio verifies 512 B to 1 MiB on two queues, IPv4" fio_case 4 16m tos=96 96
run_case "fio verifies 512 B to 1 MiB on two queues, IPv6" fio_case 6 8m tos=96 96
run_case "a write lands at its offset on the target's disk" lands_in_place
run_case "mkfs, mount, write, remount, compare" file_system

use_modules ours stock
run_case "stock target: mirrors our host's mark, IPv4" row 4 72 '' 72 72
run_case "stock target: mirrors our host's mark, IPv6" row 6 72 '' 72 72
run_case "stock target: fio verifies" fio_case 4 8m '' 72

use_modules stock ours
run_case "stock host: gets the port's mark, IPv4" row 4 72 tos=96 72 96
run_case "stock host: gets the port's mark, IPv6" row 6 '' tos=96 0 96
run_case "stock host: fio verifies" fio_case 4 8m tos=96 96
