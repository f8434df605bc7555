#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Where the instructions of the batched jobs go: a call stack every 100,000 of them.
. "$(dirname "$0")/counting.sh"

profile() {
	local job out=$SHARE/out
	use_pair "$1"
	DISK=$(attach_many 1)
	export DISK
	cat /proc/kallsyms >"$out/symbols.$1"
	for job in $BATCHED_JOBS; do
		# Sampling costs instructions too, so the total comes from a run without it.
		RUNTIME=300ms job_file "total.$1.$job" speed.fio "--section=$job"
		RUNTIME=500ms perf record --quiet --all-cpus -g --event=cpu-clock --count=100000 \
			--no-buildid --delay=200 --output=/tmp/perf.data -- \
			fio --eta=never "--section=$job" "$TOP/bench/speed.fio" >/dev/null
		cp /tmp/perf.data "$out/samples.$1.$job"
	done
}

boot_counting
for pair in stock-stock ours-ours; do
	measure "profile, $pair" on host profile "$pair"
done
