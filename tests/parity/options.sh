#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The stock transports' connect options, module parameters and port parameters.
# kernels: 6.12
. "$(dirname "$0")/lib.sh"

# Types of SGL descriptor, as the host's tracepoint shows them.
IN_CAPSULE=0x1 KEYED=0x40 KEYED_INVALIDATE=0x4f
share_variables IN_CAPSULE KEYED KEYED_INVALIDATE

# expect_write BYTES SGL-TYPE
expect_write() {
	trace nqh_submit
	round_trip "$1"
	expect_traced "opcode=0x1 sgl=$2\$"
}

# queues_used OPCODE: on the namespace of $DISK.
queues_used() { sed -n "s/.* qid=\([1-9][0-9]*\) .*opcode=$1 .*/\1/p" "$TRACING/trace" | sort -nu | xargs; }

write_queues() {
	listen
	attach nr_io_queues=2 nr_write_queues=1
	expect_controller queue_count 4
	trace nqh_submit
	use_each_cpu
	expect_equal "queues that wrote" "$(queues_used 0x1)" 1
	expect_equal "queues that read" "$(queues_used 0x2)" '2 3'
}

poll_queues() {
	listen
	attach nr_poll_queues=1
	expect_controller queue_count 3
	trace nqh_submit
	fio_verify "$DISK" --ioengine=io_uring --hipri --size=512k --bsrange=4k-32k --iodepth=4 >/dev/null
	expect_equal "queues that wrote" "$(queues_used 0x1)" 2
	reset_controller
	round_trip 8192
}

queue_count_changes() {
	local limit=$NVMET/subsystems/$NQN/attr_qid_max count
	listen
	attach nr_io_queues=2
	for count in 1 2; do
		echo "$count" >"$limit"
		wait_for 60 file_is "/sys/class/nvme/$CONTROLLER/queue_count" $((count + 1))
		wait_state "$CONTROLLER" live
		trace nqh_submit
		use_each_cpu
		expect_equal "queues that wrote" "$(queues_used 0x1)" "$(seq -s' ' "$count")"
	done
	disconnect "$CONTROLLER"
	echo 128 >"$limit"
}

# Of two write and two read queues, one write queue goes, so queue 2 becomes a read queue.
queue_changes_kind() {
	local limit=$NVMET/subsystems/$NQN/attr_qid_max
	listen
	attach nr_io_queues=2 nr_write_queues=2 ctrl_loss_tmo=1
	echo 3 >"$limit"
	wait_for 60 file_is "/sys/class/nvme/$CONTROLLER/queue_count" 4
	wait_state "$CONTROLLER" live
	trace nqh_submit
	use_each_cpu
	expect_equal "queues that read" "$(queues_used 0x2)" '2 3'
	disconnect "$CONTROLLER"
	echo 128 >"$limit"
}

queue_size() {
	listen
	attach queue_size=16
	expect_controller sqsize 15
	fio_verify "$DISK" --size=1m --bsrange=512-32k >/dev/null
	disconnect "$CONTROLLER"
	attach queue_size=1024
	expect_controller sqsize 127
	check_data "$DISK"
}

max_queue_size() {
	local before
	listen param_max_queue_size=1024
	expect_file "$NVMET/ports/1/param_max_queue_size" 256
	attach queue_size=1024
	expect_controller sqsize 255

	# The host has 255 tags, and now has to keep to 16 commands.
	unlink_port 1
	echo 16 >"$NVMET/ports/1/param_max_queue_size"
	link_port 1
	wait_for 60 file_is "/sys/class/nvme/$CONTROLLER/sqsize" 15
	wait_state "$CONTROLLER" live
	before=$(connections)
	fio_verify "$DISK" --size=1m --bs=4k --iodepth=128 --iodepth_batch=128 >/dev/null
	expect_equal "the QPs" "$(connections)" "$before"
}

loss_timeout() {
	listen
	attach ctrl_loss_tmo=2
	trace nqh_ctrl_connect
	unlink_port 1
	wait_for 60 no_controllers
	expect_equal "attempts" "$(grep -c 'result=-' "$TRACING/trace")" 2
}

reconnect_delay() {
	local start
	listen
	attach reconnect_delay=3 ctrl_loss_tmo=-1
	start=${EPOCHREALTIME/./}
	unlink_port 1
	link_port 1
	wait_state "$CONTROLLER" connecting
	wait_state "$CONTROLLER" live
	((${EPOCHREALTIME/./} - start >= 2900000)) || fail "it reconnected before 3 s were over"
	round_trip 8192
}

fast_io_fail() {
	listen
	attach fast_io_fail_tmo=1
	unlink_port 1
	wait_state "$CONTROLLER" connecting
	expect_failure 'Input/output error' dd if="$DISK" of=/dev/null bs=4k count=1 iflag=direct
	link_port 1
	wait_state "$CONTROLLER" live
	round_trip 8192
}

