# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # jq's variables
# Cases of kernel.sh: apply, diff and save.

FILE=$SHARE/setup.json

# write_setup [FILTER]: the sample file, for this guest, changed by the filter.
write_setup() {
	[[ ${DISK-} ]] || DISK=$(on host make_disk disk)
	sed "s|127.0.0.1|$HOST_IP|; s|/dev/nullb0|$DISK|; s|nqn.2026-12.org.example:a|$NQN|" "${SAMPLE:-$DATA/target.json}" |
		jq --arg key "$KEY" "${1:-.}" >"$FILE"
}

# A queue that reconnects gets a new QP number.
queue_pairs() { tool show --json | jq -c '[.queues[].qpn] | if length > 0 then . else error("no queues") end'; }

applies() {
	local queues
	write_setup
	exits 0 apply "$FILE"
	connected -i 1
	queues=$(queue_pairs)
	exits 0 apply --prune --json "$FILE"
	expect_json .changes '[]'

	# The DSCPs change places, the host changes class, and a second subsystem comes and goes.
	write_setup '.classes[0].dscp = 8 | .classes[1].dscp = 26 | .classes[0].hosts = .classes[2].hosts
		| .classes[2].hosts = [] | .ports[0].qos.tos = 104
		| .subsystems += [.subsystems[0] | .nqn = "second"] | .ports[0].subsystems += ["second"]'
	exits 0 apply "$FILE"
	exits 0 diff --prune "$FILE"
	write_setup 'del(.classes)'
	exits 0 apply --prune "$FILE"
	expect_equal "what is left" "$(on host "cd $NVMET; echo subsystems/* $QOS_TARGET/classes/*")" \
		"subsystems/$NQN $QOS_TARGET/classes/default"
	expect_equal "the queues" "$(queue_pairs)" "$queues"
	on host use_disk "$CONTROLLER"
}

addresses() {
	local queues job
	write_setup 'del(.classes)'
	exits 0 apply "$FILE"
	connected -i 1
	queues=$(queue_pairs)
	on host 'ip link add late type dummy; ip link set late up; ip address add 203.0.113.1/24 dev late'
	write_setup 'del(.classes) | .ports[0].addr.traddr = "203.0.113.1"'
	refused 1 'on late, which has no RDMA device.*rdma link add rxe1 type rxe netdev late' apply "$FILE"

	write_setup 'del(.classes) | .ports += [.ports[0] | .portid = 2 | .addr = {trtype: "rdma", traddr: "2001:db8:1::1"}]'
	job=$(on_bg host nvmeqos apply --wait 150 "$FILE")
	wait_for 100 grep -qs 'waiting.*2001:db8:1::1 is on no interface' "$SHARE/$job.err"
	on host 'ip address add 2001:db8:1::1/64 dev late; rdma link add rxe1 type rxe netdev late'
	OUT=$(wait_job "$job")
	expect_match "the changes" "$OUT" "add subsystem $NQN of port 2"
	expect_equal "the queues" "$(queue_pairs)" "$queues"
	on host "unlink_port 2; rdma link delete rxe1; ip link delete late"
}

rolls_back() {
	local before queues
	# The last write fails: port 2 cannot listen on all addresses beside port 1.
	local clash='.ports += [.ports[0] | .portid = 2 | .addr.traddr = "0.0.0.0"]'
	write_setup 'del(.classes)'
	exits 0 apply "$FILE"
	connected -i 1
	queues=$(queue_pairs)
	before=$(tool save)
	write_setup "del(.classes) | .ports[0].qos.tos = 0 | .subsystems += [.subsystems[0] | .nqn = \"second\"] | $clash"
	refused 1 'of port 2: something else listens.*as it was before' apply "$FILE"
	expect_equal "the queues" "$(queue_pairs)" "$queues"

	# This time the port and the namespace are out of service when it fails.
	on host disconnect_all
	write_setup "del(.classes) | .ports[0].addr.trsvcid = 4421 | .subsystems[0].namespaces[0].device.uuid = \"$HOST_ID\" | $clash"
	refused 1 'as it was before' apply "$FILE"
	expect_equal "the set-up" "$(tool save)" "$before"
	connected -i 1
	on host use_disk "$CONTROLLER"
}

# On one CPU with the tool, so that the tool cannot run far while this looks away.
kill_apply() {
	taskset -pc 0 "$BASHPID" >/dev/null
	nvmeqos apply "$1" &
	until [[ -d $NVMET/subsystems/s10 ]]; do kill -0 $!; done
	kill -9 $!
	wait $! 2>/dev/null || true
}

killed() {
	write_setup 'del(.classes) | .subsystems += [.subsystems[0] + (range(40) | {nqn: "s\(.)"})]
		| .ports[0].subsystems = [.subsystems[].nqn]'
	on host kill_apply "$FILE"
	exits 1 diff "$FILE"
	exits 0 apply "$FILE"
	exits 0 diff --prune "$FILE"
	exits 0 apply --prune "$DATA/empty.json"
	expect_equal "what is left" "$(on host "find $NVMET -mindepth 2; ls $QOS_TARGET/ports")" ""
}

round_trip() {
	local SAMPLE=$DATA/nvmetcli.json host=nqn.2026-12.org.example:db secret=()
	if [[ $KERNEL == 6.1 ]]; then
		write_setup
	else
		write_setup '.hosts[0].dhchap.key = $key'
		secret=(--dhchap-secret "$KEY")
	fi
	exits 0 apply "$FILE"
	exits 0 diff "$FILE"
	exits 0 save /tmp/saved.json
	exits 0 apply --prune "$DATA/empty.json"
	exits 0 apply /tmp/saved.json
	on host 'nvmeqos save | cmp - /tmp/saved.json'
	connected -i 1 --hostnqn "$host" "${secret[@]}"
	[[ $KERNEL != 6.1 ]] || return 0

	expect_equal "the mode" "$(on host stat -c %a /tmp/saved.json)" 600
	refused 1 'authentication failed' connect -a "$HOST_IP" -n "$NQN" -D --hostnqn "$host"
	write_setup
	exits 0 apply "$FILE"
	expect_equal "the key" "$(on host cat "$NVMET/hosts/$host/dhchap_key")" ""
}
