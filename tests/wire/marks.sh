#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The marks on the cable, for each setting of host and port.
# kernels: 6.12 newest
# guests: 2
. "$(dirname "$0")/lib.sh"

sum_of() { dd if="$1" bs=132K count=1 iflag=direct status=none | md5sum; }

# A host gives up on a port that listens without its subsystem, so each has only its own.
serve_two_subsystems() {
	make_subsystem "$NQN" /dev/vda
	make_subsystem "$NQN-six"
	make_port 1 "$TARGET_IP"
	make_port 2 "$TARGET_IP6"
	set_port_qos 1 tos=96
	set_port_qos 2 tos=96
	link_port 1
	link_port 2 "$NQN-six"
}

# One restart for both IP versions, each with a controller and a subsystem of its own.
after_restart() {
	local options=(tos=72 reconnect_delay=1 keep_alive_tmo=10) four six disk sum
	on target "clear_target; serve_two_subsystems"
	four=$(on host connect "${options[@]}")
	six=$(on host connect "${options[@]}" "traddr=$TARGET_IP6" "nqn=$NQN-six")
	disk=$(on host disk_of "$four")
	on host check_data "$disk"
	sum=$(on host sum_of "$disk")

	kill_guest target
	capture_start
	boot target
	on host "wait_state $four connecting; wait_state $six connecting"
	on target "rdma_up; use_transport target; serve_two_subsystems"
	on host "wait_state $four live; wait_state $six live"
	expect_equal "the data from before the restart" "$(on host sum_of "$disk")" "$sum"
	on host "check_data $disk; check_data \$(disk_of $six)"
	capture_stop

	expect_served ours ours
	expect_transfer 4
	expect_transfer 6
	expect_marks 72 96
}

VM_DISK=16M
boot_fabric
on target serve_both

for ip in 4 6; do
	run_case "IPv$ip: nothing set" row $ip '' '' 0 0
	run_case "IPv$ip: host 72, port unset" row $ip 72 '' 72 72
	run_case "IPv$ip: host 72, port 96" row $ip 72 tos=96 72 96
	run_case "IPv$ip: host 72, port 0" row $ip 72 tos=0 72 0
	run_case "IPv$ip: host unset, fallback 96" row $ip '' 'tos=96 tos_policy=fallback' 0 96
	run_case "IPv$ip: host 72, fallback 96" row $ip 72 'tos=96 tos_policy=fallback' 72 72
	run_case "IPv$ip: host 96, require 96" row $ip 96 'tos=96 tos_policy=require' 96 96
	run_case "IPv$ip: host 72, require 96, is refused" refused $ip
	run_case "IPv$ip: two controllers keep their own marks" two_controllers $ip
	run_case "IPv$ip: a reset keeps the marks" after_reset $ip
done
run_case "IPv4 and IPv6: a restart of the target keeps the marks" after_restart
