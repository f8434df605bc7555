#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stats and top, on counters that the test writes.
# needs: tools
. "$(dirname "$0")/lib.sh"

# Unpacked, because installing the package would start a Prometheus server.
unpack_promtool() {
	apt-get -qq download prometheus
	dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components=3 ./usr/bin/promtool
	rm prometheus_*.deb
}

# counters N: the stat file of a class that has done N hundred commands.
counters() {
	printf '%s %s\n' read_ios $(($1 * 60)) write_ios $(($1 * 40)) other_ios 0 read_bytes $(($1 << 20)) \
		write_bytes $(($1 << 19)) held_ios "$1" held_ns $(($1 * 1500000000)) dropped_ios 0 queued 0 \
		in_flight 0 cost $(($1 * 1000)) from_the_future 7 latency_ns $(($1 * 250000)) \
		latency_us_64 $(($1 * 90)) latency_us_1024 $(($1 * 9)) latency_us_4096 "$1" latency_us_inf 0
	echo "a line of another shape"
}

# make_class NAME WEIGHT N
make_class() {
	mkdir -p "$CONFIG/nvmeqos_target/classes/$1"
	echo "$2" >"$CONFIG/nvmeqos_target/classes/$1/weight"
	counters "$3" >"$CONFIG/nvmeqos_target/classes/$1/stat"
}

as_json() {
	make_class gold 80 2
	exits 0 stats --json
	expect_json '.classes[1] | [.name, .weight, .read_ios, .write_bytes, .latency_histogram[1, 3]]' \
		'["gold",80,120,1048576,{"upper_us":1024,"count":18},{"upper_us":null,"count":0}]'
	exits 0 stats
	expect_match "the table" "$OUT" 'gold +120 +80 +2 MiB +1 MiB +2 +3 s +0 +<1 ms'
}

as_prometheus() {
	local name line
	cached promtool unpack_promtool
	for name in gold 'a"b' "a\\" $'a\nb' 'a\nb' $'\xff' $'\xfe' '\xff' '{x="1"} 2' '# é' $'\r\t'; do
		make_class "$name" 80 2
	done
	exits 0 stats --prometheus
	"$CACHE/promtool/promtool" check metrics <<<"$OUT"
	expect_equal "distinct series" "$(grep -a ^nvmeqos_class_weight <<<"$OUT" | sort -u | wc -l)" 12
	for line in 'ios_total{class="gold",op="read"} 120' 'held_seconds_total{class="gold"} 3.000000000' \
		'latency_seconds_bucket{class="gold",le="0.001024"} 198' 'latency_seconds_count{class="gold"} 200' \
		'latency_seconds_bucket{class="gold",le="+Inf"} 200' 'latency_seconds_sum{class="gold"} 0.000500000'; do
		grep -qxF "nvmeqos_class_$line" <<<"$OUT" || fail "no line $line"
	done
}

# growing NAME WEIGHT BEFORE AFTER: its stat is a pipe, replaced by a file once it has been opened.
growing() {
	local stat=$CONFIG/nvmeqos_target/classes/$1/stat
	make_class "$1" "$2" "$4"
	mv "$stat" "$stat.next"
	mkfifo "$stat"
	# shellcheck disable=SC2094
	{ mv "$stat.next" "$stat" && counters "$3"; } >"$stat" &
}

shares() {
	growing gold 60 1000 1080
	growing remade 40 1000 20
	make_class idle 100 5
	exits 0 top --json --count 1 --interval 0.05
	expect_json '.classes[1:] | map([.name, .due, .share, .p99_below_us])' \
		'[["gold",0.6,0.8,1024],["idle",0,0,null],["remade",0.4,0.2,1024]]'
	expect_json '.classes[1].iops * .seconds | round' 8000
}

piped() {
	growing gold 80 0 8000000000
	growing "$(printf 'é%.0s' {1..30})" 20 0 2000000000
	make_class $'\e[2J' 10000 0
	make_class "$(printf 'Ａ%.0s' {1..20})" 1 0
	make_class "$(printf '語%.0s' {1..20})" 1 0
	exits 0 top -n 2 -d 0.05
	expect_match "the first frame" "$OUT" 'gold +80 +80% +80% +#{10}\|\.{3} .*iB/s +<1 ms'
	expect_equal frames "$(grep -c ^CLASS <<<"$OUT")" 2
	(($(LC_ALL=C.UTF-8 wc -L <<<"$OUT") <= 80)) || fail "wider than 80 columns: $OUT"
	[[ $OUT != *$'\e'* ]] || fail "an escape sequence in a pipe"
}

on_a_terminal() {
	local i
	for i in {1..9}; do make_class "idle$i" 1 0; done
	growing zebra 1 0 1
	OUT=$(script -qec "stty rows 8; ${TOP@Q}/build/nvmeqos --root $ROOT top -n 1 -d 0.05" /dev/null </dev/null)
	expect_match "the screen" "$OUT" $'^\e\\[H.*P99\r\nzebra .*and 7 more'
}

root_case "stats as JSON and as a table" as_json
root_case "promtool accepts the metrics, whatever is in the names" as_prometheus
root_case "top's shares are of the growth" shares
root_case "top fits 80 columns, and is plain in a pipe" piped
root_case "top redraws a terminal, with the busiest classes that fit" on_a_terminal