keep_alive() {
	listen
	attach keep_alive_tmo=8
	trace nqt_execute
	wait_for 60 grep -q 'qid=0 .*opcode=0x18' "$TRACING/trace"
	expect_controller state live
}

# Bit 2 of the Connect command's attributes.
no_sq_flow() {
	listen
	trace nvmet_req_init
	attach disable_sqflow
	round_trip 8192
	expect_traced 'qid=1, sqsize=15, cattr=4'
}

duplicates() {
	listen
	attach
	expect_failure 'already in progress' connect "${OPTIONS[@]}"
	attach duplicate_connect
	expect_controller state live
}

addresses() {
	ip address replace 192.0.2.9/24 dev eth0
	listen
	wait_for 30 attach host_traddr=192.0.2.9
	expect_match "the CM ids" "$(rdma resource show cm_id)" "src-addr 192.0.2.9:[0-9]+ dst-addr $HOST_IP:4420"
	round_trip 8192
	disconnect "$CONTROLLER"
	ip address delete 192.0.2.9/24 dev eth0

	expect_failure 'Invalid argument' connect "${OPTIONS[@]}" host_traddr=nowhere
	expect_failure 'Invalid argument' connect "${OPTIONS[@]}" traddr=nowhere
	expect_failure 'Invalid argument' connect "${OPTIONS[@]}" hdr_digest
	expect_failure 'Connection reset' connect "${OPTIONS[@]}" trsvcid=4421

	echo "transport=rdma,traddr=$HOST_IP,nqn=$NQN,queue_size=16" >/dev/nvme-fabrics
	expect_match "the address" "$(cat /sys/class/nvme/*/address)" trsvcid=4420
}

# inline_size ASKED GRANTED
inline_size() {
	listen "param_inline_data_size=$1"
	expect_file "$NVMET/ports/1/param_inline_data_size" "$2"
	attach
	expect_identify ioccsz $(((64 + $2) / 16))
	(($2 < 512)) || expect_write $(($2 / 512 * 512)) "$IN_CAPSULE"
	expect_write $(($2 / 512 * 512 + 512)) "$KEYED_INVALIDATE"
}

transfer_limit() {
	listen
	attach
	expect_identify mdts 8
	expect_file "/sys/block/${DISK#/dev/}/queue/max_hw_sectors_kb" 1024
	trace nqt_execute
	round_trip $((3 << 20))
	expect_traced 'opcode=0x1 bytes=1048576$'
	expect_traced 'opcode=0x2 bytes=1048576$'
}

global_key() {
	use_transport host '' register_always=N
	listen
	attach
	trace nqh_submit
	round_trip 4096
	expect_traced "opcode=0x2 sgl=$KEYED\$"
	fio_verify "$DISK" --size=2m --bsrange=512-128k >/dev/null
	disconnect "$CONTROLLER"

	use_transport host
	attach
	trace nqh_submit
	round_trip 4096
	expect_traced "opcode=0x2 sgl=$KEYED_INVALIDATE\$"
}

shared_receives() {
	local size=/sys/module/nvmeqos_target/parameters/srq_size before
	use_transport target '' use_srq=Y srq_size=256
	expect_failure 'Invalid argument' set_attributes "${size%/*}" srq_size=255
	expect_file "$size" 256
	listen
	attach nr_io_queues=2
	expect_match "the RDMA objects" "$(rdma_objects)" 'srq [12]'
	before=$(connections)
	fio_verify "$DISK" --size=2m --bsrange=512-8k >/dev/null
	expect_equal "the QPs" "$(connections)" "$before"
	reset_controller
	check_data "$DISK"
	start_over
	use_transport target
	expect_match "the RDMA objects" "$(rdma_objects)" 'srq 0'
}

# Most cases switch tracepoints on and off.
VM_ONE_THREAD=1
boot host
on host set_up rxe
run_case "nr_io_queues and nr_write_queues" on host write_queues
run_case "nr_poll_queues" on host poll_queues
run_case "the target grants fewer queues, then more" on host queue_count_changes
run_case "a queue changes its kind, within one attempt to reconnect" on host queue_changes_kind
run_case "queue_size" on host queue_size
run_case "ctrl_loss_tmo" on host loss_timeout
run_case "reconnect_delay" on host reconnect_delay
run_case "fast_io_fail_tmo" on host fast_io_fail
run_case "keep_alive_tmo" on host keep_alive
run_case "disable_sqflow" on host no_sq_flow
run_case "duplicate_connect" on host duplicates
run_case "host_traddr, the default trsvcid and bad addresses" on host addresses
for sizes in '-1 4096' '0 0' '16 16' '512 512' '6144 6144' '16384 16384' '65536 16384'; do
	run_case "param_inline_data_size=${sizes% *}" on host "inline_size $sizes"
done
run_case_with max_queue_size "param_max_queue_size" on host max_queue_size
run_case "the largest transfer" on host transfer_limit
run_case "register_always" on host global_key
run_case "use_srq and srq_size" on host shared_receives
