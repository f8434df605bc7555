# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Cases of kernel.sh: parse, connect, show, retag and rule.

pick() {
	shift $((RANDOM % $#))
	PICKED=$1
}

# Sets STRING. The guest has no route to these addresses, so a connect ends at once, after parsing.
random_string() {
	local count
	pick 198.51.100.7 2001:DB8:ff::0:1 fe80::7%lo
	STRING=transport=rdma,traddr=$PICKED,nqn=$NQN
	for ((count = RANDOM % 5; count >= 0; count--)); do
		pick , , ', ' $'\n' $'\r\n' ,,
		STRING+=$PICKED
		pick {tos,dscp}={-1,0,8,0x20,010,63,ef,255,256} TOS=96 trsvcid={0,1,04420,65535,65536} \
			queue_size={15,16,0x400,1025} nr_{io,write,poll}_queues={-1,0,1,64} \
			{keep_alive,ctrl_loss,fast_io_fail}_tmo={-7,-1,0,30,2147483648} reconnect_delay={0,1,600} \
			{duplicate_connect,disable-sqflow,discovery}{,=0,=yes} hdr_digest host_iface=lo \
			hostnqn={a,b,'c d',é,"$HOST_NQN"} hostid={"$HOST_ID","${HOST_ID//-/}",123} \
			nqn={"$LONGEST"{,x},nqn.2014-08.org.nvmexpress.discovery} host_traddr={198.51.100.8,fe80::8%lo}
		STRING+=$PICKED
	done
}

send_string() { printf %s "$1" 2>/tmp/error >/dev/nvme-fabrics; }

send_all() {
	local string
	# What a string that the parser rejects looks like.
	send_string "transport=rdma,traddr=198.51.100.7,nqn=$NQN,tos=-1" || true
	expect_match "the error" "$(</tmp/error)" 'Invalid argument'
	while read -r string; do
		if send_string "$string"; then fail "connected with $string"; fi
		read -r REPLY </tmp/error
		expect_match "the error for $string" "$REPLY" 'unreachable|No route|No such device|Cannot assign'
	done <"$SHARE/strings"
}

generated_strings() {
	local count=0 status LONGEST
	printf -v LONGEST %0222d 0
	new_root
	RANDOM=${#KERNEL} # other strings for each kernel
	while ((count < 200)); do
		random_string
		status=0
		tool connect --dry-run --force "$STRING" 2>/dev/null || status=$?
		((status == 0 || status == 2)) || fail "status $status for $STRING"
		count=$((count + (status == 0)))
	done >"$SHARE/strings"
	TIMEOUT=900 on host send_all
}

# connected OPTION...: sets CONTROLLER.
connected() {
	exits 0 connect -t rdma -a "$HOST_IP" -n "$NQN" "$@"
	expect_match "the output" "$OUT" '^(nvme[0-9]+): connected'
	CONTROLLER=${BASH_REMATCH[1]}
}

use_disk() {
	local disk
	disk=$(disk_of "$1")
	check_data "$disk"
}

# expect_queues SIDE FIELDS EXPECTED: the distinct values in the last `show --json`.
expect_queues() { expect_json "[.queues[] | select(.side == \"$1\") | [$2]] | unique" "$3"; }

connect_show_retag() {
	on host serve "$HOST_IP"
	exits 0 port set 1 --dscp cs3
	connected --tos 0110 -i 2
	exits 0 show --json
	expect_json '.controllers | map([.name, .state, .tos, .hostnqn])' "[[\"$CONTROLLER\",\"live\",72,\"$HOST_NQN\"]]"
	expect_queues host .qid,.kind '[[0,"admin"],[1,"io"],[2,"io"]]'
	expect_queues host .controller,.asked_tos,.qp_tos,.peer_addr,.peer_port "[[\"$CONTROLLER\",72,72,\"$HOST_IP\",4420]]"
	expect_queues target .portid,.peer_tos,.asked_tos,.qp_tos,.hostnqn "[[1,72,96,96,\"$HOST_NQN\"]]"

	exits 0 retag "$CONTROLLER" --dscp af31
	exits 0 show
	expect_match "the tables" "$OUT" "$HOST_IP:4420 +listening +96/24 +override.*$CONTROLLER +2 +io +$HOST_IP:4420 +104/26 +104/26"
	exits 0 port set 1 --dscp af31 --tos-policy require
	refused 1 'target refused tos 32.*old mark is back \(tos 104' retag "$CONTROLLER" --tos 32
	on host use_disk "$CONTROLLER"
	exits 0 port remove 1
	on host test ! -e "$QOS_TARGET/ports/1"
}

connect_errors() {
	local base=transport=rdma,traddr=$HOST_IP,nqn=$NQN
	on host serve "$HOST_IP"
	refused 1 'refused the connection.*no port listens' connect "$base" -s 4421
	refused 1 'no such subsystem.*nvme discover' connect "$base" -n nqn.typo
	refused 1 'no route to it' connect "$base" -a 198.51.100.7
	refused 1 'host_traddr 198.51.100.8 is on no RDMA device' connect "$base" -w 198.51.100.8
	if [[ $KERNEL == 6.1 ]]; then
		refused 1 'kernel has no NVMe authentication' connect "$base" -i 1 -S "$KEY"
		on host no_controllers
	fi
	refused 1 'no interface "eth9"' connect "$base" -a fe80::1%eth9
	connected -i 1
	refused 1 'already connected.*--duplicate-connect' connect "$base" --tos 96
	# The kernel would refuse this NQN with the id from /etc/nvme, which is now in use.
	connected -i 1 --hostnqn nqn.2026-12.org.example:other
	exits 0 port set 1 --tos 96 --tos-policy require
	refused 1 'policy is require.*this mark: tos 72' connect "$base" -D --tos 72
	on host set_attributes "$NVMET/subsystems/$NQN" attr_allow_any_host=0
	refused 1 'does not allow this host' connect "$base" -D --tos 96
}

rules() {
	on host serve "$HOST_IP"
	exits 0 rule set storage --traddr "$HOST_IP" --subsysnqn nqn.other --dscp af31 --admin-dscp cs6
	exits 0 rule set storage --subsysnqn ''
	exits 0 rule set all --dscp cs1
	connected -i 1
	expect_match "the output" "$OUT" 'tos 104.*, from rule storage$'
	exits 0 rule remove all
	exits 0 show --json
	expect_json '.rules | map([.name, .subsysnqn, .tos, .read_tos])' '[["storage","",104,-1]]'
	expect_queues host .kind,.qp_tos '[["admin",192],["io",104]]'
	exits 0 rule remove storage
	on host test ! -e "$QOS_HOST/rules/storage"
}
