#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the NVMe core does over a transport, what a transport does when its device changes, and the tracepoints.
# kernels: 6.12 newest
. "$(dirname "$0")/lib.sh"

# expect_discovery ADDRESS: the log page offers $NQN at the address that we asked.
expect_discovery() {
	local log
	log=$(nvme discover --transport=rdma "--traddr=$1" --trsvcid=4420)
	expect_match "the discovery log" "$log" "subnqn: +$NQN"$'\n'"traddr: +$1"$'\n'
}

wildcards() {
	local address
	make_port 1 0.0.0.0
	make_port 2 ::
	link_port 1
	link_port 2
	for address in "$HOST_IP" "$HOST_IP6"; do
		expect_discovery "$address"
		attach "traddr=$address"
		round_trip 8192
		disconnect "$CONTROLLER"
	done
}

# Three in a row, so the request for the next is sent again each time; then after a reset.
events() {
	local disk namespace=$NVMET/subsystems/$NQN/namespaces/2
	listen
	attach
	mkdir "$namespace"
	truncate -s 1M /tmp/second
	set_attributes "$namespace" device_path=/tmp/second buffered_io=1 enable=1
	disk=$(disk_of "$CONTROLLER" 2)
	truncate -s 2M /tmp/second
	echo 1 >"$namespace/revalidate_size"
	wait_for 60 file_is "/sys/block/${disk#/dev/}/size" 4096
	reset_controller
	rmdir "$namespace"
	wait_for 60 test ! -e "$disk"
}

discovery_event() {
	listen
	connect "${OPTIONS[@]}" nqn=nqn.2014-08.org.nvmexpress.discovery >/dev/null
	trace nvme_async_event
	make_subsystem "$NQN-new"
	link_port 1 "$NQN-new"
	wait_for 60 grep -q 'NVME_AEN=0x70f002' "$TRACING/trace"
}

# expect_path CONTROLLER: the load goes there, and only there.
expect_path() {
	expect_progress
	trace nqh_submit
	expect_progress
	: >"$TRACING/set_event"
	expect_equal "controllers in use" "$(sed -n 's/.*: \(nvme[0-9]*\) qid=1 .*/\1/p' "$TRACING/trace" | sort -u)" "$1"
}

# set_ana PORT CONTROLLER STATE
set_ana() {
	echo "$3" >"$NVMET/ports/$1/ana_groups/1/ana_state"
	wait_for 60 file_is "/sys/class/nvme/$2"/nvme*n1/ana_state "$3"
}

multipath() {
	local first second
	listen
	make_port 2 "$HOST_IP" addr_trsvcid=4421
	link_port 2
	need_load
	first=$CONTROLLER
	second=$(connect "${OPTIONS[@]}" trsvcid=4421)
	disk_of "$second" >/dev/null

	set_ana 1 "$first" inaccessible
	expect_path "$second"
	set_ana 2 "$second" non-optimized
	set_ana 1 "$first" optimized
	expect_path "$first"
	unlink_port 1
	expect_path "$second"
}

