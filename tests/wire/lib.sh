# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Cases that the wire tests share. The target listens on IPv4 with port 1 and on
# IPv6 with port 2. Each case reads the capture and checks the data read back.
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

declare -A ADDRESS=([4]=$TARGET_IP [6]=$TARGET_IP6) PORT=([4]=1 [6]=2)
HOST_MODULE=ours TARGET_MODULE=ours

# In the target.
serve_both() {
	make_subsystem "$NQN"
	make_port 1 "$TARGET_IP"
	make_port 2 "$TARGET_IP6"
	link_port 1
	link_port 2
}

# In the host: connect with nvme-cli, move data, disconnect.
session() {
	local address=$1 tos=$2 path disk
	nvme connect -t rdma -a "$address" -s 4420 -n "$NQN" --keep-alive-tmo=60 ${tos:+"--tos=$tos"} >/dev/null
	path=$(echo /sys/class/nvme/nvme*)
	[[ ! -d /sys/module/nvmeqos_host ]] || expect_equal "$path/tos" "$(<"$path/tos")" "${tos:--1}"
	disk=$(disk_of "${path##*/}")
	check_data "$disk"
	disconnect "${path##*/}"
}

# expect_transfer IP-VERSION: the capture holds data in both directions, so that marks
# read from it are not those of acknowledgements alone. 14 and 7 are the opcodes for
# the middle of an RDMA READ response and of an RDMA WRITE.
expect_transfer() {
	packets host | grep -cE "^$1 [0-9]+ [0-9]+ 14 " >/dev/null || fail "no written data in the capture on IPv$1"
	packets target | grep -cE "^$1 [0-9]+ [0-9]+ 7 " >/dev/null || fail "no read data in the capture on IPv$1"
}

# row IP-VERSION HOST-TOS 'PORT-SETTING...' FROM-HOST FROM-TARGET
row() {
	on target "set_port_qos ${PORT[$1]} $3"
	capture_start
	on host session "${ADDRESS[$1]}" "$2"
	capture_stop
	expect_served "$HOST_MODULE" "$TARGET_MODULE"
	expect_transfer "$1"
	expect_marks "$4" "$5"
}

refused() {
	on target set_port_qos "${PORT[$1]}" tos=96 tos_policy=require
	expect_failure 'write error' on host connect "traddr=${ADDRESS[$1]}" tos=72
	expect_log target 'refused queue [1-9].*DSCP 18.*requires DSCP 24'
	expect_log host '[Nn]o resource|resource not found'
	on host wait_for 60 no_controllers
	expect_served ours ours
}

# In the host: write and read back 128 KiB of one letter.
move_letter() {
	local disk
	disk=$(disk_of "$1")
	head -c 128K /dev/zero | tr '\0' "$2" >"letter.$2"
	dd if="letter.$2" of="$disk" bs=128K oflag=direct status=none
	dd if="$disk" bs=128K count=1 iflag=direct status=none | cmp - "letter.$2"
}

# Each controller moves a letter of its own, by which its packets are told apart.
two_controllers() {
	local first second job guest
	on target set_port_qos "${PORT[$1]}"
	on target "make_subsystem $NQN-$1; link_port ${PORT[$1]} $NQN-$1"
	capture_start
	first=$(on host connect "traddr=${ADDRESS[$1]}" keep_alive_tmo=60 tos=32)
	second=$(on host connect "traddr=${ADDRESS[$1]}" keep_alive_tmo=60 tos=104 "nqn=$NQN-$1")
	job=$(on_bg host move_letter "$first" A)
	on host move_letter "$second" B
	wait_job "$job"
	capture_stop
	expect_served ours ours
	expect_marks '32 104' '32 104'
	for guest in host target; do
		packets "$guest" >"$RUN/packets"
		expect_equal "marks and data from $guest" \
			"$(awk '$5 ~ /^(41414141|42424242)$/ { print $1, $2, $5 }' "$RUN/packets" | sort -u | sort -k3 | paste -sd,)" \
			"$1 32 41414141,$1 104 42424242"
		expect_equal "QPs with two marks from $guest" \
			"$(awk '{ print $2, $3 }' "$RUN/packets" | sort -u | cut -d' ' -f2 | sort | uniq -d)" ''
	done
}

after_reset() {
	local controller disk
	on target set_port_qos "${PORT[$1]}" tos=96
	controller=$(on host connect "traddr=${ADDRESS[$1]}" keep_alive_tmo=60 tos=72)
	disk=$(on host disk_of "$controller")
	capture_start
	on host "nvme reset /dev/$controller; wait_state $controller live; check_data $disk"
	capture_stop
	expect_served ours ours
	expect_transfer "$1"
	expect_marks 72 96
}

# In the host: fio on two queues, one job on each CPU.
verified_io() {
	local controller disk queues
	controller=$(connect "traddr=$1" keep_alive_tmo=60 tos=72 nr_io_queues=2)
	disk=$(disk_of "$controller")
	queues=$(<"/sys/class/nvme/$controller/queue_count")
	expect_equal "queues, with the admin queue" "$queues" 3
	# A plain range of sizes would hardly ever pick the small ones.
	fio_verify "$disk" --size="$2" --offset_increment="$2" --numjobs=2 --cpus_allowed=0,1 \
		--cpus_allowed_policy=split --bssplit=512/20:1536/10:4k/20:4608/10:16k/10:68k/10:256k/10:1m/10 \
		>fio.log || fail "$(<fio.log)"
}

# fio_case IP-VERSION SIZE 'PORT-SETTING...' FROM-TARGET
fio_case() {
	on target "set_port_qos ${PORT[$1]} $3"
	capture_start
	on host verified_io "${ADDRESS[$1]}" "$2"
	capture_stop
	expect_served "$HOST_MODULE" "$TARGET_MODULE"
	expect_transfer "$1"
	expect_marks 72 "$4"
}

after_case() { on host disconnect_all; }
