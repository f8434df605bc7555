#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Classes at work between two guests, by the wall clock, with stock beside ours.
# Each bottleneck allows a few hundred IOPS, so that emulation does not set the pace.
. "$(dirname "$0")/lib.sh"

declare -A DISK_OF=(
	[slots]='irqmode=2 completion_nsec=20000000 hw_queue_depth=6'
	[mbps]='irqmode=2 completion_nsec=20000000 hw_queue_depth=256 mbps=1'
	[link]=''
)
# Writes of up to 4 KiB cross the link in their capsules, where no target can hold them.
declare -A BLOCK_OF=([slots]=4k [mbps]=4k [link]=16k)

# The host's controllers. a, b and c are in classes of those names; b2 to b4 are in b too.
# a2 comes through a second port. d and e are in class b, each on a disk of its own.
declare -A CONTROLLERS=([a]=tos=104 [b]=tos=32 [b2]=tos=32 [b3]=tos=32 [b4]=tos=32 [c]=tos=72
	[a2]='tos=104 trsvcid=4421' [d]="tos=32 nqn=$NQN-second" [e]="tos=32 nqn=$NQN-hung")

serve_disks() {
	local first=() second=()
	read -ra first <<<"$2"
	clear_target
	use_transport target "$1"
	serve "$TARGET_IP" "$(make_null_disk first "${first[@]}")"
	make_port 2 "$TARGET_IP" addr_trsvcid=4421
	link_port 2

	# Beside a slow link it is as fast as the first, and otherwise much slower.
	[[ -z $2 ]] || second=(irqmode=2 completion_nsec=100000000 hw_queue_depth=2)
	make_subsystem "$NQN-second" "$(make_null_disk second "${second[@]}")"
	link_port 1 "$NQN-second"

	[[ -e /tmp/hangable ]] || make_hangable_disk >/tmp/hangable
	make_subsystem "$NQN-hung" "$(</tmp/hangable)"
	link_port 1 "$NQN-hung"
}

attach_all() {
	local name options
	use_transport host "$1"
	for name in "${!CONTROLLERS[@]}"; do
		read -ra options <<<"${CONTROLLERS[$name]}"
		# Behind a hung disk, stock would lose its keep-alives and the run.
		[[ $1 == ours ]] || options+=(keep_alive_tmo=120)
		ln -sf "$(attach "${options[@]}")" "/tmp/$name"
	done
}

# weigh WEIGHT...: of the classes a, b and c. Stock has none.
weigh() {
	[[ -d $QOS_TARGET ]] || return 0
	set_class a dscp=26 "weight=$1" max_iops=0 max_bps=0
	set_class b dscp=8 "weight=$2"
	set_class c dscp=18 "weight=${3:-100}"
}

# record_load RESULT CONTROLLER:DEPTH[:FIO-OPTION...]...: all at once. Other arguments are for all jobs.
record_load() {
	local argument option fields common=() jobs=()
	for argument in "${@:2}"; do
		IFS=: read -ra fields <<<"$argument"
		if [[ $argument == --* ]]; then
			common+=("$argument")
		else
			jobs+=("--name=${fields[0]}" "--filename=/tmp/${fields[0]}" "--iodepth=${fields[1]}"
				"--write_lat_log=$SHARE/out/$1.${fields[0]}")
			for option in "${fields[@]:2}"; do jobs+=("--$option"); done
		fi
	done
	record "$1" --ioengine=libaio --direct=1 --thread --norandommap --rw=randread --time_based \
		--runtime=9 --log_unix_epoch=1 --disable_slat=1 --disable_clat=1 "${common[@]}" "${jobs[@]}"
}

# one NAME 'WEIGHTS' JOB...: a row of the table, on the present bottleneck and transports.
one() {
	on target "weigh $2"
	on host record_load "$BOTTLENECK.$1.$WHICH" "--bs=${BLOCK_OF[$BOTTLENECK]}" "${@:3}"
}

# case_of ROW COMMAND...: the report is told that the row is due, so that it cannot go missing unseen.
case_of() {
	local name="$BOTTLENECK, $WHICH: $1"
	# shellcheck disable=SC2053 # CASE is a pattern
	[[ $name != *${CASE-}* ]] || : >"$SHARE/out/$BOTTLENECK.$1.$WHICH.due"
	measure "$name" "${@:2}"
}

row() { case_of "$1" one "$@"; }

ceiling() {
	on target "weigh 100 100; set_class a $2"
	on host record_load "$BOTTLENECK.$1.$WHICH" --runtime=13 a:8 a2:8
}

extreme() {
	on target 'echo 4500 >/sys/module/nvmeqos_target/parameters/max_hold_ms'
	one extreme '10000 1' a:64 b:32 --runtime=12
	on target 'echo 20000 >/sys/module/nvmeqos_target/parameters/max_hold_ms'
	kernel_log host >"$SHARE/out/slots.extreme.log"
	kernel_log target >>"$SHARE/out/slots.extreme.log"
}

sharing_rows() {
	row read '80 20' a:24 b:24
	row write '80 20' a:24 b:24 --rw=randwrite
	row depth '80 20' a:24 b:96
	row idle '80 20' a:24:runtime=3 b:24
	if [[ $WHICH == ours ]]; then
		row connections '80 20' a:24 b{,2,3,4}:24
		row three '60 30 10' a:24 b:24 c:24
	fi
}

link_rows() {
	row sizes '100 100' a:16 b:16:bs=128k
	row two-disks '80 20' a:24 d:24
}

disk_rows() {
	row lone '100 100' a:1
	row latency '100 100' a:1 b:64 --runtime=15
}

isolation_rows() {
	row slow-neighbour '100 100' a:24 d:64
	if [[ $WHICH == ours ]]; then
		case_of max_iops ceiling max_iops max_iops=137
		case_of max_bps ceiling max_bps max_bps=333333
		case_of extreme extreme
	fi
	case_of hung-neighbour hung_neighbour
}

# Stock may wait for the hung disk, so that comes back in the end.
hung_neighbour() {
	local stuck thaw
	on target hang_disk
	stuck=$(on_bg host dd if=/dev/zero of=/tmp/e bs=256k count=1 oflag=direct status=none)
	on target wait_for 60 waits_for_a_tag
	thaw=$(on_bg target 'sleep 15; unhang_disk')
	one hung-neighbour '100 100' a:24
	wait_job "$thaw"
	wait_job "$stuck"
}

VM_CPUS=1
share_variables CONTROLLERS
boot_fabric
for BOTTLENECK in ${BOTTLENECKS:-slots mbps link}; do
	if [[ $BOTTLENECK == link ]]; then
		on_each 'host target' tc qdisc add dev eth0 root tbf rate 30mbit burst 16k limit 8m
	fi
	for WHICH in ${TRANSPORTS:-stock ours}; do
		on host disconnect_all
		on target serve_disks "$WHICH" "${DISK_OF[$BOTTLENECK]}"
		on host attach_all "$WHICH"
		expect_served "$WHICH" "$WHICH"
		sharing_rows
		if [[ $BOTTLENECK == link ]]; then link_rows; else disk_rows; fi
		if [[ $BOTTLENECK == slots ]]; then isolation_rows; fi
	done
done