authentication() {
	local host=$NVMET/hosts/$HOST_NQN subsystem=$NVMET/subsystems/$NQN-closed key other
	key=$(nvme gen-dhchap-key --nqn="$HOST_NQN")
	other=$(nvme gen-dhchap-key --nqn="$HOST_NQN")
	OPTIONS+=("nqn=$NQN-closed")
	make_subsystem "$NQN-closed"
	echo 0 >"$subsystem/attr_allow_any_host"
	mkdir "$host"
	set_attributes "$host" "dhchap_key=$key" "dhchap_ctrl_key=$other"
	ln -s "$host" "$subsystem/allowed_hosts/"
	make_port 1 "$HOST_IP"
	link_port 1 "$NQN-closed"

	expect_failure 'key not available' connect "${OPTIONS[@]}"
	# nvmet hangs up as it answers, so the host may learn only that its command was cut off.
	expect_failure 'Key was rejected|Interrupted' connect "${OPTIONS[@]}" "dhchap_secret=$other"
	expect_failure 'Key was rejected|Interrupted' connect "${OPTIONS[@]}" "dhchap_secret=$key" "dhchap_ctrl_secret=$key"
	attach "dhchap_secret=$key" "dhchap_ctrl_secret=$other"
	check_data "$DISK"
	reset_controller
	check_data "$DISK"

	# A new secret on a live controller, and then a reconnect that needs it.
	trace nqh_complete
	key=$(nvme gen-dhchap-key --nqn="$HOST_NQN")
	echo "$key" >"$host/dhchap_key"
	echo "$key" >"/sys/class/nvme/$CONTROLLER/dhchap_secret"
	wait_for 60 grep -q qid=0 "$TRACING/trace"
	reset_controller
	check_data "$DISK"
	disconnect "$CONTROLLER"
	rm "$subsystem/allowed_hosts/$HOST_NQN"
	rmdir "$host"
}

# The first write runs up the debt that holds the second.
disable_under_a_held_write() {
	local class=$QOS_TARGET/classes/default writer
	set_attributes "$class" max_write_bps=1
	round_trip 4096
	nvme write "$DISK" -z 4096 -c 7 -d /dev/zero 2>/tmp/status &
	writer=$!
	wait_for 60 grep -qx 'queued 1' "$class/stat"
	set_attributes "$1" passthru/enable=0
	set_attributes "$class" max_write_bps=0
	if wait "$writer"; then fail "the write succeeded"; fi
	expect_match "its status" "$(</tmp/status)" '\(0x300\)'
}

