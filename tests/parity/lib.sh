# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the parity tests share. One guest is both host and target, and each case starts
# with the subsystem $NQN and no port. All but after_case run in the guest.
. "$(dirname "${BASH_SOURCE[0]}")/../faults/lib.sh"

OPTIONS+=("traddr=$HOST_IP" nr_io_queues=1)
TRACING=/sys/kernel/tracing
share_variables TRACING

after_case() { on host start_over; }

# set_up rxe|siw [DISK]
set_up() {
	both_sides "$1"
	mount -t tracefs tracefs "$TRACING"
	make_subsystem "$NQN" "${2-}"
}

start_over() {
	local link
	stop_load
	disconnect_all
	for link in "$NVMET"/ports/*/subsystems/*; do
		if [[ -L $link ]]; then rm "$link"; fi
	done
	remove_directories "$NVMET"/ports/* "$QOS_TARGET"/ports/*
	[[ -z $(<"$TRACING/set_event") ]] || : >"$TRACING/set_event"
}

# listen [ATTRIBUTE=VALUE...]: offer $NQN on port 1.
listen() {
	make_port 1 "$HOST_IP" "$@"
	link_port 1
}

# attach [OPTION...]: connect, and set CONTROLLER and DISK.
attach() {
	CONTROLLER=$(connect "${OPTIONS[@]}" "$@")
	DISK=$(disk_of "$CONTROLLER")
}

# expect_file PATH CONTENT
expect_file() { expect_equal "$1" "$(<"$1")" "$2"; }

file_is() { [[ -e $1 && $(<"$1") == "$2" ]]; }

# expect_controller ATTRIBUTE CONTENT
expect_controller() { expect_file "/sys/class/nvme/$CONTROLLER/$1" "$2"; }

# expect_identify FIELD VALUE: in the Identify Controller data.
expect_identify() {
	local data
	data=$(nvme id-ctrl "/dev/$CONTROLLER")
	[[ $data =~ $'\n'$1\ +:\ ([^$'\n']*) ]] || fail "no $1 in: $data"
	expect_equal "$1" "${BASH_REMATCH[1]}" "$2"
}

# trace EVENT...: record only these, from now on.
trace() {
	: >"$TRACING/trace"
	echo "$*" >"$TRACING/set_event"
}

expect_traced() { grep -qE -- "$1" "$TRACING/trace" || fail "'$1' is not in: $(tail -n 40 "$TRACING/trace")"; }

# round_trip BYTES: write so many in one call, and read them back in one.
round_trip() {
	head -c "$1" /dev/urandom >/tmp/sample
	dd if=/tmp/sample of="$DISK" bs="$1" oflag=direct status=none
	dd if="$DISK" bs="$1" count=1 iflag=direct status=none | cmp - /tmp/sample
}

# A round trip from each CPU that is online. One that cannot go offline has no such file.
use_each_cpu() {
	local cpu
	for cpu in /sys/devices/system/cpu/cpu[0-9]*; do
		! file_is "$cpu/online" 0 || continue
		taskset -pc "${cpu##*cpu}" "$BASHPID" >/dev/null
		round_trip 8192
	done
}

reset_controller() { echo 1 >"/sys/class/nvme/$CONTROLLER/reset_controller"; }
