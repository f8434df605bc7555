#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Classes: their settings, who is in them, and what becomes of the commands they hold.
# kernels: debug
# other kernels: yes
# needs: modules tools
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/hints.sh"

refuses() { expect_failure "$1" set_attributes "$QOS_TARGET/classes/$2" "$3"; }

settings() {
	local dir=$QOS_TARGET/classes/a name
	set_class a
	expect_equal defaults "$(cat "$dir"/{dscp,weight,max_iops,max_bps,max_read_bps,max_write_bps} | xargs)" \
		'-1 100 0 0 0 0'
	set_class a dscp=26 weight=10000 max_bps=18446744073709551615
	set_class b
	refuses 'out of range' a dscp=64
	refuses 'out of range' a weight=0
	refuses 'out of range' a weight=10001
	refuses 'out of range' a max_bps=18446744073709551616
	refuses 'Invalid argument' a max_iops=-1
	refuses 'Invalid argument' a weight=5x
	refuses 'File exists' b dscp=26
	refuses 'Invalid argument' default dscp=1
	expect_equal "what is left" "$(cat "$dir"/{dscp,weight,max_bps} | xargs)" '26 10000 18446744073709551615'

	refuses 'out of range' a weight=-1
	refuses 'out of range' a burst_seconds=3601
	refuses 'out of range' a ionice=2
	refuses 'Invalid argument' a per=queue
	for name in "0@$NQN" "01@$NQN" "4294967295@$NQN" "@$NQN" 1@ "$NQN"; do
		expect_failure 'Invalid argument' mkdir "$dir/namespaces/$name"
	done
	expect_failure 'Invalid argument' mkdir "$QOS_TARGET/classes/default/subsystems/$NQN"
	mkdir "$QOS_TARGET"/pools/{p,q} "$QOS_TARGET/pools/p/disks/sda"
	expect_failure 'File exists' mkdir "$QOS_TARGET/pools/q/disks/sda"
	expect_failure 'out of range' set_attributes "$QOS_TARGET/pools/p" write_cost=0
	rmdir "$QOS_TARGET/pools/p/disks/sda" "$QOS_TARGET"/pools/{p,q}

	mkdir "$dir/hosts/$HOST_NQN"
	expect_failure 'File exists' mkdir "$QOS_TARGET/classes/b/hosts/$HOST_NQN"
	expect_failure 'not empty' rmdir "$dir"
	expect_failure 'not permitted' rmdir "$QOS_TARGET/classes/default"
	expect_failure 'too long' mkdir "$QOS_TARGET/classes/$(printf '%064d' 0)"
}

# lands_in CLASS DISK
lands_in() {
	local before
	before=$(counter "$1" write_ios)
	write_block "$2" 0
	expect_equal "writes in class $1" "$(counter "$1" write_ios)" $((before + 1))
}

membership() {
	local disk
	disk=$(attach "traddr=$HOST_IP" tos=106)
	lands_in default "$disk"
	set_class marked dscp=26
	lands_in marked "$disk"
	expect_match "the queues shown" "$(nvmeqos show --json)" '"class": *"marked"'

	mkdir "$QOS_TARGET/classes/marked/hosts/nqn.2014-08.org.example:other"
	lands_in default "$disk"
	set_class named
	mkdir "$QOS_TARGET/classes/named/hosts/$HOST_NQN"
	lands_in named "$disk"
	set_class whole
	mkdir "$QOS_TARGET/classes/whole/subsystems/$NQN"
	lands_in whole "$disk"
	set_class one
	mkdir "$QOS_TARGET/classes/one/namespaces/"{1,2}"@$NQN"
	lands_in one "$disk"
	rmdir "$QOS_TARGET"/classes/*/*/*/
	lands_in marked "$disk"

	set_port_qos 1 tos=32
	set_class port dscp=8
	lands_in port "$(attach "traddr=$HOST_IP" tos=106)"
	set_port_qos 1
}

counters() {
	local disk histogram=0 key value
	disk=$(attach "traddr=$HOST_IP" tos=32)
	set_class a dscp=8
	dd if=/dev/zero of="$disk" bs=64k count=3 oflag=direct status=none
	dd if="$disk" of=/dev/null bs=8k count=5 iflag=direct status=none
	blkdiscard -l 4096 "$disk"
	expect_equal writes "$(counter a write_ios) $(counter a write_bytes)" '3 196608'
	counter_is a read_bytes -ge 40960
	counter_is a other_ios -ge 1
	while read -r key value; do
		[[ $key != latency_us_* ]] || histogram=$((histogram + value))
	done <"$QOS_TARGET/classes/a/stat"
	expect_equal "the histogram's sum" "$histogram" $((3 + $(counter a read_ios) + $(counter a other_ios)))
	expect_equal "held, waiting, under way" "$(counter a held_ios) $(counter a queued) $(counter a in_flight)" '0 0 0'
}

