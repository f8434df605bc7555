#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A fenced host's waiting commands do not run, and fencing waits for no ceiling.
# kernels: newest
. "$(dirname "$0")/lib.sh"

# Hosts A and B have the keys 10 and 11, and a class each. A holds a Write Exclusive reservation.
declare -A KEY=([A]=10 [B]=11)
CONFLICT='\(0x[46]083\)' ABORTED='\(0x[46]01b\)'
share_variables KEY CONFLICT ABORTED

disk() { printf '%s' "$(<"/tmp/disk.$1")"; }

# reserve HOST VERB OPTION...: it must not wait for a ceiling, which would take an hour.
reserve() { timeout -s KILL 100 nvme "resv-$2" "$(disk "$1")" "${@:3}" >/dev/null; }

register() { reserve "$1" register --rrega=0 "--nrkey=${KEY[$1]}"; }

# preempt HOST VICTIM ACTION [TYPE]: action 1 is Preempt, and 2 is Preempt and Abort.
preempt() { reserve "$1" acquire "--crkey=${KEY[$1]}" "--prkey=${KEY[$2]}" "--rtype=${4:-1}" "--racqa=$3"; }

# write HOST [BYTES]: fill the start of the disk with the host's letter. The block layer does not retry this.
write() {
	local bytes=${2:-4096}
	nvme write "$(disk "$1")" -z "$bytes" -c $((bytes / 512 - 1)) -d "/tmp/letters.$1" &>"/tmp/status.$1"
}

# hold COMMAND...: start it as the job $held, and wait until A's class holds it.
hold() {
	"$@" 2>/dev/null &
	held=$!
	await_counter A queued -eq 1
}

# expect_refused STATUS
expect_refused() {
	if wait "$held"; then fail "the command of A succeeded"; fi
	expect_match "its status" "$(</tmp/status.A)" "$1"
}

expect_on_disk() {
	expect_equal "the block" "$(dd if="$(disk B)" bs=4k count=1 iflag=direct status=none | tr -s AB)" "$1"
}

start() {
	local host id=0 namespace=$NVMET/subsystems/$NQN/namespaces/1
	both_sides
	serve "$HOST_IP" "$(make_hangable_disk)"
	set_attributes "$namespace" enable=0 resv_enable=1 enable=1
	for host in A B; do
		id=$((id + 1))
		set_class "$host"
		mkdir "$QOS_TARGET/classes/$host/hosts/$HOST_NQN-$host"
		attach "traddr=$HOST_IP" "hostnqn=$HOST_NQN-$host" "hostid=${HOST_ID%?}$id" \
			keep_alive_tmo=120 >"/tmp/disk.$host"
		printf '%131072s' '' | tr ' ' "$host" >"/tmp/letters.$host"
	done
	register B
}

start_over() {
	set_class A max_bps=0 max_write_bps=0 max_read_bps=0
	set_class B max_write_bps=0
	# Whoever has lost its registration cannot clear the others'.
	reserve B release "--crkey=${KEY[B]}" --rrela=1 2>/dev/null || reserve A release "--crkey=${KEY[A]}" --rrela=1
	register A
	register B
	reserve A acquire "--crkey=${KEY[A]}" --rtype=1 --racqa=0
}

# undisturbed BYTES
undisturbed() {
	choke A "$(disk A)"
	hold write A "$1"
	set_class A max_write_bps=0
	wait "$held"
	expect_on_disk A
}

# preempted BYTES
preempted() {
	choke A "$(disk A)"
	hold write A "$1"
	preempt B A 1
	write B
	set_class A max_write_bps=0
	expect_refused "$CONFLICT"
	expect_on_disk B
}

read_A() { nvme read "$(disk A)" -z 4096 -c 7 -d /dev/null &>/tmp/status.A; }

read_preempted() {
	set_class A max_read_bps=1
	read_A
	hold read_A
	preempt B A 1 2
	set_class A max_read_bps=0
	expect_refused "$CONFLICT"
}

# By the time the ceiling lifts, nothing but the abort forbids the write.
aborted() {
	choke A "$(disk A)"
	hold write A
	preempt B A 2
	write B
	reserve B release "--crkey=${KEY[B]}" --rtype=1 --rrela=0
	set_class A max_write_bps=0
	expect_refused "$ABORTED"
	expect_on_disk B
}

own_ceiling() {
	set_class A max_bps=1
	write A
	hold write A
	reserve A report --eds
	preempt A B 2
	counter_is A queued -eq 1
	set_class A max_bps=0
	wait "$held"
}

# The ceiling lets both writes go before the Preempt, and the first stops A's worker.
behind_a_disk() {
	local first
	choke A "$(disk A)"
	hang_disk
	dd if=/dev/zero of="$(disk A)" bs=128k seek=8 count=1 oflag=direct status=none &
	first=$!
	await_counter A queued -eq 1
	write A 131072 2>/dev/null &
	held=$!
	await_counter A queued -eq 2
	set_class A max_write_bps=0
	wait_for 60 waits_for_a_tag
	preempt B A 1
	unhang_disk
	wait "$first"
	expect_refused "$CONFLICT"
}

# B's Preempt and Abort keeps nvmet's lock until A's write has left the hung disk. A's own command
# waits for that lock. That must not stop A's worker, which A's other commands need in order to end.
both_fence() {
	local by_A by_B
	hang_disk
	write A &
	held=$!
	await_counter A in_flight -eq 1
	preempt B A 2 &
	by_B=$!
	wait_for 60 is_waiting_in nvmet_pr_do_abort
	preempt A B 2 2>/tmp/status.fence &
	by_A=$!
	wait_for 60 is_waiting_in nvmet_execute_pr_acquire
	expect_failure "$CONFLICT" timeout -s KILL 100 nvme flush "$(disk A)"
	unhang_disk
	wait "$held"
	wait "$by_B"
	if wait "$by_A"; then fail "both hosts won"; fi
	expect_match "the status for A" "$(</tmp/status.fence)" "$CONFLICT"
}

require_feature reservations
VM_CPUS=1 VM_APPEND=nvme_core.multipath=N
boot host
on host "start; start_over"
after_case() { on host start_over; }

run_case "a held write lands while its host has the reservation" on host undisturbed 4096
run_case "so does one whose data is fetched" on host undisturbed 65536
run_case "a held write is refused after Preempt" on host preempted 4096
run_case "so is one whose data is fetched" on host preempted 65536
run_case "a held read is refused after Preempt for exclusive access" on host read_preempted
run_case "Preempt and Abort ends a held write at once, and for good" on host aborted
run_case "reservation commands pass their own host's ceiling" on host own_ceiling
run_case "a write that waited behind a hung disk is refused after Preempt" on host behind_a_disk
run_case "two hosts fence each other at once" on host both_fence
