# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Two controllers share one slow disk: by chance at first, and then by weight.

# In the host. readers DISK:DEPTH...: prints each one's IOPS and its 99th percentile in ms.
readers() {
	local reader jobs=()
	for reader; do jobs+=(--name=reader "--filename=${reader%:*}" "--iodepth=${reader#*:}"); done
	fio --ioengine=libaio --direct=1 --thread --rw=randread --time_based --ramp_time=2 --runtime=4 \
		--percentile_list=99 --output-format=terse "${jobs[@]}" |
		awk -F';' '{ sub(/.*=/, "", $18); printf "%d %d ", $8, $18 / 1000 } END { print "" }'
}

# In the host. Without multipath, each controller has a disk of its own.
marked_disk() { disk_of "$(connect duplicate_connect nr_io_queues=1 "tos=$1")"; }

# show_split TITLE PERCENT
show_split() {
	local first second share verdict=WRONG
	read -r first _ second _ <<<"$(on host readers "$gold:32" "$bulk:32")"
	share=$(((200 * first / (first + second) + 1) / 2))
	echo "  both read at depth 32: $first and $second IOPS"
	if ((share >= $2 - 5 && share <= $2 + 5)); then verdict=ok; fi
	result "$1" "$2/$((100 - $2))" "$share/$((100 - share))" $verdict
}

# p99 DISK:DEPTH...: that of the first reader.
p99() { on host readers "$@" | cut -d' ' -f2; }

slow=$(on target make_disk slow memory_backed=0 irqmode=2 completion_nsec=20000000 hw_queue_depth=6)
on target serve "$TARGET_IP" "$slow"
gold=$(on host marked_disk 104)
bulk=$(on host marked_disk 32)

act "Two controllers, marked AF31 and CS1, read one slow disk. There are no classes yet"
show_split "no classes" 50
alone=$(p99 "$gold:1")
crowded=$(p99 "$gold:1" "$bulk:64")
echo "  one read at a time has a p99 of $alone ms alone, and $crowded ms beside a depth of 64"

act "The operator gives the two marks weights, on the live connections"
type_in target nvmeqos class set gold --dscp af31 --weight 80
type_in target nvmeqos class set bulk --dscp cs1 --weight 20
show_split "weights 80 and 20" 80
protected=$(p99 "$gold:1" "$bulk:64")
echo "  beside a depth of 64, one read at a time now has a p99 of $protected ms"

verdict=WRONG
if ((protected <= 3 * alone)); then verdict=ok; fi
result "p99 of a lone reader beside a bulk one" "at most 3 x $alone ms" "$protected ms" $verdict
