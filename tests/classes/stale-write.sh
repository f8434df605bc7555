#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A held write never lands after its host has given up on it.
# kernels: 6.1 6.12
# guests: 2
. "$(dirname "$0")/lib.sh"

BLOCKS=4

# Path 1 is IPv4, in the class "held". Path 2 is IPv6, and serves only once 1 is gone.
serve_two_paths() {
	make_disk backing >/tmp/backing
	serve "$TARGET_IP" "$(</tmp/backing)"
	make_port 2 "$TARGET_IP6"
	echo non-optimized >"$NVMET/ports/2/ana_groups/1/ana_state"
	link_port 2
	set_class held dscp=8
}

# The long keep-alive leaves the target in the dark for as long as the test needs.
connect_two_paths() {
	local first
	first=$(connect nr_io_queues=1 tos=32 keep_alive_tmo=600)
	connect nr_io_queues=1 keep_alive_tmo=600 "traddr=$TARGET_IP6" >/dev/null
	disk_of "$first" >/tmp/disk
}

# write_blocks LETTER [BYTES]: fill the blocks with it, each by a write of its own. Up to 4 KiB go in the capsule.
write_blocks() {
	local block bytes=${2:-4096} writers=()
	printf "%${bytes}s" '' | tr ' ' "$1" >"/tmp/$1"
	for ((block = 0; block < BLOCKS; block++)); do
		write_block "$(</tmp/disk)" "$block" "/tmp/$1" "$bytes" &
		writers+=($!)
	done
	for block in "${writers[@]}"; do wait "$block"; done
}

# What the target's own disk holds.
letters_on_disk() {
	dd if="$(</tmp/backing)" bs=4k count="$BLOCKS" iflag=direct status=none | tr -s '[:upper:]'
}

# All that the host sends over IPv4 vanishes, its word that it is leaving too. The CM
# sees the neighbour change, so the host gives the path up at once.
cut_first_path() { ip neigh replace "$TARGET_IP" lladdr 52:54:00:00:00:99 dev eth0; }

run_up_debt() { write_block "$(</tmp/disk)" 1000; }

# hold_writes LETTER [BYTES]: leaves them held on path 1, as the job $writes.
hold_writes() {
	on target set_class held max_write_bps=1
	on host run_up_debt
	writes=$(on_bg host write_blocks "$@")
	on target await_counter held queued -eq "$BLOCKS"
}

live_host() {
	hold_writes A
	on target set_class held max_write_bps=0
	wait_job "$writes"
	expect_equal "the data" "$(on target letters_on_disk)" A
}

host_netem() { tc qdisc change dev eth0 root handle 1: netem "$@"; }

has_backlog() { [[ $(tc -s qdisc show dev eth0) == *backlog\ [1-9]* ]]; }

has_no_backlog() { ! has_backlog; }

# The target has to ask again whether the host is there.
answer_lost() {
	hold_writes D
	on host host_netem loss 100%
	on target set_class held max_write_bps=0
	# One question serves all the writes, so there is one answer to lose.
	on host wait_for 60 has_dropped 1
	on host host_netem loss 0%
	wait_job "$writes"
	expect_equal "the data" "$(on target letters_on_disk)" D
	if has_logged target 'closing queue'; then fail "that cost the connection"; fi
}

# answer_late LETTER BYTES: the host might have failed over while its answer was on the way.
answer_late() {
	local before
	before=$(on target letters_on_disk)
	hold_writes "$@"
	on host host_netem delay 2s
	on target set_class held max_write_bps=0
	on host 'wait_for 60 has_backlog; host_netem loss 100%; wait_for 60 has_no_backlog'
	on target sleep 0.5
	expect_equal "the data after the late answer" "$(on target letters_on_disk)" "$before"
	on host host_netem loss 0%
	wait_job "$writes"
	expect_equal "the data" "$(on target letters_on_disk)" "$1"
}

host_failed_over() {
	hold_writes B
	on host cut_first_path
	wait_job "$writes"
	on host write_blocks C

	on target counter_is held queued -eq "$BLOCKS"
	on target set_class held max_write_bps=0
	on target await_counter held queued -eq 0
	# They are let go and get no answer, until the target too gives the path up.
	on target sleep 2
	on target unlink_port 1
	on target await_counter held in_flight -eq 0
	expect_equal "the data" "$(on target letters_on_disk)" C
	expect_equal "writes dropped" "$(on target counter held dropped_ios)" "$BLOCKS"
}

after_case() { cable up; }

VM_CPUS=1
share_variables BLOCKS
boot_fabric
cable loss 0%
on target serve_two_paths
on host connect_two_paths
run_case "writes that were held land while their host is there" live_host
run_case "they land when the host's first answer is lost" answer_lost
run_case "an answer that comes late is not enough" answer_late E 4096
run_case "nor is data that is fetched late" answer_late F 8192
run_case "they do not land once the host has failed over and written newer data" host_failed_over