# Leaves one write held in class a, as the job $writer, on $disk.
hold_a_write() {
	disk=$(attach "traddr=$HOST_IP" tos=32 "$@")
	set_class a dscp=8
	choke a "$disk"
	write_block "$disk" 0 &
	writer=$!
	await_counter a queued -eq 1
}

others_pass_a_held_write() {
	hold_a_write keep_alive_tmo=5
	read_block "$disk"
	nvme id-ctrl "$disk" >/dev/null
	# Past the keep-alive timeout, with no command let through on the I/O queue.
	sleep 7
	counter_is a queued -eq 1
	set_class a max_write_bps=0
	wait "$writer"
	expect_equal "held and dropped" "$(counter a held_ios) $(counter a dropped_ios)" '1 0'
	counter_is a held_ns -ge 7000000000
}

class_removed() {
	hold_a_write
	rmdir "$QOS_TARGET/classes/a"
	wait "$writer"
}

queue_changes_class() {
	hold_a_write
	set_class a dscp=-1
	wait "$writer"
	expect_equal "writes left to the old class" "$(counter a write_ios) $(counter a queued)" '1 0'
}

# It never falls back to its mark, whose class would let it go.
volume_moves() {
	local member=namespaces/1@$NQN
	disk=$(attach "traddr=$HOST_IP")
	set_class a
	set_class b max_write_bps=1
	mkdir "$QOS_TARGET/classes/b/$member"
	write_block "$disk" 1000
	rmdir "$QOS_TARGET/classes/b/$member"
	mkdir "$QOS_TARGET/classes/a/$member"
	choke a "$disk"
	write_block "$disk" 0 &
	writer=$!
	await_counter a queued -eq 1

	expect_failure 'File exists' mkdir "$QOS_TARGET/classes/b/$member"
	echo 1 >"$QOS_TARGET/classes/a/$member/leaving"
	mkdir "$QOS_TARGET/classes/b/$member"
	rmdir "$QOS_TARGET/classes/a/$member"
	await_counter b queued -eq 1
	set_class b max_write_bps=0
	wait "$writer"
}

host_disconnected() {
	hold_a_write
	expect_failure 'No such file' set_attributes "$QOS_TARGET" disconnect=nqn.2014-08.org.example:other
	set_attributes "$QOS_TARGET" "disconnect=$HOST_NQN"
	await_counter a dropped_ios -eq 1
	# The host is back, and its tenant's debt has waited for it.
	await_counter a queued -eq 1
	set_class a max_write_bps=0
	wait "$writer"
}

controller_reset() {
	hold_a_write
	echo 1 >"/sys/block/${disk##*/}/device/reset_controller"
	await_counter a dropped_ios -eq 1
	set_class a max_write_bps=0
	wait "$writer"
}

# held_write_fails_after COMMAND...
held_write_fails_after() {
	local status
	disk=$(attach "traddr=$HOST_IP" tos=32)
	set_class a dscp=8
	choke a "$disk"
	nvme write "$disk" -z 4096 -c 7 -d /dev/zero 2>/tmp/status &
	writer=$!
	await_counter a queued -eq 1
	"$@"
	if wait "$writer"; then fail "the write succeeded"; fi
	# 0x4000 on top would say: do not retry.
	status=$(</tmp/status)
	expect_match "its status" "$status" '\(0x300\)'
}

toggle_namespace() { set_attributes "$NVMET/subsystems/$NQN/namespaces/1" enable=0 enable=1; }

protect() { nvme set-feature "$disk" --feature-id=0x84 --namespace-id=1 "--value=$1" >/dev/null; }

write_protected() {
	held_write_fails_after protect 1
	protect 0
}

# Both classes wait for the disk, in the capsule and out of it, while weights change.
sharing_keeps_data() {
	local one two fio
	make_subsystem "$NQN-slow" "$(make_disk slow irqmode=2 completion_nsec=100000000 hw_queue_depth=2)"
	link_port 1 "$NQN-slow"
	one=$(attach "traddr=$HOST_IP" "nqn=$NQN-slow" tos=32)
	two=$(attach "traddr=$HOST_IP" "nqn=$NQN-slow" tos=104)
	set_class a dscp=8 weight=20
	set_class b dscp=26 weight=80
	fio --ioengine=libaio --direct=1 --rw=randwrite --iodepth=16 --bsrange=2k-8k --size=200k \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 --thread --output=/dev/null \
		--name=a --filename="$one" --name=b --filename="$two" --offset=1m &
	fio=$!
	await_counter a held_ios -ge 10
	await_counter b held_ios -ge 10
	set_class a weight=10000
	rmdir "$QOS_TARGET/classes/b"
	wait "$fio"
	expect_equal "dropped, waiting" "$(counter a dropped_ios) $(counter a queued)" '0 0'
}

