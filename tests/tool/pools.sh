#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The pool commands, and pools in set-up files, on an ordinary directory.
# needs: tools
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/disks.sh"

FILE=$RUN/file.json

# And a second sync has nothing to do.
synced() {
	exits 0 pool sync
	exits 0 pool sync --json
	expect_json .changes '[]'
	expect_pools "$1"
}

expect_write_cost() { expect_equal "the cost of $1" "$(<"$CONFIG/nvmeqos_target/pools/$1/write_cost")" "$2"; }

stacks() {
	disks sda sdb sdc sdd sde
	partition sda 1
	partition sda 2
	disk md0 sda1 sdb
	disk dm-0 md0
	disk dm-1 sda2
	disk dm-10 sdc
	disk dm-2 sdc
	loop loop0 /dev/sdd
	exits 0 pool sync --dry-run
	expect_pools ''
	synced 'auto-sda=dm-0,dm-1,md0,sda,sdb auto-sdc=dm-2,dm-10,sdc auto-sdd=loop0,sdd'
	disk dm-2 sde
	unplug loop0
	synced 'auto-sda=dm-0,dm-1,md0,sda,sdb auto-sdc=dm-10,sdc auto-sde=dm-2,sde'
}

file_systems() {
	disks sda sdb sdc sdd
	partition sdb 1
	mounted "$(number_of sda)" / ext4 /dev/sda
	mounted "$(number_of sdb1)" '/my images' ext4 /dev/sdb1
	mounted 0:30 /tmp tmpfs tmpfs
	mounted 0:40 /srv btrfs /dev/sdd
	mkdir -p "$ROOT"/sys/fs/btrfs/1234/devices/{sdc,sdd}
	loop loop0 '/my images/a'
	loop loop1 '/my images2/b (deleted)'
	loop loop2 /tmp/a
	loop loop3 /tmp/b
	loop loop4 /srv/c
	synced 'auto-sda=loop1,sda auto-sdb=loop0,sdb auto-sdc=fs-0:40,loop4,sdc,sdd'
}

zfs_and_nvme() {
	disks sda zd0 zd16 zd32 zd48 nvme0n1 nvme0n2 nvme1n1 nvme1n2
	partition sda 1
	put "/run/udev/data/b$(number_of sda1)" E:ID_FS_LABEL=tank E:ID_FS_TYPE=zfs_member
	alias_of zd0 /dev/zvol/tank/a
	alias_of zd16 /dev/zvol/tank/vms/b
	alias_of zd32 /dev/zvol/other/a
	alias_of zd48 /dev/zvol/other/b
	mounted 0:50 /tank zfs tank/files
	put /sys/class/nvme/nvme0/transport pcie
	put /sys/class/nvme/nvme1/transport rdma
	mkdir "$ROOT"/sys/class/nvme/{nvme0/nvme0{n1,c0n2},nvme1/nvme1n{1,2}}
	synced 'auto-nvme0n1=nvme0,nvme0n1,nvme0n2 auto-sda=fs-0:50,sda,zd0,zd16 auto-zd32=zd32,zd48'
}

operators() {
	disks sda sdb sdc
	partition sdb 1
	disk dm-0 sda
	disk dm-1 sdc
	disk dm-2 sdc
	exits 0 pool set array --disk /dev/sda --disk sdb1 --flush-cost 1Mi --description 'Rack 4'
	mkdir "$CONFIG/nvmeqos_target/pools/array/disks/dm-7"
	synced 'array=dm-0,dm-7,sda,sdb auto-sdc=dm-1,dm-2,sdc'
	expect_json '.pools[0] | [.flush_cost, .write_cost, .description]' '[1048576,100,"Rack 4"]'
	refused 1 'has disk dm-0 because it lies on' pool set array --remove-disk dm-0
	refused 2 'pools array and other: both would list disk sda.*--move' pool set other --disk sda
	refused 1 'disk /dev/sdq of pool other: does not exist' pool set other --disk /dev/sdq
	refused 2 'for .pool sync. to choose' pool set auto-sdc --disk sda
	refused 2 'there is no disk mine' pool set auto-mine
	refused 2 '0\.\.1073741824' pool set array --command-cost 2Gi

	# What only lay on the operator's disk leaves with its table. What the operator listed stays.
	disk dm-0 sdc
	exits 0 pool set array --remove-disk dm-7 --disk dm-2
	synced 'array=dm-2,sda,sdb auto-sdc=dm-0,dm-1,sdc'
	exits 0 pool set other --disk sda --move
	exits 0 pool remove array
	synced 'auto-sdc=dm-0,dm-1,dm-2,sdc other=sda'
}

