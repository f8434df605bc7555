#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A faulty host against our target and a faulty target against our host, while
# a good host's verified I/O goes on. All of them share one guest.
# kernels: debug
# soak: 6.12
# other kernels: yes
# timeout: 3600
# needs: modules broken-peer
VM_CPUS=${VM_CPUS:-1}
. "$(dirname "$0")/../classes/lib.sh"

BAD_IP=192.0.2.3
PARAMETERS=/sys/module/nvmeqos_target/parameters
share_variables BAD_IP PARAMETERS

# In the guest, down to the next comment.
set_up() {
	# libibverbs would load every provider each time a peer starts.
	find /etc/libibverbs.d -type f ! -name rxe.driver -delete
	ip address add "$BAD_IP/24" dev eth0
	rdma_up
	use_transport host ours
	use_transport target ours connect_timeout=3600
	make_subsystem "$NQN"
	make_port 1 "$HOST_IP" param_inline_data_size=4096
	link_port 1
}

connect_good() { connect "traddr=$HOST_IP" keep_alive_tmo=600 queue_size=16 nr_io_queues=1 "$@"; }

reads_done() {
	local stat=("/sys/class/nvme/$GOOD"/nvme*n1/stat) reads
	read -r reads _ <"${stat[0]}"
	echo "$reads"
}

has_read_since() { (($(reads_done) > $1)); }

resources() {
	[[ $(rdma resource show) =~ (pd [0-9]+).*(qp [0-9]+ cm_id [0-9]+ mr [0-9]+) ]]
	echo "${BASH_REMATCH[1]} ${BASH_REMATCH[2]}"
}

has_resources() { [[ $(resources) == "$1" ]]; }

