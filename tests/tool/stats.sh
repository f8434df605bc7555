#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stats and top, on counters that the test writes.
# needs: tools
. "$(dirname "$0")/lib.sh"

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

expect_metrics() {
	local line
	for line; do
		grep -qxF "nvmeqos_class_$line" <<<"$OUT" || fail "no line $line"
	done
}

as_prometheus() {
	local name
	for name in gold 'a"b' "a\\" $'a\nb' 'a\nb' $'\xff' $'\xfe' '\xff' '{x="1"} 2' '# é' $'\r\t'; do
		make_class "$name" 80 2
	done
	exits 0 stats --prometheus
	promtool check metrics <<<"$OUT"
	expect_equal "distinct series" "$(grep -a ^nvmeqos_class_weight <<<"$OUT" | sort -u | wc -l)" 12
	expect_metrics 'ios_total{class="gold",op="read"} 120' 'held_seconds_total{class="gold"} 3.000000000' \
		'latency_seconds_bucket{class="gold",le="0.001024"} 198' 'latency_seconds_count{class="gold"} 200' \
		'latency_seconds_bucket{class="gold",le="+Inf"} 200' 'latency_seconds_sum{class="gold"} 0.000500000'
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

# make_new_class NAME: as today's module shows one, after 1,000 commands of 5 ms.
make_new_class() {
	local dir=$CONFIG/nvmeqos_target/classes/$1
	make_class "$1" 80 10
	printf '%s %s\n' latency_ns 5000000000 ceiling_ns 500000000 turn_ns 3000000000 late_ios 7 \
		idle_ios 100 idle_bytes 409600 idle_latency_ns 2000000000 >>"$dir/stat"
	printf '%s %s\n' 4608 0 5120 995 6656 0 7168 5 inf 0 >"$dir/latency_histogram"
	echo 2500 >"$dir/latency_us"
}

in_detail() {
	make_new_class gold
	exits 0 stats --json
	expect_json '.classes[1] | [.p50_us, .p99_us, .p999_us, .mean_ceiling_us, .mean_turn_us, .mean_device_us]' \
		'[4865.3,5117.4,7065.6,500,3000,1500]'
	expect_json '.classes[1] | [.hints.idle.mean_us, .hints.normal.ios, .latency_histogram[1].upper_us]' '[20000,900,1024]'
	exits 0 stats --by class
	expect_match "the table" "$OUT" $'DEVICE\ngold +100% +1k +15 MiB .* 5 ms +4.9 ms +5.1 ms +7.1 ms +10% +60% +30%\n +hint normal +900 '
	exits 0 stats --prometheus
	promtool check metrics <<<"$OUT"
	expect_metrics 'latency_seconds_bucket{class="gold",le="0.00512"} 995' 'late_ios_total{class="gold"} 7' \
		'turn_seconds_total{class="gold"} 3.000000000' 'latency_target_seconds{class="gold"} 0.002500000'
}

older_module() {
	make_class gold 80 2
	exits 0 stats --by class --json
	expect_json '.classes[1] | [.mean_us, .p99_us, .mean_turn_us, .device_ns, .hints]' '[2.5,null,null,null,null]'
	exits 0 stats --by class
	expect_match "the table" "$OUT" 'gold .* <64 us +<1 ms +<4.1 ms +- +- +-'
	refused 1 'by volume: the loaded target counts only classes' stats --by volume
	refused 1 'by host: the loaded target counts only classes' top --by host
	refused 2 'did you mean volume' top --by volumes
}

into_a_file() {
	local file=$ROOT/nvmeqos.prom reader
	make_class gold 80 1
	exits 0 stats --prometheus --output "$file"
	exec {reader}<"$file"
	make_class gold 80 2
	exits 0 stats --prometheus --output "$file"
	refused 1 'counts only classes' stats --prometheus --by flow --output "$file"
	OUT=$(cat <&"$reader")
	expect_metrics 'latency_seconds_count{class="gold"} 100'
	OUT=$(<"$file")
	expect_metrics 'latency_seconds_count{class="gold"} 200'
	expect_equal "the files" "$(echo "$file"*)" "$file"
}

# Each query becomes a rule, so that Prometheus parses it.
dashboard() {
	jq '{groups: [{name: "panels", rules: [.panels[].targets[].expr | gsub("[$]__rate_interval"; "5m")]
		| to_entries | map({record: "query:\(.key)", expr: .value})}]}' "$TOP/dist/dashboard.json" >"$RUN/panels.yml"
	OUT=$(promtool check rules "$RUN/panels.yml")
	expect_match "the check" "$OUT" 'SUCCESS: [1-9][0-9] rules'
}

root_case "stats as JSON and as a table" as_json
root_case "promtool accepts the metrics, whatever is in the names" as_prometheus
root_case "top's shares are of the growth" shares
root_case "top fits 80 columns, and is plain in a pipe" piped
root_case "top redraws a terminal, with the busiest classes that fit" on_a_terminal
root_case "percentiles, the parts of the time, and hints" in_detail
root_case "what an older module does not count is not made up" older_module
root_case "--output replaces a file whole, or not at all" into_a_file
run_case "the alerts fire when they should, and only then" promtool test rules "$DATA/alerts.yml"
run_case "Prometheus takes the dashboard's queries" dashboard
