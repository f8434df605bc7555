#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the target tells a NIC of a connection, and how it bears with a slow or failing one.
# kernels: 6.12
# other kernels: no
# needs: modules tests/nics
. "$(dirname "$0")/rig.sh"

VLAN_IP=198.51.100.1
TARGET_PARAMETERS=/sys/module/nvmeqos_target/parameters
share_variables VLAN_IP TARGET_PARAMETERS

after_case() { on host 'disconnect_all; set_port_qos 1'; }

# Socket priority 2, which tos 104 gives, goes to VLAN priority 3, and 6, of tos 48, to 5.
set_up() {
	/sbin/modprobe 8021q
	ip link add link eth0 name vlan7 up type vlan id 7 egress-qos-map 2:3 6:5
	ip address add "$VLAN_IP/24" dev vlan7
	plug qedr
	use_transport target ours use_srq=1 srq_size=256
	use_transport host ours
	HOST_IP=$VLAN_IP offer
}

take_on_vlan() { take "traddr=$VLAN_IP" "$@"; }

# replies PORT-SETTING HOST-TOS TOS SERVICE-LEVEL
replies() {
	local told
	on host set_port_qos 1 "$1"
	on host take_on_vlan "tos=$2"
	told=$(on host dmesg -ct | sed -n 's/.*QP of nvmeqos_target: \(.*\), RNR.*/\1/p' | sort -u)
	expect_equal "what the target's QPs were told" "$told" "tos $3, service level $4"
}

# 12 stands for 0.64 ms, and 0 for 655 ms.
short_rnr_timer() {
	take_on_vlan
	expect_match "the log" "$(dmesg -ct)" 'QP of nvmeqos_target: [^:]*, RNR timer 12'
}

spoil_a_read() {
	take_on_vlan
	echo 1 >"$RIG/bad_write_keys"
	dd if="$DISK" of=/dev/null bs=4k count=1 iflag=direct status=none &
	wait_for 60 has_closed_a_queue
	echo 0 >"$RIG/bad_write_keys"
	wait "$!"
}

has_closed_a_queue() { [[ $(dmesg -t) == *'closing queue'* ]]; }

failed_write() {
	on host spoil_a_read
	expect_log host 'closing queue .*: a transfer failed: remote access error'
}

# The stock host opens all its queues before it sends Connect on any. Each of its 6 takes
# 0.7 s on either side here, so the first waits for 7 s.
slow_queues() {
	local start=$SECONDS controller
	use_transport host stock
	echo 700 >"$RIG/qp_delay_ms"
	echo 5 >"$TARGET_PARAMETERS/connect_timeout"
	controller=$(connect "traddr=$VLAN_IP" queue_size=16 keep_alive_tmo=600 \
		nr_io_queues=2 nr_write_queues=2 nr_poll_queues=2)
	((SECONDS - start > 7)) || fail "the queues were not slow"
	expect_equal "the queues" "$(<"/sys/class/nvme/$controller/queue_count")" 7
	check_data "$(disk_of "$controller")"
}

boot host
on host set_up
run_case "replies keep the service level of the host's mark" replies tos=-1 104 104 3
run_case "a port's mark sets their service level" replies tos=48 104 48 5
run_case "it does so for a host without a mark" replies tos=104 0 104 3
run_case "a host waits only briefly for an empty SRQ" on host short_rnr_timer
run_case "a failed RDMA WRITE is logged with its own status" failed_write
run_case "I/O queues wait for their slow siblings" on host slow_queues
