# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # lib.sh reads OUT
# Cases of kernel.sh: class, stats and top.

saw_io() { [[ $(nvmeqos top --json --count 1 --interval 0.5 | tee /tmp/top) =~ \"iops\":\ [1-9] ]]; }

top_while_reading() {
	local disk reader
	disk=$(disk_of "$1")
	dd if="$disk" of=/dev/null iflag=direct bs=512 status=none &
	reader=$!
	wait_for 60 saw_io
	kill "$reader"
	cat /tmp/top
}

classes() {
	on host serve "$HOST_IP"
	exits 0 class set gold --dscp af31 --weight 80 --max-bps 1Gi
	connected -i 1 --dscp af31
	on host use_disk "$CONTROLLER"
	exits 0 stats --json
	expect_json '.classes[] | select(.name == "gold") | [.weight, .max_bps, .write_bytes, .read_bytes > 0]' \
		'[80,1073741824,135168,true]'
	expect_json '.classes[] | select(.name == "gold") | [.latency_histogram[].count] | add > 2' true

	exits 0 class set mine --host "$HOST_NQN"
	exits 0 show --json
	expect_queues target .qid,.class '[[0,null],[1,"mine"]]'
	exits 0 class remove mine
	OUT=$(on host top_while_reading "$CONTROLLER")
	expect_json '.classes | map([.name, .share, .iops > 0])' '[["default",0,false],["gold",1,true]]'
}