costs_last() {
	disks sda sdb sdc
	disk dm-0 sda
	exits 0 pool set auto-sda --write-cost 300
	exits 0 pool set auto-sdb --write-cost 500
	disk dm-0 sda sdb
	synced 'auto-sda=dm-0,sda,sdb auto-sdb='
	unplug dm-0
	synced 'auto-sda=sda auto-sdb=sdb'
	expect_write_cost auto-sda 300
	expect_write_cost auto-sdb 500

	# A mirror keeps its costs when it loses the disk that they were measured on.
	disk md0 sda sdc
	synced 'auto-sda=md0,sda,sdc auto-sdb=sdb'
	unplug sda
	disk md0 sdc
	synced 'auto-sda= auto-sdb=sdb auto-sdc=md0,sdc'
	expect_write_cost auto-sdc 300
	exits 0 pool remove auto-sda
	exits 0 pool remove auto-sdc
	synced 'auto-sdb=sdb auto-sdc=md0,sdc'
	expect_write_cost auto-sdc 100
}

others_sync() {
	disks sda sdb
	disk dm-0 sda
	exits 0 class set gold
	expect_pools 'auto-sda=dm-0,sda'
	disk dm-1 sdb
	exits 0 apply --prune "$DATA/target.json"
	expect_pools 'auto-sda=dm-0,sda auto-sdb=dm-1,sdb'
	expect_equal "the messages" "$ERR" ""
	exits 0 diff --prune "$DATA/target.json"
}

at_once() {
	local i jobs=()
	disk sda
	for i in {1..12}; do
		disk "dm-$i" sda
		tool pool sync --coalesce >/dev/null &
		jobs+=($!)
	done
	for i in "${jobs[@]}"; do wait "$i"; done
	expect_pools "auto-sda=$(echo dm-{1..12} sda | tr ' ' ,)"
}

# machine LUN LUN LOCAL VOLUME: the same hardware, under these kernel names.
machine() {
	disks "${@:1:3}"
	disk "$4" "$3"
	disk dm-9 "$1"
	alias_of "$1" /dev/disk/by-id/scsi-1
	alias_of "$1" /dev/disk/by-id/wwn-0x1
	alias_of "$2" /dev/disk/by-path/fc-2
	alias_of "$3" /dev/disk/by-id/ata-3
	alias_of "$4" /dev/mapper/vg-a
	put "/sys/block/$4/dm/name" vg-a
}

reboots() {
	machine sda sdb sdc dm-0
	exits 0 pool set array --disk sda --disk sdb
	exits 0 pool set auto-sdc --write-cost 300
	exits 0 pool set own --disk dm-0
	exits 0 save "$FILE"
	expect_equal "the warnings" "$ERR" ""
	expect_equal "the paths" "$(jq -c '.pools | map(.disks)' "$FILE")" \
		'[["/dev/disk/by-id/wwn-0x1","/dev/disk/by-path/fc-2"],["/dev/disk/by-id/ata-3"],["/dev/mapper/vg-a"]]'
	exits 0 diff --prune "$FILE"

	new_root
	machine sdc sdd sda dm-4
	exits 1 diff "$FILE"
	exits 0 apply "$FILE"
	expect_pools 'array=dm-9,sdc,sdd auto-sda=sda own=dm-4'
	expect_write_cost auto-sda 300
	exits 0 diff --prune "$FILE"

	new_root
	machine sda sdb sdc dm-0
	unplug sdb
	refused 1 'by-path/fc-2 of pool array: does not exist.*--wait' apply "$FILE"
	expect_pools ''
	refused 0 'fc-2 of pool array: does not exist, so it is left out' apply --skip-unsupported "$FILE"
	disk sdb
	rm "$ROOT/dev/disk/by-path/fc-2"
	exits 0 pool set array --disk sdb
	refused 0 'saved as /dev/sdb, which may be another disk' save
}

