#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Where the instructions go: a call stack for about every 40,000 of them. stacks.py sorts the stacks.
# The clock has no noise, so a single period would fall into step with the I/O.
. "$(dirname "$0")/counting.sh"

read -ra PAIRS <<<"${PAIRS:-stock-stock ours-ours}"

# run_job NAME MILLISECONDS JOB DISK...
run_job() {
	if [[ $3 == two-classes ]]; then
		together "$1" "$2" "${@:4}"
	else
		DISK=$4 RUNTIME=$2ms job_file "$1" speed.fio "--section=$3"
	fi
}

# profile HOST-TARGET JOB
profile() {
	local disks UNDER=() name=$1.$2
	use_pair "$1"
	mapfile -t disks < <(attach_many "$([[ $2 == two-classes ]] && echo 2 || echo 1)")
	[[ $name != *ours.two-classes ]] || two_classes
	cat /proc/kallsyms >"$SHARE/out/symbols.$name"
	# Sampling costs instructions too, so the total comes from a run without it.
	run_job "total.$name" 600 "$2" "${disks[@]}"
	# shellcheck disable=SC2034 # record reads it
	UNDER=(perf record --quiet --all-cpus -g --event=cpu-clock/period={100003,127031,151007}/ --no-buildid --delay=200
		--mmap-pages=32M --output=/tmp/perf.data --)
	run_job "sampled.$name" 1700 "$2" "${disks[@]}"
	cp /tmp/perf.data "$SHARE/out/samples.$name"
}

boot_counting
for job in 4k-{read,write} two-classes 4k-{read,write}-depth-1 128k-{read,write}; do
	for pair in "${PAIRS[@]}"; do
		measure "$job, $pair" on host profile "$pair" "$job"
	done
done
