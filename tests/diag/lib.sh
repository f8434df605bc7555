# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of doctor, verify, devices, plan and nic. The functions work in a guest too.
. "$(dirname "${BASH_SOURCE[0]}")/../tool/lib.sh"

share_variables RUN

# Where the caller is: in a guest on its kernel, and outside on the case's directory, if it has one.
tool() { "$TOP/build/nvmeqos" ${CONFIG:+--root "$ROOT"} "$@"; }

# put FILE TEXT: under $ROOT.
put() {
	mkdir -p "$ROOT/${1%/*}"
	echo "$2" >"$ROOT/$1"
}

# finds CHECK REGEX: doctor has this finding and no other. Leaves its command in FIX.
finds() {
	exits 1 doctor --json
	FIX=$(jq -r '.problems | (map(.check) | join(" ")), .[0].cause, .[0].command' <<<"$OUT")
	expect_equal "what doctor finds" "${FIX%%$'\n'*}" "$1"
	expect_match "the cause" "$FIX" "$2"
	FIX=${FIX##*$'\n'}
}

# In a guest: run the command that doctor gave. Its user is root already.
take_advice() { eval "${FIX//sudo /}"; }

# In a guest: "qp pd mr cq srq", as the kernel counts them.
rdma_counts() { rdma -j resource | jq -c '.[0] | [.qp, .pd, .mr, .cq, .srq]'; }

# plan_matches CONTROLLERS 'CONNECT-OPTION...' PLAN-OPTION...: in a guest that is both sides, and
# whose RDMA device is new, since the kernel never frees a pooled CQ.
plan_matches() {
	local before after plan options i
	read -ra options <<<"$2"
	before=$(rdma_counts)
	for ((i = 0; i < $1; i++)); do
		connect "traddr=$HOST_IP" duplicate_connect keep_alive_tmo=120 "${options[@]}" >/dev/null
	done
	after=$(rdma_counts)
	exits 0 plan --json --controllers "$1" "${@:3}"
	plan=$OUT
	exits 0 show --json
	OUT="[$plan, $OUT, $before, $after]"
	# shellcheck disable=SC2016 # jq's variables
	expect_json '. as [$plan, $show, $before, $after] | [
		# What the kernel counts, where it differs from both sides together.
		(["qps", "pds", "mrs", "cqs", "srqs"] | to_entries[] | select(.value != "cqs") | {
			(.value): [$after[.key] - $before[.key],
				$plan.target.resources[.value].need + $plan.host.resources[.value].need + 0]
		} | select(.[][0] != .[][1])),
		# In one guest both sides draw on one pool of CQs, so they may need only what the larger does.
		([$plan.target, $plan.host | .resources.cqs.need] as $need | $after[3] - $before[3]
			| select(. < ($need | max) or . > ($need | add)) | {cqs: ., $need}),
		# Each live queue that asked for something else.
		($show.queues[] | $plan[.side][if .qid == 0 then "admin_queue" else "io_queue" end] as $size
			| select(. != . + $size) | {queue: ., $size}),
		($show.queues | length) == 2 * $plan.target.resources.qps.need]' '[true]'
}
