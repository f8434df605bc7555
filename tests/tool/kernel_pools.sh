# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # lib.sh reads OUT
# Cases of kernel.sh: pools on real block devices, and the commands for hosts and volumes.

# linear NAME DEVICE FIRST-MIB MIB: makes it, or gives it a new table.
linear() {
	local table="0 $(($4 << 11)) linear $2 $(($3 << 11))"
	if [[ -e /dev/mapper/$1 ]]; then
		dmsetup reload "$1" --table "$table"
		dmsetup resume --noudevsync "$1"
	else
		dmsetup create --noudevsync "$1" --table "$table"
		dmsetup mknodes "$1"
	fi
}

# Namespaces 1 and 2 on one disk, 3 on an array of two, 4 and 5 in the file system of a fourth.
# nvmet opens the array as a file, because of buffered_io.
export_stacks() {
	local name nsid=1
	/sbin/modprobe -a dm_mod raid0 loop ext4
	for name in one two three four; do make_disk "$name" size=64 discard=1 >/dev/null; done
	linear a /dev/one 0 8
	linear spare /dev/one 8 40
	linear b /dev/one 48 8
	MDADM_NO_UDEV=1 mdadm --quiet --build /dev/md0 --level=0 --raid-devices=2 /dev/two /dev/three
	mke2fs -qt ext4 /dev/four
	mkdir -p /tmp/four
	mount /dev/four /tmp/four
	truncate -s 8M /tmp/four/{file,image}
	losetup /dev/loop0 /tmp/four/image
	serve "$HOST_IP" /dev/mapper/a
	for name in /dev/mapper/b /dev/md0 /tmp/four/file /dev/loop0; do
		mkdir "$NVMET/subsystems/$NQN/namespaces/$((++nsid))"
		set_attributes "$NVMET/subsystems/$NQN/namespaces/$nsid" "device_path=$name" "buffered_io=$((nsid == 3))" enable=1
	done
}

