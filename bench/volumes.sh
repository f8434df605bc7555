# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A row of neighbours.sh: what 9,900 idle volumes cost beside 100 busy ones. It runs in the guest.

# tier_subsystem NQN DEVICE NAMESPACES
tier_subsystem() {
	local nsid path=$NVMET/subsystems/$1
	mkdir "$path" "$QOS_TARGET/classes/tier/subsystems/$1"
	echo 1 >"$path/attr_allow_any_host"
	seq -f "$path/namespaces/%g" "$3" | xargs mkdir
	for ((nsid = 1; nsid <= $3; nsid++)); do
		echo "$2" >"$path/namespaces/$nsid/device_path"
		echo 1 >"$path/namespaces/$nsid/enable"
	done
	link_port 1 "$1"
}

# instructions_per_read DISKS: of 4 KiB, on each in turn. The clock counts one a nanosecond.
instructions_per_read() {
	fio --name=busy "--filename=$1" --ioengine=libaio --direct=1 --thread --norandommap --rw=randread \
		--iodepth=100 --time_based --ramp_time=500ms --runtime=1 --output-format=terse |
		awk -F';' '{ printf "%d", 1e9 / $8 }'
}

# top_us FRAMES
top_us() {
	local start=${EPOCHREALTIME/./}
	nvmeqos top --by volume --interval 0.1 --count "$1" >/dev/null
	echo $((${EPOCHREALTIME/./} - start))
}

many_volumes() {
	local disk controller disks few many free host one three idle=("$NQN"-{0..9})
	disk=$(make_null_disk volumes)
	set_class tier per=volume max_iops=1000000
	make_port 1 "$ADDRESS"
	tier_subsystem "$NQN" "$disk" 100
	controller=$(connect nr_io_queues=1 "traddr=$ADDRESS")
	disk_of "$controller" 100 >/dev/null
	wait_for 60 eval "((\$(ls /dev/${controller}n* | wc -l) == 100))"
	disks=$(printf '%s\n' "/dev/$controller"n* | paste -sd:)
	few=$(instructions_per_read "$disks")

	for host in "${idle[@]}"; do tier_subsystem "$host" "$disk" 990; done
	free=$(free_kib)
	every-volume "$ADDRESS" 990 "${idle[@]}" >/tmp/every &
	host=$!
	until [[ -s /tmp/every ]]; do
		kill -0 "$host" || fail "every-volume has ended"
		nap 1
	done
	nap 3
	figure "bytes for an idle flow" "$(((free - $(free_kib)) * 1024 / 9900))" - 4096
	figure "flows" "$(nvmeqos stats --by flow | grep -c ' tier ')" 10000 10000

	many=$(instructions_per_read "$disks")
	figure "instructions for a read, % of those with 100 volumes" "$(calculate "100 * $many / $few")" - 110
	one=$(top_us 1) three=$(top_us 3)
	figure "a frame of top, millions of instructions" "$(((three - one) / 2000))" - 1000
	kill "$host"
}
