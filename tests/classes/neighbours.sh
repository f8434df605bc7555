# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What classes promise beside a busy neighbour. shares.sh runs some of these cases, and the benchmark all.
# They run in the guest, each with a job number of $ORDERS starting late in turn.
# shellcheck source=tests/classes/loads.sh
. "$(dirname "${BASH_SOURCE[0]}")/loads.sh"

ORDERS=${ORDERS:-1}
share_variables ORDERS

# late_side: names the job that starts late.
late_side() { if [[ $LATE == 1 ]]; then echo gold; else echo bulk; fi; }

# contend JOB JOB [JOB...]: gold is the first job, and bulk the second.
contend() {
	local LATE total who
	for LATE in $ORDERS; do
		who=$(late_side)
		if [[ ${WITH_TOTALS-} ]]; then
			drop_classes
			load "$@"
			figure "$who late, no classes: gold's share, %" "$(share_of 1 2)" - -
			total=$(sum_of 0 1 2)
		fi
		weigh_80_20
		load "$@"
		figure "$who late: gold's share, %" "$(share_of 1 2)" 77 83
		[[ ! ${WITH_TOTALS-} ]] ||
			figure "$who late: total, % of that without classes" "$(calculate "100 * $(sum_of 0 1 2) / $total")" 95 -
	done
}

# on_pool DEVICE DEVICE: two volumes of one disk, which the tool has to find.
on_pool() {
	export_volumes "$@"
	nvmeqos pool sync >/dev/null
	contend "gold1:${GOLD_DEPTH:-32}" bulk2:127
}

linear_volumes() {
	local volumes
	mapfile -t volumes < <(volumes_on "$(slots_disk 8 20)" 2)
	on_pool "${volumes[@]}"
}

# large_neighbour SIZE
large_neighbour() {
	export_volumes "$(deep_disk 8)"
	contend gold1:16 "bulk1:16:bs=$1"
}

extreme_weights() {
	local LATE
	export_volumes "$(deep_disk 8)"
	set_class gold dscp=26 weight=10000
	set_class bulk dscp=8 weight=1
	for LATE in $ORDERS; do
		load gold1:16 "bulk1:16:bs=$1"
		figure "$(late_side) late: gold's share, %" "$(share_of 1 2)" 97 -
	done
}

# cached_disk HITS-IN-TEN SLOTS: that part of it is on a disk that answers at once.
cached_disk() {
	local fast=$(($1 * 16384))
	mapping "0 $fast linear $(make_null_disk cache) 0"$'\n'"$fast $((163840 - fast)) linear $(slots_disk "$2" 20) 0"
}

cache_hits_beside() {
	export_volumes "$(cached_disk 5 8)"
	contend gold1:32:offset=50% bulk1:64:offset=50% third1:4:size=50%:rate_iops=300
}

flushes_beside() {
	local flusher
	export_volumes "$(cached_disk 5 8)"
	# The mapping has no write cache, so its flushes end at once.
	fio --name=flush --filename=/tmp/third1 --rw=write --bs=4k --size=4k --direct=1 --fsync=1 --time_based \
		--runtime=600 --rate_iops=1000 --thread --numjobs=3 --output=/dev/null &
	flusher=$!
	contend gold1:32:offset=50% bulk1:64:offset=50%
	kill "$flusher"
	wait "$flusher" || true
	figure "flushes of the third class" "$(counter third other_ios)" "$((RUNTIME * 200))" -
}

mostly_hits() {
	export_volumes "$(cached_disk 9 4)"
	contend gold1:32 bulk1:64
}

many_connections() {
	local i LATE RUNTIME=30
	export_volumes "$(slots_disk 5 40)"
	for i in 2 3 4; do add_controller "bulk$i-" 32 1; done
	weigh_80_20
	for LATE in $ORDERS; do
		LATE_UP_TO=$((LATE == 1 ? 1 : 5)) load gold1:32 bulk1:120 bulk{2,3,4}-1:120
		figure "$(late_side) late: gold's share, %" "$(share_of 1 2 3 4 5)" 77 83
	done
}

