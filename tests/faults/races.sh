# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2153
# Resets, disconnects and a vanishing port, each at $STEPS moments spread over a connect.
# They hit a second path, on port 2, which carries its share of the load. All runs in one guest.

share_variables STEPS

second_path() { connect "${OPTIONS[@]}" "traddr=$HOST_IP" trsvcid=4421; }

# poke CONTROLLER reset|delete: the kernel may refuse, or the controller be gone. A reset that it
# takes gets a line in /run/resets. One that a deletion then overtakes ends in ENETRESET.
poke() {
	local error
	if error=$(printf 1 2>&1 >"/sys/class/nvme/$1/$2_controller") || [[ $error == *'connection on reset'* ]]; then
		[[ $2 != reset ]] || echo "$1" >>/run/resets
	fi
}

only_the_load() {
	local path
	for path in /sys/class/nvme/*; do
		[[ $path == */"$CONTROLLER" ]] || { poke "${path##*/}" delete; return 1; }
	done
}

# race COMMAND RESETS: run it with each delay, in seconds, as its argument. It has to cause that many resets in all.
race() {
	local objects step start span delay
	need_load "traddr=$HOST_IP"
	echo round-robin >"/sys/block/${DISK#/dev/}/device/iopolicy"
	make_port 2 "$HOST_IP" addr_trsvcid=4421
	link_port 2
	objects=$(rdma_objects)

	start=${EPOCHREALTIME/./}
	second_path >/dev/null
	span=$((${EPOCHREALTIME/./} - start))
	wait_for 120 only_the_load

	: >/run/resets
	for ((step = 1; step <= STEPS; step++)); do
		delay=$((span * step / STEPS))
		printf -v delay %d.%06d $((delay / 1000000)) $((delay % 1000000))
		"$1" "$delay"
		wait_for 120 only_the_load
	done
	(($(wc -l </run/resets) >= $2)) || fail "the race had $(wc -l </run/resets) resets, not $2"
	expect_progress
	expect_objects "$objects"
	unlink_port 2
	rmdir "$NVMET/ports/2"
}

has_more_resets() { (($(wc -l </run/resets) > $1)); }

# The first reset that the kernel takes comes as the controller goes live, with a disconnect behind it.
reset_while_connecting() {
	local connecting resetting path before
	before=$(wc -l </run/resets)
	second_path >/dev/null &
	connecting=$!
	nap "$1"
	while :; do
		for path in /sys/class/nvme/*; do
			[[ $path == */"$CONTROLLER" ]] || poke "${path##*/}" reset
		done
		nap 0.02
	done &
	resetting=$!
	wait "$connecting"
	wait_for 120 has_more_resets "$before"
	wait_for 120 only_the_load
	kill "$resetting"
	wait "$resetting" || true
}

disconnect_while_reconnecting() {
	local controller
	controller=$(second_path)
	disk_of "$controller" >/dev/null
	poke "$controller" reset &
	nap "$1"
	disconnect "$controller"
	wait "$!" || true
}

unlink_while_connecting() {
	second_path &>/dev/null &
	nap "$1"
	unlink_port 2
	wait "$!" || true
	link_port 2
}

# The load has no other path here, so it would not outlive a scan that took the namespace for gone.
scan_and_reset_twice() {
	local first
	echo 1 >"/sys/class/nvme/$CONTROLLER/rescan_controller"
	poke "$CONTROLLER" reset &
	first=$!
	nap "$1"
	echo 1 >"/sys/class/nvme/$CONTROLLER/rescan_controller"
	poke "$CONTROLLER" reset
	wait "$first"
	wait_state "$CONTROLLER" live
}

# Besides, no admin command may reach a controller that is disabled.
run_race() {
	on host race "$@"
	if has_logged host 'CC.EN == 0'; then fail "a disabled controller was sent a command"; fi
}

run_races() {
	run_case "a reset and a disconnect race with a connect" run_race reset_while_connecting "$STEPS"
	run_case "a disconnect races with a reconnect" run_race disconnect_while_reconnecting 1
	run_case "the port's removal races with a connect" run_race unlink_while_connecting 0
	run_case "scans and resets of the only path race" run_race scan_and_reset_twice "$STEPS"
}
