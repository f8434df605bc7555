#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# nic, doctor and verify on interfaces that behave as the drivers of real NICs do.
# kernels: 6.12
# needs: kernel tools tests/diag
. "$(dirname "$0")/../diag/lib.sh"

PARAMETERS=/sys/module/dcb_nic/parameters
DROPS=$PARAMETERS/link_drops
TWO='{"name": "gold", "dscp": 26, "weight": 80}, {"name": "bulk", "dscp": 8, "weight": 20}'
APPLY=(nic apply dcb0 --file /tmp/setup.json)

# The settings as iproute2 reads them, on one line. In the tables, e, s and v are the algorithms.
dcb_state() {
	local entries tables
	entries=$(dcb -N app show dev dcb0 dscp-prio)
	tables=$(dcb ets show dev dcb0 prio-tc tc-bw tc-tsa && dcb pfc show dev dcb0 prio-pfc)
	tables=${tables//[0-7]:/} tables=${tables// ets/ e} tables=${tables//strict/s}
	tables=${tables//vendor/v} tables=${tables// off/ -} tables=${tables// on/ +}
	read -ra entries <<<"$entries ${tables//$'\n'/ }"
	echo "${entries[*]}"
}

# new_nic DRIVER CLASSES [DCB-COMMAND...]: dcb0 with those settings, which are left in BEFORE.
new_nic() {
	local command
	[[ ! -d /sys/module/dcb_nic ]] || rmmod dcb_nic
	modprobe dcb-nic "driver=$1"
	echo "{\"classes\": [$2]}" >/tmp/setup.json
	for command in "${@:3}"; do eval "dcb $command"; done
	echo 0 >"$DROPS"
	BEFORE=$(dcb_state)
}

# has_state DSCP-PRIO PRIO-TC TC-BW TC-TSA PRIO-PFC
has_state() {
	expect_equal "the settings" "$(dcb_state)" "dscp-prio $1 prio-tc $2 tc-bw $3 tc-tsa $4 prio-pfc $5"
}

undo_restores() {
	exits 0 nic undo dcb0
	expect_equal "after undo" "$(dcb_state)" "$BEFORE"
}

shared_lossless_priority() {
	local dscp entries=()
	for dscp in {0..63}; do entries+=("$dscp:$((dscp / 8))"); done
	new_nic mlx5_core '' "app add dev dcb0 dscp-prio ${entries[*]}" 'pfc set dev dcb0 prio-pfc 3:on'
	echo '{"ports": [{"portid": 1, "qos": {"dscp": "cs3", "tos_policy": "fallback"}}],
		"classes": [{"name": "gold", "dscp": "af31", "weight": 80}]}' >/tmp/setup.json
	refused 0 'port 1 and gold have one share between them, .* priority 3, which is lossless' \
		"${APPLY[@]}" --json
	expect_equal "the rest" "$(dcb_state)" "${BEFORE/tc-bw*prio-pfc/tc-bw 0 36 0 64 0 0 0 0 tc-tsa v e v e v v v v prio-pfc}"
	expect_match "the plan" "$OUT" '"drops_link": false'
	expect_equal "link drops" "$(<"$DROPS")" 0
	undo_restores
}

strict_notifications() {
	new_nic dcb-nic '{"name": "gold", "dscp": 26, "weight": 80}' 'app add dev dcb0 dscp-prio 26:3 48:6' \
		'ets set dev dcb0 prio-tc all:0 3:1 6:2 tc-tsa all:strict 0:ets 1:ets tc-bw all:0 0:50 1:50'
	exits 0 "${APPLY[@]}"
	has_state '26:3 48:6' '0 0 0 1 0 0 2 0' '56 44 0 0 0 0 0 0' 'e e s s s s s s' '- - - - - - - -'
	dcb ets set dev dcb0 prio-tc 7:3
	refused 0 'tc-bw stays as it is' nic undo dcb0
	has_state '26:3 48:6' '0 0 0 1 0 0 2 3' '56 44 0 0 0 0 0 0' 'e e s s s s s s' '- - - - - - - -'
}

lossless_vlan() {
	new_nic mlx5_core "$TWO" 'pfc set dev dcb0 prio-pfc 3:on'
	ip link add dcb0.5 link dcb0 type vlan id 5 egress-qos-map 0:3
	refused 1 'traffic on dcb0.5 has priority 3, which is lossless.*dscp-prio DSCP:3' "${APPLY[@]}"
	expect_equal "after the refusal" "$(dcb_state)" "$BEFORE"
}

older_mlx5() {
	new_nic mlx5_core "$TWO" 'ets set dev dcb0 tc-tsa 6:strict'
	echo 1 >"$PARAMETERS/strict_reads_100"
	BEFORE=$(dcb_state)
	refused 0 'mlx5_core takes the link down' "${APPLY[@]}" --pfc --dry-run
	expect_equal "link drops in a dry run" "$(<"$DROPS")" 0
	exits 0 "${APPLY[@]}" --pfc
	has_state '8:1 26:3' '1 0 2 3 4 5 6 7' '10 50 100 40 100 100 100 100' 'e e v e v v s v' '- + - + - - - -'
	expect_equal "link drops" "$(<"$DROPS")" 1
	exits 0 "${APPLY[@]}" --pfc --json
	expect_match "a second run" "$OUT" '"changes": \[\],.*"drops_link": false'
	undo_restores
}

ice_from_vlan_mode() {
	new_nic ice "$TWO" 'pfc set dev dcb0 prio-pfc 3:on' \
		'ets set dev dcb0 prio-tc 3:1 6:2 tc-tsa 1:ets tc-bw 0:50 1:50'
	refused 0 'ice takes the link down' "${APPLY[@]}"
	has_state '8:1 26:3' '0 1 2 3 4 5 6 7' '48 10 1 38 1 1 0 1' 'e e e e e e s e' '- - - + - - - -'
	echo 0 >"$DROPS"
	exits 0 "${APPLY[@]}"
	expect_equal "link drops in a second run" "$(<"$DROPS")" 0
	undo_restores
}

# The only entry has to go before its replacement can come, which resets ETS and PFC on the way.
ice_moves_an_entry() {
	new_nic ice '{"name": "gold", "dscp": 26, "weight": 300}' 'app add dev dcb0 dscp-prio 26:0' \
		'pfc set dev dcb0 prio-pfc 5:on' 'ets set dev dcb0 tc-tsa 6:strict'
	exits 0 "${APPLY[@]}"
	has_state '26:3' '0 1 2 3 4 5 6 7' '25 0 0 75 0 0 0 0' 'e e e e e e s e' '- - - - - + - -'
	undo_restores
}

# /tmp/root stands in for the sysfs and /proc of a machine with hardware.
hardware_root() {
	local device=sys/class/infiniband/mlx5_0 config=sys/kernel/config
	ROOT=/tmp/root
	rm -rf "$ROOT"
	put $device/device/uevent DRIVER=mlx5_core
	put $device/ports/1/gid_attrs/ndevs/0 dcb0
	put $config/nvmet/ports/1/addr_trtype rdma
	put $config/nvmeqos_target/ports/1/tos 104
}

# answer TEXT: nic apply on a terminal.
answer() { script -qec "nvmeqos ${APPLY[*]} --pfc --root /tmp/root" /dev/null <<<"$1"; }

asks_first() {
	new_nic mlx5_core "$TWO"
	hardware_root
	put sys/class/nvme/nvme0/transport rdma
	expect_failure '1 controller is live. Go on\?.*nothing was changed' answer ''
	expect_equal "after no" "$(dcb_state)" "$BEFORE"
	answer y >/dev/null
	expect_equal "link drops after yes" "$(<"$DROPS")" 1
	# A script is not asked.
	exits 0 nic undo dcb0 --root /tmp/root </dev/null
	expect_equal "after undo" "$(dcb_state)" "$BEFORE"
}

# both_name CHECKS REGEX NIC-STATUS: doctor and nic apply.
both_name() {
	exits 1 doctor --root /tmp/root
	expect_equal "the checks" "$(grep -oP '^\[\K[a-z-]+' <<<"$OUT")" "${1// /$'\n'}"
	expect_match "doctor" "$OUT" "$2"
	refused "$3" "$2" "${APPLY[@]}" --root /tmp/root --dry-run
}

other_owners() {
	new_nic mlx5_core "$TWO" 'app add dev dcb0 dscp-prio 26:3' 'pfc set dev dcb0 prio-pfc 3:on'
	echo 0x0c >"$PARAMETERS/dcbx" # CEE and IEEE, and neither HOST nor LLD_MANAGED
	hardware_root
	both_name dcbx-owner 'firmware negotiates DCB.*dcb dcbx set dev dcb0 host ieee' 1
	dcb dcbx set dev dcb0 host ieee
	put proc/7/comm lldpad
	put sys/class/infiniband/mlx5_0/tc/1/traffic_class 'Global tclass=106'
	both_name 'device-overrides dcbx-owner' 'lldpad is running' 0
	expect_match "nic apply" "$ERR" 'tc/1/traffic_class of mlx5_0 says .Global tclass=106.*echo -1'
	new_nic qede "$TWO"
	hardware_root
	both_name no-dscp 'its driver, qede, refuses DSCP entries' 1
}

# verifies DSCP REGEX: on the output of verify, followed by its status.
verifies() {
	local output status=0
	output=$(nvmeqos verify --root /tmp/root -i dcb0 --seconds 0.3 --dscp "$1" 2>&1) || status=$?
	[[ "$output status $status" =~ $2 ]]
}

# The interface's own counter stands in for that of RDMA packets, and its traffic has DSCP 0.
by_counters() {
	local counters=/tmp/root/sys/class/infiniband/mlx5_0/ports/1/counters
	new_nic mlx5_core '' 'app add dev dcb0 dscp-prio 0:2 26:3'
	hardware_root
	ip -batch - <<<$'address add 198.51.100.1/24 dev dcb0\nlink set dcb0 arp off up'
	refused 1 'bypasses the capture' verify --root /tmp/root -i dcb0 --seconds 0.1 --dscp 0 --json
	expect_match "without a counter" "$OUT" '"rdma_packets_sent": null.*does not count the RDMA packets'
	mkdir "$counters"
	ln -s /sys/class/net/dcb0/statistics/tx_packets "$counters/port_xmit_packets"
	while :; do echo; done >/dev/udp/198.51.100.2/9 &
	wait_for 60 verifies 0 'by its counters: ok: .* packets on priority 2 .*status 0'
	wait_for 60 verifies 26 'by its counters: mismatch: .* 0 packets on priority 3 .*status 1'
	kill $!
}

boot host
share_variables PARAMETERS DROPS TWO APPLY
run_case "DSCPs that share the lossless priority stay on it" on host shared_lossless_priority
run_case "a strict class stays, and undo keeps a later change" on host strict_notifications
run_case "trust in DSCP is refused under a lossless VLAN" on host lossless_vlan
run_case "mlx5: converges when a strict class reads as 100%" on host older_mlx5
run_case "ice: from VLAN mode and back" on host ice_from_vlan_mode
run_case "ice: moving the only entry" on host ice_moves_an_entry
run_case "a terminal is asked before the link drops" on host asks_first
run_case "firmware, lldpad, a forced class and qede are named" on host other_owners
run_case "verify goes by the counters of each priority" on host by_counters