quiet_class() {
	local alone LATE
	export_volumes "$(slots_disk 48 40)"
	LATE='' load bulk1:90
	alone=$(iops 1 1)
	weigh_80_20
	for LATE in $ORDERS; do
		load gold1:1:rate_iops=1 bulk1:90
		# If it is the busy class that arrives, the window may still be growing in its first second.
		((LATE == 1)) || figure "bulk late: its first second, % of its rate alone" \
			"$(calculate "100 * $(iops 2 0 1) / $alone")" - -
		figure "$(late_side) late: the busy class's worst second, % of its rate alone" \
			"$(calculate "100 * $(worst_second 2 $((LATE - 1))) / $alone")" 95 -
		figure "$(late_side) late: its p99, ms" "$(percentile 2 99)" - -
	done
}

bursts() {
	local without LATE jobs=(gold1:32:thinktime=1300ms:thinktime_iotime=200ms:thinktime_blocks_type=issue bulk1:96)
	export_volumes "$(slots_disk 8 20)"
	for LATE in $ORDERS; do
		drop_classes
		load "${jobs[@]}"
		without=$(iops 1)
		weigh_80_20
		load "${jobs[@]}"
		figure "$(late_side) late: gold's IOPS without classes" "$without" - -
		figure "$(late_side) late: gold's IOPS" "$(iops 1)" "$without" -
	done
}

lone_reader_beside_large() {
	local alone service LATE
	export_volumes "$(deep_disk 8)"
	load gold1:1
	alone=$(percentile 1 99)
	load bulk1:16:bs=1m
	service=$(calculate "1000 / $(iops 1)")
	weigh_80_20
	for LATE in $ORDERS; do
		load gold1:1 bulk1:16:bs=1m
		figure "job $LATE late: p99 over that alone, in large commands" \
			"$(calculate "($(percentile 1 99) - $alone) / $service")" - 2
	done
}

flows_under_a_ceiling() {
	export_volumes "$(make_null_disk one)" "$(make_null_disk two)"
	set_class gold dscp=26 max_iops=400
	# On one controller the two disks would divide its tags, and depth 120 would not fit.
	add_controller deep 104 2
	LATE=1 load gold1:4 deep2:120
	figure "the share of depth 4 against 120, %" "$(share_of 1 2)" 45 55
	figure "both, % of the ceiling" "$(calculate "($(iops 1) + $(iops 2)) / 4")" 97 103
}

# The rate is taken while blkdiscard runs, because the clock can jump while a program is being loaded.
write_zeroes() {
	local bytes start took zeroing
	export_volumes "$(make_null_disk zeroed memory_backed=1)"
	set_class gold dscp=26 max_write_bps=1048576
	blkdiscard -z -l 64k /tmp/gold1
	figure "the bytes counted for 64 KiB, in KiB" "$(($(counter gold write_bytes) / 1024))" 64 64
	blkdiscard -z -p 64k /tmp/gold1 &
	zeroing=$!
	await_counter gold held_ios -gt 0
	bytes=$(counter gold write_bytes) start=${EPOCHREALTIME/./}
	sleep 4
	bytes=$(($(counter gold write_bytes) - bytes)) took=$((${EPOCHREALTIME/./} - start))
	figure "the rate, % of the ceiling" "$(calculate "1e8 * $bytes / 1048576 / $took")" 97 103
	kill "$zeroing"
	wait "$zeroing" || true
}

# reported CLASS PER-CENT: from its histogram, in milliseconds.
reported() {
	awk -v "p=$2" '{ end[NR] = $1; count[NR] = $2; all += $2 }
		END { for (i = 1; seen + count[i] < all * p / 100; i++) seen += count[i]
			printf "%.2f", (end[i - 1] + (end[i] - end[i - 1]) * (all * p / 100 - seen) / count[i]) / 1000 }' \
		"$QOS_TARGET/classes/$1/latency_histogram"
}

reported_latency() {
	local p
	export_volumes "$(slots_disk 8 20)"
	set_class gold dscp=26
	load gold1:96
	for p in 50 99; do
		figure "p$p, % of fio's" "$(calculate "100 * $(reported gold $p) / $(percentile 1 $p)")" 85 115
	done
}

