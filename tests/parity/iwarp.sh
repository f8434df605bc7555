#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# iWARP, on siw, which only the debug kernel has.
# kernels: debug
. "$(dirname "$0")/lib.sh"

# iWARP needs an MR for each read of the host's memory, and invalidates it by itself.
data() {
	listen
	attach
	round_trip 4096
	round_trip 1048576
	reset_controller
	check_data "$DISK"
}

# siw completes a send once TCP has it: ahead of an earlier RDMA READ, and while TCP still has
# its pages.
delayed() {
	local queues
	listen
	attach
	queues=$(connections)
	tc qdisc add dev lo root netem delay 60ms
	trap 'tc qdisc delete dev lo root' EXIT
	fio_verify "$DISK" "--bsrange=$1-$1" --size=192k >fio.log || fail "$(<fio.log)"
	expect_equal "the QPs" "$(connections)" "$queues"
}

fill() { printf '%8192s' '' | tr ' ' "$1" | dd of="$DISK" bs=8k iflag=fullblock status=none; }

data_is_on_its_way() { [[ $(tc -s -j qdisc show dev lo) =~ \"backlog\":([0-9]+) ]] && ((BASH_REMATCH[1] >= 8192)); }

# A cancelled write's pages go back to their owner, and TCP still delivers what it has. The
# page cache stands in for that owner here. It keeps its pages while the disk is open.
pages_change() {
	local backing writer
	listen
	attach keep_alive_tmo=600
	backing=$(<"$NVMET/subsystems/$NQN/namespaces/1/device_path")
	exec 5<"$DISK"
	fill A
	tc qdisc add dev lo root netem delay 3s
	trap 'tc qdisc delete dev lo root' EXIT
	sync "$DISK" &
	writer=$!
	wait_for 60 data_is_on_its_way
	fill B
	data_is_on_its_way
	tc qdisc change dev lo root netem delay 0s
	wait "$writer"
	expect_equal "the data" "$(dd if="$backing" bs=8k count=1 iflag=direct status=none | tr -s AB)" A
}

count_of() { [[ $(rdma_objects) =~ $1\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"; }

# A key that an aborted fetch leaves behind must be of no use on another queue.
shared_receives() {
	local before
	use_transport target '' use_srq=Y srq_size=256
	listen
	attach
	before=$(count_of pd)
	attach duplicate_connect
	expect_equal "SRQs" "$(count_of srq)" 1
	expect_equal "the PDs of two more queues on each side" "$(count_of pd)" $((before + 4))
	round_trip 65536
	start_over
	use_transport target
}

listener() {
	[[ $(rdma resource show cm_id state LISTEN) =~ cm-idn\ ([0-9]+) ]] || fail "nothing listens"
	echo "${BASH_REMATCH[1]}"
}

# siw ignores the mark, so what shows is the new listener and the mark that a queue is given.
new_mark() {
	local before after queues
	listen
	attach
	before=$(listener) queues=$(connections)
	set_port_qos 1 tos=96
	after=$(listener)
	[[ $after != "$before" ]] || fail "the port did not listen again"
	round_trip 8192
	expect_equal "the QPs" "$(connections)" "$queues"
	trace nqt_accept
	attach duplicate_connect tos=72
	expect_traced 'qid=1 host_tos=-1 tos=96 error=0'
}

no_require() {
	listen
	expect_failure 'not supported' set_port_qos 1 tos=96 tos_policy=require
	expect_file "$QOS_TARGET/ports/1/tos_policy" override
	unlink_port 1
	set_port_qos 1 tos=96 tos_policy=require
	expect_failure 'not supported' link_port 1
}

port_and_device_go() {
	listen
	attach
	unlink_port 1
	wait_state "$CONTROLLER" connecting
	link_port 1
	wait_state "$CONTROLLER" live
	round_trip 8192
	rdma link delete siw0
	wait_for 60 gone_or_connecting
}

# In one guest the target may hang up before the host hears of the device, and then it reconnects.
gone_or_connecting() { no_controllers || in_state "$CONTROLLER" connecting 2>/dev/null; }

VM_CPUS=1
boot host
on host set_up siw
run_case "data, before and after a reset" on host data
run_case "a read's page is not reused while TCP has it" on host delayed 4k
run_case "a write waits for its data when responses overtake it" on host delayed 8k
run_case "TCP never has the pages of a write" on host pages_change
run_case "queues that share an SRQ share no keys" on host shared_receives
run_case "a new port mark listens again, and leaves connections alone" on host new_mark
run_case "tos_policy=require is refused" on host no_require
run_case "the port goes and comes back, then the device goes" on host port_and_device_go
