#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# verify on real traffic, a mark through VXLAN, and the split that nic apply makes with HTB.
# kernels: 6.12
# guests: 2
# needs: modules tools
. "$(dirname "$0")/lib.sh"

# In the host: connect, and print the disk's path.
attach() {
	local controller
	controller=$(connect keep_alive_tmo=120 nr_io_queues=1 "$@")
	disk_of "$controller"
}

keep_reading() { while :; do dd if="$1" of=/dev/null bs=4K count=500 iflag=direct status=none; done; }

# In the target, whose port has tos 96, while a host with tos 72 reads.
verify_live() {
	local capture=(verify -i eth0 --count 200 --seconds 120)
	exits 0 "${capture[@]}" --json
	expect_json '[.flows[] | [.source, .marks[].tos, .verdict]] | unique' \
		"[[\"$HOST_IP\",72,\"ok\"],[\"$TARGET_IP\",96,\"ok\"]]"
	set_port_qos 1 tos=104
	refused 1 'have DSCP 24; port 1 queue 1 says 26' "${capture[@]}"
	finds stale-queues '2 live queues'
}

live() {
	local disk job
	on target set_port_qos 1 tos=96
	capture_start
	disk=$(on host attach tos=72)
	job=$(on_bg host keep_reading "$disk")
	on target verify_live
	signal_job "$job"
	capture_stop
	# The cable's own record, with the CM's packets in it, against tcpdump's reading of it.
	exits 0 verify "$PCAP" --from "$TARGET_IP" --tos 96 --json
	expect_json '[.flows[].packets] | add' "$(packets target | wc -l)"
}

# The classes are in a file and not in the target, so that HTB alone makes the split.
write_classes() {
	echo "{\"classes\": [{\"name\": \"default\", \"weight\": 1}, $1]}" >/tmp/classes.json
}

htb_changes() {
	local apply=(nic apply --file /tmp/classes.json)
	write_classes '{"name": "gold", "dscp": 24, "weight": 50}, {"name": "old", "dscp": 46}'
	tc qdisc add dev eth0 root handle 1: htb
	refused 1 'a qdisc that nvmeqos did not make \(htb 1:\)' "${apply[@]}" --rate 1G
	exits 0 nic undo
	tc qdisc del dev eth0 root handle 1:
	refused 1 'does not report its speed' "${apply[@]}"
	exits 0 "${apply[@]}" --rate 100G
	write_classes '{"name": "gold", "dscp": 24, "weight": 80}, {"name": "bulk", "dscp": 8, "weight": 20}'
	exits 0 "${apply[@]}" --rate 8mbit
	expect_equal "the classes" "$(tc class show dev eth0 | cut -d' ' -f3 | sort | paste -sd' ')" \
		'4e51:1 4e51:108 4e51:118 4e51:2'
	# As if it had been killed between a class and its last filter.
	tc filter del dev eth0 parent 4e51: pref 18
	exits 0 "${apply[@]}" --json
	expect_json '[.changes[] | .setting, .from]' '["htb dscp 8",0]'
	exits 0 "${apply[@]}"
	expect_match "a second run" "$OUT" 'nothing to change'
}

# In the host. read_both GOLD-DISK BULK-DISK
read_both() {
	fio --ioengine=libaio --direct=1 --rw=read --bs=16k --iodepth=64 --size=4m --exitall --thread \
		--clocksource=clock_gettime --name=gold --filename="$1" --name=bulk --filename="$2" >/dev/null
}

# One reader uses IPv4 and one IPv6. They are alike but for their marks.
htb_split() {
	local gold bulk share
	on target "set_port_qos 1; htb_changes"
	gold=$(on host attach tos=96)
	bulk=$(on host attach tos=32 "traddr=$TARGET_IP6" "nqn=$NQN-six")
	capture_start
	on host read_both "$gold" "$bulk"
	capture_stop
	# Of the RDMA WRITEs' middle packets, from when both have begun until gold's last.
	share=$(packets target | awk '$4 == 7 {
		begun[$2] = 1
		if (begun[96] && begun[32]) { all++; if ($2 == 96) { gold++; window = all } }
	} END { print (window >= 200 ? int(100 * gold / window + 0.5) : "too few packets") }')
	echo "gold's share of the wire: $share%"
	# Unshaped it is 50. On a busy machine gold runs dry now and then, and bulk borrows.
	expect_match "gold's share" "$share" '^(6[5-9]|[78][0-9])$'
	on host disconnect_all
	on target exits 0 nic undo
	expect_match "the qdisc after undo" "$(on target tc qdisc show dev eth0)" '^qdisc [a-z_]+ 0: root'
}

# In each guest: a VLAN in a tunnel, on 198.51.100.0/24.
make_tunnel() {
	local own=1 peer=$TARGET_IP
	[[ ${GUEST-} == host ]] || own=2 peer=$HOST_IP
	rdma link delete rxe0
	ip -batch - <<-END
		link add vx0 up type vxlan id 5 remote $peer dstport 4789
		link add vx0.7 link vx0 up type vlan id 7
		address add 198.51.100.$own/24 dev vx0.7
	END
	rdma_up rxe vx0
}

fix_tunnel() {
	finds tunnel-tos 'lacks .tos inherit'
	take_advice
	exits 0 doctor
	expect_match "the path" "$OUT" 'vx0.7 \(vlan\) -> vx0 \(vxlan\) -> eth0'
}

# tunnel_session STATUS: what verify says of the target's packets.
tunnel_session() {
	capture_start
	on host "attach traddr=198.51.100.2 >/dev/null; disconnect_all"
	capture_stop
	exits "$1" verify "$PCAP" --from 198.51.100.2 --tos 96 --json
}

tunnel() {
	on target clear_target
	on_each 'host target' make_tunnel
	on target "serve 198.51.100.2; set_port_qos 1 tos=96"
	tunnel_session 1
	expect_match "the cause" "$ERR" 'DSCP 24 is inside VXLAN, whose outer header has DSCP 0'
	on target fix_tunnel
	tunnel_session 0
	expect_json '[.flows[].outer_dscps[]] | unique' '[24]'
}

after_case() { on host disconnect_all; }

boot_fabric
on target "serve; make_subsystem $NQN-six; make_port 2 $TARGET_IP6; link_port 2 $NQN-six"
run_case "verify: live, and the cable's capture" live
run_case "nic: HTB splits the wire 80 to 20" htb_split
run_case "doctor and verify: VXLAN without tos inherit" tunnel
