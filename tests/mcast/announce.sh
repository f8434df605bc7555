#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Announcements and `nvmeqos discover`, across the cable.
# kernels: 6.12
# soak: debug
# timeout: 3600
# guests: 2
# needs: modules tools
. "$(dirname "$0")/../vm/lib.sh"

GROUP=239.255.44.20
OTHER_GROUP=239.255.44.21
share_variables GROUP OTHER_GROUP

# listen [GROUP] [OPTION...]: the host watches the group until stop_listening.
listen() {
	rm -f "$SHARE"/{heard,notes}
	TIMEOUT=900 on_bg host "exec nvmeqos discover --watch --seconds 900 --group ${*:-$GROUP} \
		>$SHARE/heard 2>$SHARE/notes" >"$RUN/listener"
	wait_for 120 grep -qs 'listening to' "$SHARE/notes"
}

stop_listening() {
	local job
	job=$(<"$RUN/listener")
	rm "$RUN/listener"
	signal_job "$job" TERM
	wait_job "$job"
}

has_heard() { (($(grep -cF -- "$1" "$SHARE/heard" || true) >= $2)); }

# hears TEXT [TIMES]
hears() { wait_for 90 has_heard "$1" "${2:-1}"; }

logs() { wait_for 90 has_logged target "$1"; }

# Down to the cases, these run in a guest.

qos() { set_attributes "$QOS_TARGET/ports/$1" "${@:2}"; }

# offer ID ADDRESS SERVICE [SETTING...]
offer() {
	make_port "$1" "$2" "addr_trsvcid=$3"
	set_port_qos "$1" "announce=$GROUP" "${@:4}"
	link_port "$1"
}

clear_ports() {
	rm -f "$NVMET"/ports/*/subsystems/*
	remove_directories "$NVMET"/ports/* "$QOS_TARGET"/ports/*
}

write_announce() { printf '%b' "$1" >"$QOS_TARGET/ports/1/announce"; }

check_attribute() {
	local file=$QOS_TARGET/ports/1/announce bad
	set_port_qos 1 tos=0
	expect_equal "the default" "$(od -An -tx1 "$file")" " 0a"
	write_announce 'FF15:0::AB\r\n'
	expect_equal "an IPv6 group" "$(<"$file")" ff15::ab
	write_announce "$GROUP"
	for bad in 192.0.2.9 2001:db8::9 ::ffff:239.1.1.1 239.1.1 239..1.1 239.1.1.1:80 ff02::1%eth0 \
		ff15::1:2:3:4:5:6:7:8 239.1.1.1\\0x "$(printf '%0100d' 0)"; do
		expect_failure 'Invalid argument' write_announce "$bad"
	done
	expect_equal "after the refusals" "$(<"$file")" "$GROUP"
	write_announce '\n'
	expect_equal "cleared" "$(<"$file")" ""
}

use_first_disk() {
	local controller disk
	controller=$(grep -lx "$NQN" /sys/class/nvme/*/subsysnqn)
	controller=${controller%/*}
	expect_equal "the controller's mark" "$(<"$controller/tos")" "$1"
	disk=$(disk_of "${controller##*/}")
	check_data "$disk"
}

# Set and clear the group, with ever other gaps between the two.
flicker() {
	local round spin
	for ((round = 0; round < 24; round++)); do
		qos 1 "announce=$GROUP"
		for ((spin = 0; spin < round * round / 8; spin++)); do :; done
		qos 1 announce=
	done
}

# True if a CM id was bound and never got its QP, so that it was left in mid-join.
flicker_cuts_a_join() {
	local trace=/sys/kernel/debug/tracing joins members
	: >"$trace/trace"
	flicker
	joins=$(grep -c cm_id_attach "$trace/trace")
	members=$(grep -c cm_qp_create "$trace/trace")
	echo "$joins joins began, $members got as far as a QP"
	((joins > members))
}

remove_device_while_flickering() {
	rdma link delete rxe0 &
	while [[ -d /sys/class/infiniband/rxe0 ]]; do flicker; done
	wait "$!"
}

# A live port pins the module. One process takes the ports away and unloads, as
# a shell would leave the joins too much time. 176 is delete_module(2).
unload_while_joining() {
	local id
	for id in 1 2 3 4; do
		make_port "$id" "$TARGET_IP" "addr_trsvcid=442$id"
		set_port_qos "$id" "announce=$GROUP"
	done
	perl -e 'my ($nvmet, $qos, $nqn, $module) = @ARGV;
		for (1 .. 4) {
			symlink "$nvmet/subsystems/$nqn", "$nvmet/ports/$_/subsystems/$nqn" or die "link: $!";
			unlink "$nvmet/ports/$_/subsystems/$nqn" or die "unlink: $!";
			rmdir "$qos/ports/$_" or die "rmdir: $!";
		}
		syscall(176, $module, 0) == 0 or die "unload: $!"' "$NVMET" "$QOS_TARGET" "$NQN" nvmeqos_target
	clear_ports
	use_transport target
}

after_case() {
	[[ ! -e $RUN/listener ]] || stop_listening
	on host disconnect_all
	on target clear_ports
}