# To QEMU's NVMe disk.
passthru() {
	local subsystem=$NVMET/subsystems/$NQN-passthru local_disk pci
	/sbin/modprobe nvme
	wait_for 60 compgen -G '/sys/bus/pci/drivers/nvme/*/nvme/nvme*' >/tmp/pci
	pci=$(</tmp/pci) pci=${pci##*/}
	local_disk=$(disk_of "$pci")
	mkdir "$subsystem"
	set_attributes "$subsystem" attr_allow_any_host=1 "passthru/device_path=/dev/$pci" \
		passthru/clear_ids=1 passthru/enable=1
	make_port 1 "$HOST_IP"
	link_port 1 "$NQN-passthru"
	attach "nqn=$NQN-passthru"
	expect_match "the model" "$(<"/sys/class/nvme/$CONTROLLER/model")" '^QEMU NVMe'
	round_trip 4096
	round_trip 262144
	dd if="$local_disk" bs=256K count=1 iflag=direct status=none | cmp - /tmp/sample
	disable_under_a_held_write "$subsystem"
	start_over
	rmdir "$subsystem"
	unload nvme
}

# zeroes OPCODE [BLKDISCARD-OPTION]: the middle third of 192 KiB goes, by that command.
zeroes() {
	listen
	attach
	round_trip 196608
	trace nqt_execute
	blkdiscard --force --offset 64K --length 64K "${@:2}" "$DISK" 2>/dev/null
	expect_traced "qid=1 .*opcode=$1 "
	dd if=/dev/zero of=/tmp/sample bs=64K seek=1 count=1 conv=notrunc status=none
	dd if="$DISK" bs=192K count=1 iflag=direct status=none | cmp - /tmp/sample
}

# nvmet does not offer the reset, so the core never passes the request on.
subsystem_reset() {
	listen
	attach
	expect_failure 'not supported|Inappropriate ioctl' nvme subsystem-reset "/dev/$CONTROLLER"
	round_trip 8192
}

no_protection() {
	local subsystem=$NVMET/subsystems/$NQN
	echo 1 >"$subsystem/attr_pi_enable"
	listen param_pi_enable=1 "addr_traddr=$1"
	attach
	expect_file "$NVMET/ports/1/param_pi_enable" 0
	expect_identify mdts 8
	check_data "$DISK"
	echo 0 >"$subsystem/attr_pi_enable"
}

no_peer_memory() {
	local namespace=$NVMET/subsystems/$NQN/namespaces/2 disk
	disk=$(make_disk peer)
	mkdir "$namespace"
	expect_failure 'cannot set' set_attributes "$namespace" "device_path=$disk" p2pmem=1 enable=1
	rmdir "$namespace"
}

# add_device NETDEV: rxe1, and port 2 at 198.51.100.1.
add_device() {
	ip address add 198.51.100.1/24 dev "$1"
	ip link set "$1" up
	rdma link add rxe1 type rxe netdev "$1"
	make_port 2 198.51.100.1
	wait_for 30 link_port 2
}

device_removal() {
	local second
	listen
	ip link add spare type dummy
	add_device spare
	need_load traddr=198.51.100.1
	second=$(connect "${OPTIONS[@]}")
	disk_of "$second" >/dev/null
	rdma link delete rxe1
	expect_path "$second"
	# The controller is deleted, or reconnecting if the target on the same device hung up first.
	[[ ! -e /sys/class/nvme/$CONTROLLER ]] || disconnect "$CONTROLLER"

	rdma link add rxe1 type rxe netdev spare
	wait_for 60 connect "${OPTIONS[@]}" traddr=198.51.100.1 &>/dev/null
	ip link delete spare
	wait_for 60 test ! -e /sys/class/infiniband/rxe1
	expect_path "$second"
}

# With fail_over_mac the bond takes the new leg's address, which the CM reports to every id.
bond_failover() {
	ip -batch - <<-EOF
		link add bond1 type bond mode active-backup fail_over_mac active
		link add leg0 type dummy
		link add leg1 type dummy
		link set leg0 master bond1
		link set leg1 master bond1
	EOF
	add_device bond1
	need_load traddr=198.51.100.1
	trace nqh_cm_event nqt_cm_event nqh_ctrl_connect
	ip link set bond1 type bond active_slave leg1
	wait_for 60 grep -q 'nqh_ctrl_connect.*result=0' "$TRACING/trace"
	expect_traced 'event="address change"'
	expect_progress
	start_over
	printf 'link delete %s\n' bond1 leg0 leg1 | ip -batch -
}

tracepoints() {
	local event
	listen
	trace 'nvmeqos_host:*' 'nvmeqos_target:*'
	attach tos=72
	round_trip 8192
	set_port_qos 1 tos=96 tos_policy=require
	expect_failure 'refused' connect "${OPTIONS[@]}" duplicate_connect
	unlink_port 1
	wait_state "$CONTROLLER" connecting
	cp "$TRACING/trace" /tmp/trace
	for event in nqh_{ctrl_connect,link_open,link_fail,cm_event,submit,complete} \
		nqt_{accept,reject,close,cm_event,receive,execute,respond}; do
		[[ $(</tmp/trace) == *" $event: "* ]] || fail "$event did not fire"
	done
	expect_traced 'nqt_accept: port=1 qid=1 host_tos=72 tos=72 error=0'
}

# This disk answers a read without filling the buffer, so the host gets whatever was in it.
pages_stay_with_their_host() {
	local disk size
	disk=$(make_disk empty memory_backed=0)
	make_subsystem "$NQN-empty" "$disk"
	listen
	link_port 1 "$NQN-empty"
	for size in 4k 128k; do
		attach "nqn=$NQN-empty"
		dd if=/dev/urandom of="$DISK" bs=$size count=8 oflag=direct status=none
		disconnect_all
		attach "nqn=$NQN-empty" hostnqn=other "hostid=${HOST_ID%?}1"
		expect_equal "the other host's bytes in reads of $size" \
			"$(dd if="$DISK" bs=$size count=8 iflag=direct status=none | tr -d '\0' | wc -c)" 0
		disconnect_all
	done
}

# unload_under_open_disk ours|stock: prints what rmmod does, and what becomes of the open disk.
unload_under_open_disk() {
	local disk status=0
	use_transport host "$1"
	attach
	exec {disk}<"$DISK"
	rmmod "${TRANSPORT_MODULE[host-$1]}" || status=$?
	echo "rmmod: $status; controllers: $(find /sys/class/nvme/ -name "$CONTROLLER" | wc -l);" \
		"a read: $(dd iflag=direct count=1 of=/dev/null status=none <&"$disk" 2>&1 | sed 's/.*: //')"
}

unloads_as_stock() {
	local stock ours
	listen
	stock=$(unload_under_open_disk stock)
	ours=$(unload_under_open_disk ours)
	echo "$ours"
	use_transport host
	expect_equal "ours" "$ours" "$stock"
}

# Reading ahead sets Access Frequency to 7, which has to stay beside the latency of 1.
stock_ignores_hints() {
	use_transport target stock
	listen
	attach
	round_trip 8192
	trace nvmet_req_init
	ionice -c3 head -c 8192 "$DISK" | cmp - /tmp/sample
	ionice -c1 dd if=/tmp/sample of="$DISK" bs=8192 oflag=direct status=none
	expect_traced 'nvme_cmd_read.* dsmgmt=23,'
	expect_traced 'nvme_cmd_write.* dsmgmt=48,'
	start_over
	use_transport target
}

# Each attempt after a lost connection counts, whether it fails or not. A reset that succeeds does not.
diagnostics() {
	local files count
	listen
	use_transport host stock
	attach
	files=$(ls "/sys/class/nvme/$CONTROLLER/diag")
	disconnect "$CONTROLLER"
	use_transport host
	attach
	expect_equal "the files" "$(ls "/sys/class/nvme/$CONTROLLER/diag")" "$files"
	reset_controller
	expect_controller diag/reconnect_count 0

	trace nqh_ctrl_connect
	unlink_port 1
	wait_for 60 grep -q 'result=-' "$TRACING/trace"
	link_port 1
	wait_state "$CONTROLLER" live
	round_trip 4096
	count=$(grep -c 'result=' "$TRACING/trace")
	wait_for 60 file_is "/sys/class/nvme/$CONTROLLER/diag/reconnect_count" "$count"
}

truncate -s 16M "$RUN/nvme.disk"
VM_ARGS+=(-drive "file=$RUN/nvme.disk,format=raw,if=none,id=nvme" -device 'nvme,drive=nvme,serial=1')
VM_CPUS=1
boot host
disk=$(on host slow_disk discard=1)
on host set_up rxe "$disk"
run_case "wildcard addresses and discovery" on host wildcards
run_case "events: a namespace comes, grows and goes" on host events
run_case "events: the discovery log changes" on host discovery_event
run_case "multipath with ANA" on host multipath
run_case_with authentication "in-band authentication" on host authentication
run_case_with passthru "passthru" on host passthru
run_case "discard" on host zeroes 0x9
run_case "write-zeroes" on host zeroes 0x8 --zeroout
run_case "subsystem reset, which nvmet does not offer" on host subsystem_reset
run_case "T10-PI on a device without it" on host no_protection "$HOST_IP"
run_case "T10-PI on a device without it, behind a wildcard" on host no_protection 0.0.0.0
run_case "peer-to-peer memory on a machine without it" on host no_peer_memory
run_case "device removal" on host device_removal
run_case "bond failover changes the address" on host bond_failover
run_case_with diag "the diag directory, and its count of reconnects" on host diagnostics
run_case "pages that are reused show no other host's data" on host pages_stay_with_their_host
run_case "rmmod under an open multipath disk does what stock's does" on host unloads_as_stock
run_case "the stock target gets latency hints, and serves as without" on host stock_ignores_hints
run_case "tracepoints" on host tracepoints
