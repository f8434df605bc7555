# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the fault tests share: a verifying load that outlives a case, and a count of RDMA objects.
# All of it runs in a guest.
. "$(dirname "${BASH_SOURCE[0]}")/../classes/lib.sh"

# A whole case is often one command.
TIMEOUT=1200

# Options of the load's controller, and of most others. Each queue entry costs an MR.
OPTIONS=(queue_size=16 reconnect_delay=1 keep_alive_tmo=120)
share_variables OPTIONS

# On the target: the load asks for more than this, so a fault finds commands held as well as under way.
hold_commands() { set_class default max_iops=24; }

expect_held() { counter_is default held_ios -ge 32 || fail "the scheduler has held next to nothing"; }

# A disk so slow that commands are under way whenever a fault strikes, and the CPU is mostly free.
slow_disk() { make_disk "slow$SRANDOM" size=16 irqmode=2 completion_nsec=250000000 "$@"; }

# fio checks a block's sequence number, and so notices a lost write, only in a job that has
# one block size and is not time based. 4 KiB goes in the capsule and 24 KiB by RDMA.
run_load() {
	fio --minimal --thread --eta=never --clocksource=clock_gettime --filename="$1" \
		--ioengine=libaio --direct=1 --iodepth=4 --rw=randwrite --loops=1000000 \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 --exitall_on_error \
		--name=capsule --bs=4k --size=32k --offset=1m \
		--name=keyed --bs=24k --size=192k --offset=2m >/run/load.out 2>&1 &
	echo "CONTROLLER=$CONTROLLER DISK=$DISK FIO=$!" >/run/load
	wait "$!" || true
	: >/run/load.ended
}

load_runs() { [[ -e /run/load && ! -e /run/load.ended ]]; }

# need_load [OPTION...]: set CONTROLLER and DISK to those of the load. If it is not
# running, connect afresh and start it.
need_load() {
	if ! load_runs; then
		rm -f /run/load /run/load.ended
		disconnect_all
		CONTROLLER=$(connect "${OPTIONS[@]}" "$@")
		DISK=$(disk_of "$CONTROLLER")
		run_load "$DISK" &>/dev/null &
		wait_for 60 test -s /run/load
		expect_progress
	fi
	load_variables
}

# shellcheck source=/dev/null
load_variables() { . /run/load; }

# count_reads: set READS to the number that the load's disk has completed on its paths.
count_reads() {
	local file count name=${DISK#/dev/nvme}
	READS=0
	for file in "/sys/block/nvme${name%n*}"c*"n${name#*n}/stat"; do
		if read -r count _ 2>/dev/null <"$file"; then READS=$((READS + count)); fi
	done
}

has_read() {
	load_runs || fail "fio has ended: $(cut -c1-200 /run/load.out)"
	count_reads
	((READS >= $1))
}

# The load goes on, for long enough to read back what it wrote before.
expect_progress() {
	load_variables
	count_reads
	wait_for 300 has_read $((READS + 32))
}

# Wait for fio's end, and print the distinct errno values of its jobs.
load_errors() {
	wait_for 120 test -e /run/load.ended
	awk -F';' '$1 == 3 { seen[$5]; n++ } END { if (n == 2) for (e in seen) print e }' /run/load.out |
		sort -n | xargs
}

# The load ends by itself: its disk has gone, but never gave it wrong data (EILSEQ, 84).
# 95 is what Linux makes of the status Invalid Namespace.
expect_load_cut_off() {
	local errors
	errors=$(load_errors)
	expect_match "fio's errors in $(cut -c1-200 /run/load.out)" "$errors" '^(0|2|5|6|19|95)( (2|5|6|19|95))*$'
	[[ $errors != 0 ]] || fail "fio ended without an error"
}

stop_load() {
	local errors
	load_runs || return 0
	load_variables
	kill -INT "$FIO"
	errors=$(load_errors)
	expect_equal "fio's errors in $(cut -c1-200 /run/load.out)" "$errors" 0
}

# The counts of PDs, QPs, CM ids, MRs and SRQs. CQs stay in the device's pool.
rdma_objects() {
	local counts
	counts=$(rdma resource show)
	while [[ $counts =~ \ cq\ [0-9]+ ]]; do
		counts=${counts/"${BASH_REMATCH[0]}"/}
	done
	[[ $counts =~ :\ (pd\ .*) ]] || fail "no counts in '$counts'"
	echo "${BASH_REMATCH[1]}"
}

# expect_objects COUNTS: rdma_objects comes back to this.
expect_objects() {
	local now deadline=$((SECONDS + 90))
	while now=$(rdma_objects) && [[ $now != "$1" ]] && ((SECONDS < deadline)); do
		nap 0.5
	done
	expect_equal "the RDMA objects" "$now" "$1"
}

# The connected QPs' numbers. rxe does not reuse them, so they change with every reconnect.
connections() { rdma resource show qp type RC | awk '{ print $4 }' | sort -n | xargs; }