two_ports() {
	local line
	listen
	capture_start
	on target "offer 1 $TARGET_IP 4420 tos=96 tos_policy=require; offer 2 $TARGET_IP 4421 tos=32"
	hears "$TARGET_IP:4420: live, tos 96, DSCP 24 (CS3), ECN 0 (require)"
	hears "$TARGET_IP:4421: live, tos 32"
	capture_stop
	expect_marks '' '32 96'
	expect_equal "frames to the group's MAC" \
		"$(tcpdump -r - -nq "ether dst 01:00:5e:7f:2c:14 and udp" <"$PCAP" 2>/dev/null | wc -l)" \
		"$(packets target | wc -l)"

	on target qos 2 tos=104 tos_policy=fallback
	hears "$TARGET_IP:4421: live, tos 104, DSCP 26 (AF31), ECN 0 (fallback)"
	on target unlink_port 2
	hears "$TARGET_IP:4421: withdrawn"
	stop_listening
	on host no_controllers
	expect_match "the list" "$(<"$SHARE/heard")" "$TARGET_IP:4420 +1 +live +96/24 +require +eth0"

	# The port requires its mark, so a line without it would fail.
	line=$(grep '^  nvme ' "$SHARE/heard")
	on host "modprobe nvme-fabrics; $line -q $HOST_NQN -I $HOST_ID"
	on host use_first_disk 96
}

has_fields() { [[ $(jq -c "$1" "$SHARE/heard" 2>/dev/null | tail -n 1) == "$2" ]]; }

late_listener() {
	on target offer 1 "$TARGET_IP" 4420
	logs "port 1: announcing to $GROUP"
	listen "$GROUP" --json --interface eth0
	wait_for 90 has_fields .state '"live"'
	stop_listening
	expect_equal "the list" "$(jq -c '.ports[]? | [.portid, .tos, .dscp, .tos_policy, .connect]' "$SHARE/heard")" \
		"[1,-1,-1,\"override\",\"nvme connect-all -t rdma -a $TARGET_IP -s 4420\"]"
}

other_addresses() {
	listen
	on target "offer 1 $TARGET_IP6 4420; offer 2 0.0.0.0 4421"
	hears "[$TARGET_IP6]:4420: live"
	logs "port 2: cannot announce.*needs a route to the group"
	on target ip route add "$GROUP" dev eth0
	hears "$TARGET_IP:4421: live"
	on target ip route del "$GROUP"
}

every_way_to_go() {
	local port=$TARGET_IP:4420 round=1 step
	listen
	on target offer 1 "$TARGET_IP" 4420
	for step in "qos 1 announce=" "qos 1 announce=$OTHER_GROUP" "set_port_qos 1"; do
		hears "$port: live" "$round"
		on target "$step"
		hears "$port: withdrawn" "$round"
		on target set_port_qos 1 "announce=$GROUP"
		round=$((round + 1))
	done
}

failed_joins() {
	on target offer 1 "$TARGET_IP" 4420 tos=32 announce=ff15::1
	logs "port 1: cannot announce to ff15::1.*RoCE needs an IPv4 group"
	on host connect tos=72
	on host use_first_disk 72
	expect_equal "log lines" "$(kernel_log target | grep -c 'cannot announce')" 1
	expect_failure 'eth0: RoCE needs an IPv4 group' on host nvmeqos discover --group ff15::1
}

iwarp() {
	on target "ip link add soft type dummy; ip address add 198.51.100.2/24 dev soft; ip link set soft up
		rdma_up siw soft; offer 1 198.51.100.2 4420"
	logs "port 1: cannot announce.*iWARP has no multicast"
	expect_failure 'soft: iWARP has no multicast' on target nvmeqos discover --group "$GROUP" --interface soft
	on target "clear_ports; rdma link delete siw0; ip link delete soft"
}

cleared_during_a_join() {
	on target offer 1 "$TARGET_IP" 4420 announce=
	on host connect tos=0
	on target wait_for 120 flicker_cuts_a_join
	on host use_first_disk 0
	expect_equal "reconnections" "$(kernel_log host | grep -ci reconnect || true)" 0
}

device_removal() {
	listen
	on target "ip route add $GROUP dev eth0; offer 1 $TARGET_IP 4420; offer 2 0.0.0.0 4421"
	hears "$TARGET_IP:4421: live"
	on target remove_device_while_flickering
	logs "port 2: cannot announce.*the device is going away"
	on target "qos 1 tos=40 announce=$GROUP; qos 2 tos=48; rdma_up"
	hears "$TARGET_IP:4420: live, tos 40"
	hears "$TARGET_IP:4421: live, tos 48"
	on target ip route del "$GROUP"
}

listener_loses_its_device() {
	listen
	on host rdma link delete rxe0
	expect_failure '^' stop_listening
	expect_match "the message" "$(<"$SHARE/notes")" "eth0: (its RDMA device has gone|cannot)"
	on host rdma_up
}

# Emulating one CPU costs far less, and only the target's races need a second.
VM_APPEND+=' maxcpus=1'
boot_fabric
on target make_subsystem "$NQN"
run_case "announce takes a multicast address or nothing" on target check_attribute
run_case "discover finds two ports, a change and a withdrawal, and its line connects" two_ports
run_case "a listener that comes late hears the next round" late_listener
run_case "IPv6 and wildcard ports give an address to connect to" other_addresses
run_case "clearing, changing and removing the group each withdraw the port" every_way_to_go
run_case "a failed join is logged once, and storage works" failed_joins
[[ $KERNEL != debug ]] || run_case "iWARP gets a clear error" iwarp
# Switching tracepoints patches the scheduler, which QEMU gets wrong while a second CPU runs.
on target set_attributes /sys/kernel/debug/tracing/events/rdma_cma cm_id_attach/enable=1 cm_qp_create/enable=1
on target set_attributes /sys/devices/system/cpu/cpu1 online=1
run_case "announce is cleared during a join, under a live controller" cleared_during_a_join
run_case "the module unloads during a join" on target 'unload_while_joining; unload_while_joining'
run_case "the device goes during joins, and announcements return with it" device_removal
run_case "discover says so when its device goes" listener_loses_its_device
