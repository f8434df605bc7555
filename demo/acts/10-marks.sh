# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The operator of the target chooses the mark, and the capture shows it.

describe_marks() {
	local tos text=
	for tos; do
		text+="${text:+, }TOS $tos (DSCP $((tos >> 2)))"
	done
	echo "${text:-no packets}"
}

# show_marks TITLE FROM-HOST FROM-TARGET: move data through nvme0, and read the capture.
show_marks() {
	local disk from_host from_target
	disk=$(on host disk_of nvme0)
	capture_start
	on host check_data "$disk"
	capture_stop
	echo "  wrote 132 KiB to $disk, read the same back, and captured the cable"
	read -ra from_host <<<"$(marks host)"
	read -ra from_target <<<"$(marks target)"
	result "$1: host to target" "$(describe_marks "$2")" "$(describe_marks "${from_host[@]}")"
	result "$1: target to host" "$(describe_marks "$3")" "$(describe_marks "${from_target[@]}")"
}

on target serve

act "The host asks for TOS 72. A port with no mark of its own mirrors it, as stock Linux does"
type_in host nvmeqos connect -t rdma -a "$TARGET_IP" -s 4420 -n "$NQN" --tos 72
show_marks "host 72, port unset" 72 72
on host disconnect_all

act "The target's operator gives the port TOS 96, and the same host connects again"
type_in target nvmeqos port set 1 --tos 96
type_in host nvmeqos connect -t rdma -a "$TARGET_IP" -s 4420 -n "$NQN" --tos 72
show_marks "host 72, port 96" 72 96
type_in target nvmeqos show
