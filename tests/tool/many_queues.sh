#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# show lists each of more than 1,000 queues a side, once.
# needs: modules tools
# soak: 6.12
. "$(dirname "$0")/lib.sh"

CONTROLLERS=334 # of three queues

connect_all() {
	local i
	rdma_up
	use_transport host ours
	use_transport target ours
	mkdir "$NVMET/subsystems/$NQN"
	set_attributes "$NVMET/subsystems/$NQN" attr_allow_any_host=1
	make_port 1 "$HOST_IP"
	link_port 1
	for ((i = 0; i < $1; i++)); do
		connect "traddr=$HOST_IP" duplicate_connect queue_size=16 nr_io_queues=2 keep_alive_tmo=3600 \
			"tos=$((i % 64 * 4))" >/dev/null
	done
}

lists_all() {
	local queues=$((CONTROLLERS * 3))
	exits 0 show --json
	expect_json '.queues | group_by(.side) | map([length, (map([.cntlid, .qid]) | unique | length)])' \
		"[[$queues,$queues],[$queues,$queues]]"
	expect_json '.queues | map(.qp_tos == (.cntlid - 1) % 64 * 4) | all' true
	exits 0 show
	expect_equal "the host's lines" "$(grep -cE '^nvme[0-9]+ +[0-9]+ ' <<<"$OUT")" "$queues"
}

TIMEOUT=1200
VM_MEMORY=4096
boot host
on host connect_all "$CONTROLLERS"
run_case "show lists 1,002 queues on each side" lists_all
