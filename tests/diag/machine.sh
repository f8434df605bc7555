#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# devices, plan, doctor and nic's DCB in one guest. Each fix that doctor offers is run.
# kernels: 6.12
# needs: modules tools tests/diag
. "$(dirname "$0")/lib.sh"

NIC_IP=198.51.100.1

devices() {
	exits 0 devices --json
	expect_json '.devices[] | [.name, .driver, .ports[0].link_layer, .ports[0].mtu,
		.limits.num_comp_vectors, .tunnel_offloads.status,
		(.ports[0].gids[] | select(.gid == "::ffff:192.0.2.1") | .type, .netdev)]' \
		'["rxe0","rxe","Ethernet",4096,2,"not supported","RoCE v2","eth0"]'
}

# new_device NETDEV ADDRESS [TARGET-PARAMETER...]: port 1 there, on a new rxe0.
new_device() {
	unlink_port 1
	rdma link delete rxe0
	rdma link add rxe0 type rxe netdev "$1"
	(($# == 2)) || use_transport target ours "${@:3}"
	echo "$2" >"$NVMET/ports/1/addr_traddr"
	link_port 1
}

# Enough that each side's CQ pool has to grow.
plan_own_receives() {
	plan_matches 7 'nr_io_queues=2 nr_write_queues=2 nr_poll_queues=1' --queues 4 --poll-queues 1
}

plan_srq() {
	new_device eth0 "$HOST_IP" use_srq=1 srq_size=256
	plan_matches 2 queue_size=50 --depth 50 --srq-size 256
}

stock_target() {
	unlink_port 1
	use_transport target stock
	link_port 1
	finds stock-module "a port's tos does nothing"
	unlink_port 1
	take_advice
	link_port 1
	exits 0 doctor
}

default_tos() {
	local dir=/sys/kernel/config/rdma_cm/rxe0
	mkdir "$dir"
	echo 106 >"$dir/ports/1/default_roce_tos"
	rmdir "$dir"
	set_port_qos 1 tos=96
	connect "traddr=$HOST_IP" keep_alive_tmo=120 >/dev/null
	finds default-tos 'rxe0 is tos 106.*"not set" is not 0'
	[[ ! -e $dir ]] || fail "doctor left $dir behind"
	take_advice
	exits 0 doctor
}

classes() {
	set_port_qos 1 tos=96
	mkdir "$QOS_TARGET/classes/gold"
	set_attributes "$QOS_TARGET/classes/gold" dscp=26
	finds class-unused 'DSCP 26 .* matches no port and no live queue'
	take_advice
	connect "traddr=$HOST_IP" keep_alive_tmo=120 tos=104 >/dev/null
	set_attributes "$QOS_TARGET/classes/gold" max_iops=8
	finds ceiling-timeout 'live queues hold 256 commands, which take 32 s'
	take_advice
	exits 0 doctor
}

# The DCB settings, by iproute2.
dcb_state() {
	local object
	for object in app ets pfc; do dcb -j "$object" show dev dcb0; done |
		jq -sc 'add | [(.dscp_prio // [] | sort), .prio_tc, .tc_bw, .tc_tsa[:4], (.prio_pfc | indices(true))]'
}

two_classes() {
	mkdir "$QOS_TARGET"/classes/{gold,bulk}
	set_attributes "$QOS_TARGET/classes/gold" dscp=26 weight=80
	set_attributes "$QOS_TARGET/classes/bulk" dscp=8 weight=20
}

dcb_apply_and_undo() {
	local before
	two_classes
	dcb app add dev dcb0 dscp-prio 26:0 48:6
	dcb pfc set dev dcb0 prio-pfc 6:on
	before=$(dcb_state)
	exits 0 nic apply dcb0 --pfc --dry-run
	expect_match "the change" "$OUT" 'dscp-prio 26 +0 +-> +3 +\(gold\)'
	expect_equal "after --dry-run" "$(dcb_state)" "$before"

	exits 0 nic apply dcb0 --pfc
	expect_equal "after apply" "$(dcb_state)" \
		'[[[8,1],[26,3],[48,6]],[0,1,0,2,0,0,0,0],[50,10,40,0,0,0,0,0],["ets","ets","ets","strict"],[1,3,6]]'
	exits 0 nic show dcb0 --pfc --json
	expect_json '.interfaces[] | [.method, .trust, .settings["dscp-prio 26"], .changes]' '["dcb","dscp",[3],[]]'

	set_attributes "$QOS_TARGET/classes/bulk" dscp=16
	exits 0 nic apply dcb0
	exits 0 nic undo dcb0
	expect_equal "after two applies and an undo" "$(dcb_state)" "$before"
	dcb app del dev dcb0 dscp-prio 26:0 48:6
	dcb pfc set dev dcb0 prio-pfc all:off
}

dcb_refusals() {
	local before parameters=/sys/module/dcb_nic/parameters
	two_classes
	before=$(dcb_state)
	set_attributes "$parameters" refuse_pfc=1
	refused 1 'setting PFC: Input/output error.*as they were' nic apply dcb0 --pfc
	set_attributes "$parameters" refuse_pfc=0 ignore_pfc=1
	refused 1 'prio-pfc .* reads back as all:off.*as they were' nic apply dcb0 --pfc
	set_attributes "$parameters" ignore_pfc=0
	dcb dcbx set dev dcb0 lld-managed ieee
	refused 1 'firmware negotiates' nic apply dcb0
	dcb dcbx set dev dcb0 host ieee
	expect_equal "after the refusals" "$(dcb_state)" "$before"
	refused 1 'no DCB' nic apply eth0 --method dcb
}

trust_and_pfc() {
	ip -batch - <<<"address add $NIC_IP/24 dev dcb0"$'\nlink set dcb0 up'
	new_device dcb0 "$NIC_IP"
	set_port_qos 1 tos=104
	finds trust-pcp 'trusts VLAN priority, and the traffic is untagged'
	take_advice
	finds no-pfc 'DSCP 26 maps to priority 3, which has no PFC'
	take_advice
	exits 0 doctor
	expect_match "the path" "$OUT" 'rxe0 \(soft RoCE\) -> dcb0 -> priority 3, PFC on'
}

# A directory stands in for the sysfs of a NIC that does RDMA in hardware.
hardware_nic() {
	local device=/tmp/root/sys/class/infiniband/mlx5_0
	mkdir -p "$device"/{device,ports/1/gid_attrs/ndevs}
	echo eth0 >"$device/ports/1/gid_attrs/ndevs/0"
	refused 1 'mlx5_0 handles RDMA in hardware.*bypasses the capture' \
		verify --root /tmp/root -i eth0 --seconds 0.1
	refused 1 'bypasses qdiscs' nic apply --root /tmp/root eth0 --method htb
}

tidy_up() {
	disconnect_all
	remove_directories "$QOS_TARGET"/classes/{gold,bulk} "$QOS_TARGET/ports/1"
}

after_case() { on host tidy_up; }

boot host
share_variables NIC_IP
on host "both_sides; modprobe dcb-nic; serve $HOST_IP"
run_case "devices: soft RoCE" on host devices
run_case "plan: what the modules allocate" on host plan_own_receives
run_case "plan: with shared receive queues" on host plan_srq
run_case "doctor: the stock target" on host stock_target
run_case "doctor: default_roce_tos" on host default_tos
run_case "doctor: an unused class, and a low ceiling" on host classes
run_case "nic: DCB is applied and undone" on host dcb_apply_and_undo
run_case "nic: DCB that fails changes nothing" on host dcb_refusals
run_case "doctor: trust in VLAN priority, and no PFC" on host trust_and_pfc
run_case "verify and nic: hardware RDMA bypasses the kernel" on host hardware_nic