remove_stacks() {
	local path
	disconnect_all
	for path in "$NVMET/subsystems/$NQN"/namespaces/*; do rmdir "$path"; done
	losetup -d /dev/loop0
	wait_for 30 umount /tmp/four
	MDADM_NO_UDEV=1 mdadm --quiet --stop /dev/md0
	dmsetup remove --noudevsync a spare b
	dmsetup mknodes
}

read_each() {
	local nsid disk
	for nsid in {1..5}; do
		disk=$(disk_of "$1" "$nsid")
		dd if="$disk" of=/dev/null iflag=direct bs=4k count=1 status=none
	done
}

neighbours() { dd if=/dev/one bs=8M count=1 iflag=direct status=none && dd if=/dev/one bs=8M skip=6 iflag=direct status=none; }

measures() {
	local before
	head -c 1M /dev/urandom | tee /dev/mapper/a >/dev/mapper/b
	sync
	before=$(neighbours | cksum)
	expect_failure 'is exported as namespace 1' nvmeqos pool measure --yes --scratch /dev/mapper/a
	expect_failure 'is exported as namespace 3' nvmeqos pool measure --yes --scratch /dev/two
	expect_failure 'is mounted on /tmp/four' nvmeqos pool measure --yes --scratch /dev/four
	mkswap -q /dev/mapper/spare
	swapon /dev/mapper/spare
	expect_failure 'is in use: .*swap' nvmeqos pool measure --yes --scratch /dev/mapper/spare
	swapoff /dev/mapper/spare
	nvmeqos pool measure --yes --scratch /dev/mapper/spare --seconds 6
	expect_equal "the data on both sides" "$(neighbours | cksum)" "$before"
}

has_a_rate() { nvmeqos stats --by pool --json | jq -e ".pools | any(.name == \"$1\" and .measured_iops > 0)" >/dev/null; }

# A pool has a window once there is any class.
fill_window() {
	local disk reader
	disk=$(disk_of "$1")
	mkdir "$QOS_TARGET/classes/any"
	fio --name=reader "--filename=$disk" --iodepth=64 --ioengine=libaio --direct=1 --thread --rw=randread \
		--time_based --runtime=1h &>/dev/null &
	reader=$!
	wait_for 120 has_a_rate auto-one
	kill "$reader"
	wait "$reader" || true
}

stacks() {
	on host export_stacks
	exits 1 doctor --json
	expect_json '[.problems[] | select(.check == "no-pool")] | length' 2
	exits 0 pool sync
	exits 0 pool list --json
	expect_json '.pools | map([.name] + .disks | join(" "))' \
		'["auto-four four loop0","auto-one dm-0 dm-1 dm-2 one","auto-three md0 three two"]'
	connected -i 1
	on host read_each "$CONTROLLER"
	exits 0 stats --by flow --json
	# The target remembers the flows of earlier cases.
	expect_json ".flows | map(select([.hostnqn, .subsysnqn, .class] == [\"$HOST_NQN\", \"$NQN\", \"default\"])) |
		sort_by(.nsid) | map(.pool)" '["auto-one","auto-one","auto-three","auto-four","auto-four"]'

	OUT=$(on host measures)
	echo "$OUT"
	expect_match "the costs" "$OUT" 'set pool auto-one: command_cost'
	on host fill_window "$CONTROLLER"
	exits 0 pool set array --disk /dev/two --disk /dev/three --write-cost 300
	exits 0 save /tmp/pools.json
	exits 0 pool remove array
	exits 0 pool remove auto-one
	# That only forgot its costs. An idle flow still refers to the pool when it is really removed.
	on host "rmdir $QOS_TARGET/pools/auto-one{/disks/*,}"
	on host expect_failure '' has_a_rate auto-one
	exits 0 apply /tmp/pools.json
	on host 'nvmeqos save 2>/dev/null | cmp - /tmp/pools.json'

	on host linear b /dev/one 48 16
	exits 0 volume revalidate /dev/mapper/b
	on host "wait_for 60 has_size \$(disk_of $CONTROLLER 2) $((16 << 20))"
	on host remove_stacks
}

has_size() { (($(blockdev --getsize64 "$1") == $2)); }

why_says() { [[ $(nvmeqos why "1@$NQN" --json --interval 0.5) =~ $1 ]]; }

move_while_reading() {
	local disk reader before class count
	disk=$(disk_of "$1")
	before=$(counter default read_ios)
	dd if="$disk" of=/dev/null iflag=direct bs=512 status=none &
	reader=$!
	for class in fast slow fast; do
		count=$(counter "$class" read_ios 2>/dev/null) || count=0
		nvmeqos class set "$class" --namespace "1@$NQN" --move
		await_counter "$class" read_ios -gt "$count"
	done
	expect_equal "the reads that fell into default" "$(counter default read_ios)" "$before"
	nvmeqos class set slow --namespace "1@$NQN" --move
	wait_for 60 why_says '"class": "slow",.*"rule": "namespace",.*"held_by": "ceiling",.*"ceiling": "max_iops"'
	nvmeqos why "$HOST_NQN"
	kill "$reader"
}

revoke() {
	set_attributes "$NVMET/subsystems/$NQN" attr_allow_any_host=0
	expect_failure "revoked-host.*nvmeqos host disconnect $HOST_NQN" nvmeqos doctor
	nvmeqos host disconnect "$HOST_NQN"
	wait_for 60 eval "! nvmeqos host disconnect --dry-run $HOST_NQN &>/dev/null"
}

moves() {
	on host serve "$HOST_IP"
	exits 0 class set slow --namespace "1@$NQN" --per volume --min-iops 1 --max-iops 5 --burst-seconds 9 \
		--latency-us 900000 --ionice 1 --description 'Slow, but "sure"'
	exits 0 class show slow --json
	expect_json '[.per, .min_iops, .burst_seconds, .latency_us, .ionice, .description]' \
		'["volume",1,9,900000,1,"Slow, but \"sure\""]'
	connected -i 1
	on host move_while_reading "$CONTROLLER"
	on host revoke
}