scratch_refused() { refused 1 "is in use: $2" pool measure --scratch "/dev/$1" --yes; }

scratch() {
	disks sda sdb sdc sdd sde sdf
	partition sda 1
	partition sda 2
	partition sda 3
	partition sdb 1
	disk dm-0 sdc
	disk dm-1 sdc
	loop loop0 /dev/sdd
	mounted "$(number_of sda2)" /srv ext4 /dev/sda2
	put /srv/image
	loop loop1 /srv/image
	loop loop2 /srv/other
	loop loop3 /srv/other
	loop loop4 /srv/spare
	alias_of sda1 /dev/disk/by-id/one
	exported a 1 /dev/disk/by-id/one
	exported a 2 /dev/sdb
	exported a 3 /dev/dm-0
	exported a 4 /srv/image
	scratch_refused sda1 'sda1 is exported as namespace 1 of subsystem a'
	scratch_refused sda 'sda1 is exported'
	scratch_refused sdb1 'sdb is exported'
	scratch_refused sdc 'dm-0 is exported'
	scratch_refused sda2 '/dev/sda2 is mounted on /srv'
	scratch_refused sdd 'it is held by loop0'
	scratch_refused loop1 '/srv/image is exported'
	scratch_refused loop2 'it is held by loop3'
	refused 2 'is not a block device' pool measure --scratch /srv/image --yes
	refused 2 'would be destroyed.*--yes' pool measure --scratch /dev/sde
	for name in sda3 dm-1 loop4 sde; do
		refused 0 "would overwrite $name" pool measure --scratch "/dev/$name" --dry-run
	done
	refused 1 'leave --root out' pool measure --scratch /dev/sde --yes
}

old_module() {
	first_release
	disk sda
	disk dm-0 sda
	exits 0 apply "$DATA/target.json"
	exits 0 class set gold --weight 5 --min-iops 0 --per class
	exits 0 save "$FILE"
	exits 0 diff "$FILE"
	refused 1 'pools: the loaded nvmeqos-target is too old' pool sync
	refused 1 'class gold: min_iops: .* too old' class set gold --weight 6 --min-iops 5
	refused 1 'subsystem a of class gold: .* too old' class set gold --subsystem a
	jq '.pools = [{name: "p", disks: ["sda"]}] | .classes[0] += {per: "host", weight: 7}' "$DATA/target.json" >"$FILE"
	refused 1 'pool p: .* too old' apply "$FILE"
	expect_equal "the weight" "$(<"$CONFIG/nvmeqos_target/classes/gold/weight")" 5
	refused 0 'too old for pools.*left out' apply --skip-unsupported "$FILE"
	expect_equal "the weight" "$(<"$CONFIG/nvmeqos_target/classes/gold/weight")" 7
	[[ ! -e $CONFIG/nvmeqos_target/pools && ! -e $CONFIG/nvmeqos_target/classes/gold/per ]]
}

root_case "sync pools dm, md and loop devices over common disks, and follows changes" stacks
root_case "a loop device joins the disks of its file's file system" file_systems
root_case "zvols of one ZFS pool, and namespaces of one drive, share a pool" zfs_and_nvme
root_case "an operator's pool keeps what was listed, and gains what lies on that" operators
root_case "costs outlast merging, splitting and the loss of a disk" costs_last
root_case "class set and apply sync too" others_sync
root_case "syncs that overlap miss no disk" at_once
root_case "a saved file finds its disks under other kernel names" reboots
root_case "measure refuses a device whose blocks are in use" scratch
root_case "with the module's first release, only what it lacks is refused" old_module