# A worker that is stuck in the block layer must not take the shared CQ with it.
hung_disk_stalls_nobody() {
	local stuck good writer
	make_subsystem "$NQN-hung" "$(make_hangable_disk)"
	link_port 1 "$NQN-hung"
	stuck=$(attach "traddr=$HOST_IP" "nqn=$NQN-hung" tos=32)
	good=$(attach "traddr=$HOST_IP" tos=104)
	set_class a dscp=8
	set_class b dscp=26
	hang_disk
	dd if=/dev/zero of="$stuck" bs=256k count=1 oflag=direct status=none &
	writer=$!
	wait_for 60 waits_for_a_tag
	check_data "$good"
	counter_is a write_ios -eq 0
	unhang_disk
	wait "$writer"
}

unload_while_holding() {
	disk=$(attach "traddr=$HOST_IP" ctrl_loss_tmo=0)
	choke default "$disk"
	write_block "$disk" 0 2>/dev/null &
	writer=$!
	await_counter default queued -eq 1
	clear_target
	unload nvmeqos_target
	if wait "$writer"; then fail "the write succeeded"; fi
	use_transport target
}

use_iwarp() {
	clear_target
	[[ -e /sys/class/infiniband/siw0 ]] || { rdma link delete rxe0 && rdma_up siw; }
	use_transport host "$1"
}

# The class goes by the port's mark there, and the proof of life takes another form. On siw
# only the stock host puts data in capsules.
held_on_iwarp() {
	local disk writer
	use_iwarp stock
	set_port_qos 1 tos=32
	serve "$HOST_IP"
	disk=$(attach "traddr=$HOST_IP" tos=104)
	set_class a dscp=8
	choke a "$disk"

	head -c 4k /dev/urandom >/tmp/block
	write_block "$disk" 0 /tmp/block &
	writer=$!
	await_counter a queued -eq 1
	set_class a max_write_bps=0
	wait "$writer"
	dd if="$disk" bs=4k count=1 iflag=direct status=none | cmp - /tmp/block
	expect_equal "writes dropped" "$(counter a dropped_ios)" 0
}

# The first write stops the worker, and the second waits behind it with its data fetched.
stuck_on_iwarp() {
	local disk writer before dropped
	use_iwarp ours
	before=$(counter default write_ios) dropped=$(counter default dropped_ios)
	serve "$HOST_IP" "$(make_hangable_disk)"
	disk=$(attach "traddr=$HOST_IP")
	hang_disk
	fio_verify "$disk" --bsrange=128k-128k --size=512k --rw=write:128k --io_size=256k --iodepth=2 \
		--iodepth_batch_submit=2 >/dev/null &
	writer=$!
	wait_for 60 waits_for_a_tag
	sleep 1
	unhang_disk
	wait "$writer"
	expect_equal "writes done and dropped" "$(counter default write_ios) $(counter default dropped_ios)" \
		"$((before + 2)) $dropped"
}

start() {
	both_sides
	serve "$HOST_IP" "$(make_disk main discard=1)"
}

after_case() { on host 'remove_classes; disconnect_all'; }

VM_CPUS=1 VM_APPEND=nvme_core.multipath=N
boot host
on host start
run_case "bad settings are refused and change nothing" on host settings
run_case "a command's class follows its volume, host and mark, live" on host membership
run_case "a class counts its commands" on host counters
run_case "reads, admin commands and keep-alives pass a held write" on host others_pass_a_held_write
run_case "held commands move on when their class is removed" on host class_removed
run_case "held commands follow their queue to another class" on host queue_changes_class
run_case "a volume moves to another class in one step" on host volume_moves
run_case "a host is disconnected, and reconnecting earns it nothing" on host host_disconnected
run_case "held commands are dropped with their connection" on host controller_reset
run_case "held commands fail retryably when their namespace is disabled" on host held_write_fails_after toggle_namespace
run_case "a held write does not land once its namespace is write-protected" on host write_protected
run_case "data is intact when classes share a disk" on host sharing_keeps_data
run_case "a hung disk stalls no other" on host hung_disk_stalls_nobody
run_case "held commands do not block unloading" on host unload_while_holding
run_case_with siw "a held write lands over iWARP" on host held_on_iwarp
run_case_with siw "so does one that was stuck behind a disk over iWARP" on host stuck_on_iwarp
on host use_multipath
run_case "ionice reaches the target through ext4, dm and multipath" on host hints_pass_layers
run_case_with cgroup_ioprio "so does a cgroup's io.prio.class" on host hints_of_a_cgroup
run_case "doctor sees idle requests take a queue's tags" on host idle_takes_the_tags
