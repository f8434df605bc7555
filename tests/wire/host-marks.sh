#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The host's rules, its marks for kinds of queue, and re-marking, as the capture shows them.
# kernels: 6.12
# guests: 2
. "$(dirname "$0")/lib.sh"

# In the host. rule NAME [ATTRIBUTE=VALUE...]
rule() {
	mkdir "$QOS_HOST/rules/$1"
	set_attributes "$QOS_HOST/rules/$1" "${@:2}"
}

# session_has MARK [OPTION...]: a connection made now sends with this mark alone.
session_has() {
	local controller
	capture_start
	controller=$(on host connect keep_alive_tmo=60 nr_io_queues=1 "${@:2}")
	on host "check_data \$(disk_of $controller); expect_equal tos \$(</sys/class/nvme/$controller/tos) $1"
	on host disconnect "$controller"
	capture_stop
	expect_marks "$1" "$1"
}

precedence() {
	on host "rule z-any tos=8; rule a-any tos=16; rule other subsysnqn=$NQN-other tos=200"
	session_has 16
	# The same address as the connection's, spelt another way.
	on host rule by-address traddr=2001:DB8:0::2 tos=24
	session_has 24 "traddr=$TARGET_IP6"
	on host rule by-name "subsysnqn=$NQN" tos=32
	session_has 32 "traddr=$TARGET_IP6"
	on host rule by-both "subsysnqn=$NQN" "traddr=$TARGET_IP" tos=40
	session_has 40
	session_has 0 tos=0
}

bad_values() {
	rule a tos=8 "traddr=$TARGET_IP"
	expect_failure 'out of range' set_attributes "$QOS_HOST/rules/a" tos=256
	expect_failure 'out of range' set_attributes "$QOS_HOST/rules/a" poll_tos=-2
	expect_failure 'Invalid argument' set_attributes "$QOS_HOST/rules/a" traddr=target.example
	expect_equal "the rule" "$(cat "$QOS_HOST"/rules/a/{tos,poll_tos,traddr} | xargs)" "8 -1 $TARGET_IP"
}

# data_has MARK OPCODE GUEST COMMAND...: the packets of that opcode, during the command on the host.
data_has() {
	capture_start
	on host "${@:4}"
	capture_stop
	expect_equal "the marks of opcode $2" "$(packets "$3" | awk -v op="$2" '$4 == op { print $2 }' | sort -u)" "$1"
}

polled_read() {
	fio --name=poll --filename="$1" --ioengine=io_uring --hipri --direct=1 --bs=64k --size=128k >/dev/null
}

# 14 and 7 are the middle of a write's data and of a read's. 4 is a command.
kinds_of_queue() {
	local controller disk
	on host rule kinds tos=8 admin_tos=192 read_tos=104 poll_tos=184
	controller=$(on host connect keep_alive_tmo=600 tos=32 nr_io_queues=1 nr_write_queues=1 nr_poll_queues=1)
	disk=$(on host disk_of "$controller")
	on host check_data "$disk"
	data_has 32 14 host dd if=/dev/zero "of=$disk" bs=64k count=1 oflag=direct status=none
	data_has 104 7 target dd "if=$disk" of=/dev/null bs=64k count=1 iflag=direct status=none
	data_has 184 7 target polled_read "$disk"
	data_has 192 4 host "nvme id-ctrl /dev/$controller >/dev/null"
}

# In the host: verified writes, and passthrough reads, which are never retried.
keep_busy() {
	fio_verify "$1" --bsrange=512-64k --iodepth=8 --size=1m --time_based --runtime=600 --verify_backlog=16 \
		--trigger-file=/tmp/stop >fio.log &
	local fio=$!
	until [[ -e /tmp/enough ]]; do
		nvme read "/dev/ng${1#/dev/nvme}" -z 512 -d /dev/null 2>read.log || fail "$(<read.log)"
	done
	: >/tmp/stop
	wait "$fio" || fail "$(<fio.log)"
}

has_written() { [[ $(<"/sys/block/${1#/dev/}/stat") =~ ^(\ +[0-9]+){4}\ +[1-9][0-9] ]]; }

retag_under_load() {
	local controller disk job tos
	controller=$(on host connect keep_alive_tmo=60 tos=32)
	disk=$(on host disk_of "$controller")
	job=$(on_bg host keep_busy "$disk")
	on host wait_for 120 has_written "$disk"
	for tos in 104 -1 72; do
		on host set_attributes "/sys/class/nvme/$controller" "tos=$tos"
		capture_start
		on host dd "if=$disk" of=/dev/null bs=64k count=1 iflag=direct status=none
		capture_stop
		expect_marks "${tos/-1/0}" "${tos/-1/0}"
	done
	on host touch /tmp/enough
	wait_job "$job"
	expect_equal "I/O errors in the log" "$(kernel_log host | grep -ci 'I/O error' || true)" 0
}

retag_refused() {
	local controller disk
	on target set_port_qos 1 tos=96 tos_policy=require
	controller=$(on host connect keep_alive_tmo=60 tos=96 reconnect_delay=600)
	disk=$(on host disk_of "$controller")
	expect_failure 'Connection refused' on host set_attributes "/sys/class/nvme/$controller" tos=72
	expect_failure 'out of range' on host set_attributes "/sys/class/nvme/$controller" tos=256
	expect_equal "the mark" "$(on host cat "/sys/class/nvme/$controller/tos")" 96
	capture_start
	on host check_data "$disk"
	capture_stop
	expect_marks 96 96

	on target unlink_port 1
	on host wait_state "$controller" connecting
	expect_failure 'busy' on host set_attributes "/sys/class/nvme/$controller" tos=96
}

# In the host.
queues_are_connecting() { [[ $(rdma resource show cm_id state connect | grep -c 'ps TCP') == "$1" ]]; }

interrupted_connect() {
	local pid
	connect keep_alive_tmo=60 tos=32 nr_io_queues=2 nr_write_queues=1 &
	pid=$!
	wait_for 60 queues_are_connecting 4
	kill "$pid"
	wait_for 30 test ! -e /sys/class/nvme/nvme0
	wait_for 30 queues_are_connecting 0
}

# The target hears nothing from the I/O queues, so each is seen waiting beside the others.
queues_connect_at_once() {
	on host rule apart admin_tos=192
	on target "tc qdisc add dev eth0 ingress
		tc filter add dev eth0 ingress protocol ip u32 match ip tos 32 0xff action drop"
	on host interrupted_connect
	on target tc qdisc delete dev eth0 ingress
}

after_case() { on host "disconnect_all; remove_directories $QOS_HOST/rules/*"; }

VM_CPUS=1 VM_APPEND=nvme_core.multipath=N
boot target
VM_CPUS=2
boot host
on_each 'host target' "rdma_up; use_transport \$GUEST"
on target serve_both
run_case "the most specific rule marks a connection that has no mark" precedence
run_case "a rule refuses bad values" on host bad_values
run_case "admin, write, read and poll queues have their own marks" kinds_of_queue
run_case "I/O queues connect at once, and a signal calls them off" queues_connect_at_once
run_case "a controller is re-marked under load with no I/O error" retag_under_load
run_case "a mark that the target refuses gives way to the old one" retag_refused