drop_other_controllers() {
	local path
	for path in /sys/class/nvme/nvme*; do
		[[ ${path##*/} == "$GOOD" ]] || disconnect "${path##*/}"
	done
}

is_as_before() {
	local reads
	reads=$(reads_done)
	set_attributes "$PARAMETERS" connect_timeout=3600 max_pending=256
	drop_other_controllers
	wait_for 120 has_resources "$BASELINE"
	wait_for 120 has_read_since "$reads"
}

bad_host() { bad-host "$1" "$BAD_IP" "$HOST_IP" "$NQN"; }

# A loop controller of the bad host's own, whose free queue ids it tries to join over RDMA.
join_foreign_controller() {
	/sbin/modprobe nvme-loop
	make_subsystem "$NQN-loop"
	set_attributes "$NVMET/subsystems/$NQN-loop" attr_cntlid_min=1000
	mkdir "$NVMET/ports/2"
	set_attributes "$NVMET/ports/2" addr_trtype=loop
	link_port 2 "$NQN-loop"
	link_port 1 "$NQN-loop"
	echo "transport=loop,nqn=$NQN-loop,hostnqn=nqn.2014-08.org.example:broken-host,nr_io_queues=1" \
		"hostid=01000000-0000-0000-0000-000000000000" | tr ' ' , >/dev/nvme-fabrics
	NQN=$NQN-loop bad_host foreign-controller
}

# disable_namespace_during FAULT
disable_namespace_during() {
	make_subsystem "$NQN-$1"
	link_port 1 "$NQN-$1"
	NQN=$NQN-$1 bad_host "$1" | {
		read -r _
		set_attributes "$NVMET/subsystems/$NQN-$1/namespaces/1" enable=0
	}
}

abandon_reads() {
	make_hangable_disk >/dev/null
	make_subsystem "$NQN-hung" /dev/mapper/hangable
	link_port 1 "$NQN-hung"
	hang_disk
	trap unhang_disk EXIT
	NQN=$NQN-hung bad_host abandon-reads
}

# Outside, from here on.
after_case() {
	[[ ${FIO-} ]] || return 0
	on host is_as_before
	if job_done "$FIO"; then
		wait_job "$FIO"
		fail "the good host's fio ended"
	fi
	if has_logged host "nvme $GOOD: "; then fail "the good host was disturbed"; fi
}

# expect_log_bounded REGEX: no more such lines than 10 in every 5 s can make.
expect_log_bounded() {
	local lines span
	read -r lines span < <(kernel_log host | grep -E -- "$1" | tr -d '[]' |
		awk 'NR == 1 { first = $1 } { last = $1 } END { print NR, int(last - first) }')
	echo "# $lines lines in $span s match: $1"
	((lines >= 1 && lines <= 10 * (span / 5 + 2))) || fail "the log is not rate-limited"
}

expect_few_lines() {
	local lines
	lines=$(kernel_log host | wc -l)
	((lines <= 20)) || fail "the kernel logged $lines lines"
}

# host_fault FAULT [LOG-REGEX]
host_fault() {
	on host bad_host "$1"
	[[ -z ${2-} ]] || expect_log host "$2"
	expect_few_lines
}

# target_fault FAULT LOG-REGEX
target_fault() {
	on host bad-target "$1" "$HOST_IP"
	expect_log host "$2"
	expect_few_lines
}

bad_requests() {
	on host bad_host bad-requests
	expect_log_bounded "refused $BAD_IP: "
}

never_finish() {
	on host set_attributes "$PARAMETERS" connect_timeout=2
	host_fault never-finish 'no Connect command came'
}

is_full_or_done() { [[ -s $SHARE/$1.out ]] || job_done "$1"; }

hoard() {
	local job held
	on host set_attributes "$PARAMETERS" max_pending=4
	job=$(on_bg host bad_host hoard)
	wait_for "$TIMEOUT" is_full_or_done "$job"
	if job_done "$job"; then wait_job "$job"; fi
	held=$(on host resources)
	on host connect_good duplicate_connect >/dev/null
	signal_job "$job"
	wait_job "$job" >/dev/null 2>&1 || true

	# Five QPs of the target's and five of the peer's, after 69 requests.
	[[ $BASELINE =~ qp\ ([0-9]+) ]]
	expect_match "the resources held" "$held" "qp $((BASH_REMATCH[1] + 10)) "
	expect_log_bounded "refused $BAD_IP: too many"
}

# The probes of the host's keys can tell: without registration they get through.
probes_work() {
	on host 'disconnect_all; use_transport host ours register_always=0'
	expect_failure 'the key let us write byte 1024' on host bad-target write-beyond "$HOST_IP"
}

boot host
on host set_up
GOOD=$(on host connect_good)
share_variables GOOD
disk=$(on host disk_of "$GOOD")
BASELINE=$(on host resources)
share_variables BASELINE
FIO=$(on_bg host fio_verify "$disk" --time_based --runtime=1d --bsrange=4k-16k --iodepth=2 \
	--verify_backlog=1 --thinktime=200ms)
reads=$(on host reads_done)
on host wait_for "$TIMEOUT" has_read_since "$reads"

run_case "target: short or wrong CM private data" host_fault cm-data 'refused .*: invalid record format'
run_case "target: queue sizes of 0 and 65535" host_fault queue-sizes 'refused .*: invalid host SQ size'
run_case "target: a CM queue id that is not Connect's" host_fault other-qid
run_case "target: a queue for another transport's controller" on host join_foreign_controller
run_case "target: commands before Connect" host_fault before-connect
run_case "target: short and long capsules" host_fault capsule-lengths 'capsule of only 63 bytes'
run_case "target: in-capsule offsets and lengths out of range" host_fault capsule-bounds
run_case "target: unknown SGL types and wrong lengths" host_fault sgls
run_case "target: a flush with a length gets no leftover bytes" host_fault leftovers
run_case "target: a wrong rkey" host_fault wrong-key "closing queue 1 of $BAD_IP"
run_case "target: more commands than the queue holds" host_fault overrun 'more than its 8 commands'
run_case "target: connections that never finish time out" never_finish
run_case "target: one address cannot hoard connections" hoard
run_case "target: Connects that wait for nvmet's lock cannot take all workers" on host disable_namespace_during jam
run_case "target: an overtaken Connect does not wait for that lock" on host disable_namespace_during overtaken-connect
# It is too slow for make test.
[[ $KERNEL == debug ]] || run_case "target: hundreds of queues close behind a hung disk" on host abandon_reads
run_case "target: refusals are rate-limited in the log" bad_requests

run_case "host: a garbled reject" target_fault garbled-reject 'refused by the target'
for fault in unknown idle stale repeated; do
	run_case "host: $fault command id" target_fault "$fault-id" 'which is not outstanding'
done
run_case "host: a short response" target_fault short-response 'response of only 15 bytes'
run_case "host: a long response" target_fault long-response 'queue 1: '
run_case "host: an unknown rkey invalidated" target_fault unknown-key 'queue 1: '
run_case "host: another command's rkey invalidated" target_fault neighbours-key 'which is not its own'
run_case "host: no write before the buffer" target_fault write-before 'queue 1: '
run_case "host: no write beyond the buffer" target_fault write-beyond 'queue 1: '
run_case "host: no read beyond the buffer" target_fault read-beyond 'queue 1: '
run_case "host: no read of a read's buffer" target_fault read-a-read 'queue 1: '
run_case "host: no write to a write's buffer" target_fault write-a-write 'queue 1: '
run_case "host: no write after completion" target_fault write-late 'queue 1: '
run_case "host: no read after completion" target_fault read-late 'queue 1: '

for how in answered refused unanswered; do
	run_case "host: a subsystem reset that is $how" on host resetting-target "reset-$how" "$HOST_IP"
done
run_case "host: I/O waits for a firmware activation" on host resetting-target activation "$HOST_IP"
run_case "host: an activation drops the connection" on host resetting-target activation-dropped "$HOST_IP"
run_case "host: deletion during an activation" on host resetting-target activation-deleted "$HOST_IP"

signal_job "$FIO" KILL
wait_job "$FIO" >/dev/null 2>&1 || true
FIO=
run_case "host: register_always=0 does expose memory" probes_work