# tiers COUNT: logical volumes of one disk of 400 IOPS. Class gold lists the first, and bulk has the rest.
tiers() {
	local volumes
	mapfile -t volumes < <(volumes_on "$(slots_disk 8 20)" "$1")
	export_volumes "${volumes[@]}"
	nvmeqos pool sync >/dev/null
	set_class gold
	set_class bulk per=volume
	mkdir "$QOS_TARGET/classes/bulk/subsystems/$NQN" "$QOS_TARGET/classes/gold/namespaces/1@$NQN"
}

even_volumes() {
	local job
	tiers 4
	load gold2:12 bulk3:32 third4:96
	for job in 1 2 3; do
		figure "volume $job, % of even" "$(calculate "300 * $(sum_of 0 $job) / $(sum_of 0 1 2 3)")" 95 105
	done
}

ceiling_per_volume() {
	tiers 3
	set_class bulk max_iops=100
	load gold2:16 bulk2:16 third3:16
	figure "a volume over two paths with two marks, % of the ceiling" "$(calculate "$(iops 1 1) + $(iops 2 1)")" 97 103
	figure "another, % of the ceiling" "$(iops 3 1)" 97 103
}

# minimum NEIGHBOURS
minimum() {
	local nsid jobs=()
	tiers $(($1 + 1))
	set_class gold weight=1 min_iops=200
	for ((nsid = 2; nsid <= $1 + 1; nsid++)); do jobs+=("bulk$nsid:$((120 / $1))"); done
	LATE=1 load gold1:32 "${jobs[@]}"
	figure "its worst second after the first, % of the minimum" "$(calculate "$(worst_second 1 1) / 2")" 97 -
}

minimums_exceed_the_pool() {
	tiers 2
	set_class gold min_iops=600
	set_class bulk min_iops=200
	LATE=1 load gold1:32 bulk2:32
	figure "share of 600 against 200, % of three quarters" "$(calculate "$(share_of 1 2) / 0.75")" 95 105
}

burst_after_rest() {
	local RUNTIME=8
	tiers 1
	set_class gold max_iops=100 burst_iops=300 burst_seconds=3
	nap 10
	load gold1:16
	figure "for 3 s, % of the burst" "$(calculate "$(iops 1 0 3) / 3")" 95 105
	figure "then, % of the ceiling" "$(iops 1 4 8)" 95 105
}

latency_target() {
	local RUNTIME=15
	tiers 3
	set_class gold latency_us=40000
	load gold1:16:rate_iops=40:rate_process=poisson bulk2:48 third3:48
	figure "p99, % of twice the disk's own" "$(calculate "$(percentile 1 99) / 0.4")" - 110
	figure "the disk in use, %" "$(calculate "($(iops 1) + $(iops 2) + $(iops 3)) / 4")" 70 -
}

database_and_backup() {
	local alone idle=gold1:90:prioclass=3
	export_volumes "$(slots_disk 8 20)"
	load gold1:1
	alone=$(percentile 1 99)
	set_class gold dscp=26 ionice=1
	LATE=1 load gold1:1 $idle
	figure "depth 1 beside it: p99, times that alone" "$(calculate "$(percentile 1 99) / $alone")" - 2.5
	LATE=1 load gold1:32 $idle
	figure "a busy reader beside it, % of the disk" "$(calculate "$(iops 1) / 4")" 85 -
	figure "the backup then, % of the disk" "$(calculate "$(iops 2) / 4")" 1 -
	load $idle
	figure "the backup alone, % of the disk" "$(calculate "$(iops 1) / 4")" 95 -
}

all_urgent() {
	export_volumes "$(slots_disk 8 20)"
	set_class bulk ionice=1
	WITH_TOTALS='' contend gold1:32 bulk1:96:prioclass=1
	figure "bulk's commands that carried the hint" "$(counter bulk low_ios)" 100 -
}

after_case() { on host end_case; }

# neighbour NAME COMMAND...
neighbour() { run_case "$1" on host with_figures "$@"; }

boot_with_both_sides() {
	boot_counting
	on host 'use_transport host; use_transport target'
}
