#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# nvmeqos selftest beside an operator's export and class, which it must leave as they are.
# kernels: 6.12
# guests: 2
# needs: modules tools
. "$(dirname "$0")/../diag/lib.sh"

# In a guest: all that a self-test could change or leave behind.
state() {
	find /sys/kernel/config /sys/class/nvme /sys/block
	grep -rs '' "$NVMET"/ports "$QOS_TARGET" --exclude=stat || true
	[[ ! -d /sys/module/null_blk ]] || echo null_blk
}

save_state() { state >/tmp/state; }
is_as_before() { state | diff /tmp/state -; }

# In a guest: start one side in the background, and note its process id.
start_side() {
	local side=--connect
	[[ ${GUEST-} == host ]] || side=--listen
	echo "$BASHPID" >/tmp/pid
	exec nvmeqos selftest "$side" "$TARGET_IP" --report "$SHARE/$GUEST.json" "$@"
}

send_signal() { kill "-$1" "$(</tmp/pid)"; }

# count N PATTERN: so many files match.
count() {
	# shellcheck disable=SC2206 # it is a pattern
	local files=($2)
	((${#files[@]} == $1))
}

start_target() {
	TARGET_JOB=$(on_bg target start_side "$@")
	on target wait_for 120 count 3 "$NVMET/ports/65534/subsystems/*"
}

# Until it has its three disks beside the operator's.
start_long_host() {
	HOST_JOB=$(on_bg host start_side --seconds 600)
	on host wait_for 120 count 4 '/dev/nvme*n1'
}

# A share and a rate depend on how busy the machine is, so their verdicts need only be the status.
whole_run() {
	local status=0 target_status=0 text
	start_target --dscp 10
	text=$(on host start_side --seconds 1) || status=$?
	wait_job "$TARGET_JOB" >/dev/null || target_status=$?
	echo "$text"
	OUT=$(<"$SHARE/host.json")
	expect_equal "the target's report" "$(<"$SHARE/target.json")" "$OUT"
	expect_json '[.checks[] | select(.name != "share" and .name != "ceiling") | .name, .verdict]' \
		'["data","pass","marks at the host","pass","marks at the target","pass"]'
	expect_match "the marks" "$text" "marks at the host .* DSCP \(10, 26\).*marks at the target .* DSCP \(10, 26\)"
	expect_json '[.checks[1, 2] | .name, (.measured | keys)]' \
		'["share",["heavy_reads","light_reads"],"ceiling",["free_iops","iops"]]'
	expect_json '.checks[1].measured | .heavy_reads > .light_reads and .light_reads > 0' true
	expect_json 'if any(.checks[]; .verdict == "fail") then [1, 1] else [0, 0] end' "[$status,$target_status]"
	expect_json '[.host, .target | [.rdma_driver, .fabric, .nics[0].driver, .kernel, has("rdma_firmware")]] | unique' \
		"[[\"rxe\",\"RoCE\",\"virtio_net\",\"$RELEASE\",true]]"
	[[ $OUT != *192.0.2.* && $OUT != *nqn.* ]] || fail "the report has an address or an NQN: $OUT"
	on_each 'host target' is_as_before
}

# What the verdicts on the share and the ceiling rest on.
expect_classes() {
	local classes=$QOS_TARGET/classes/nvmeqos-selftest
	expect_equal "the classes" "$(cat "$classes"-{heavy,light}/weight "$classes"-capped/max_iops)" $'80\n20\n50'
	exits 0 show
	expect_match "the queues" "$OUT" '1 +nvmeqos-selftest-heavy .*1 +nvmeqos-selftest-light .*1 +nvmeqos-selftest-capped .*1 +gold '
}

host_interrupted_and_target_killed() {
	start_target
	start_long_host
	on host send_signal TERM
	expect_failure interrupted wait_job "$HOST_JOB"
	on host is_as_before
	on target "refused 1 'another is running' selftest --clean; send_signal KILL"
	wait_job "$TARGET_JOB" 2>/dev/null || true
	on target "exits 0 selftest --clean; is_as_before"
}

target_interrupted() {
	start_target
	start_long_host
	on target "expect_classes; send_signal TERM"
	expect_failure interrupted wait_job "$TARGET_JOB"
	expect_failure 'RAM disk|no disk|/dev/nvme|does not serve' wait_job "$HOST_JOB"
	on_each 'host target' wait_for 60 is_as_before
}

operators_service() {
	refused 1 'Address already in use.*--trsvcid' selftest --listen "$TARGET_IP" --trsvcid 4420
	is_as_before
}

refusals() {
	refused 2 'takes one of' selftest
	refused 2 'wildcard' selftest --listen 0.0.0.0 --dry-run
	refused 2 'is for the other side' selftest --listen "$TARGET_IP" --seconds 1 --dry-run
	exits 0 selftest --listen "$TARGET_IP" --dry-run
	expect_match "the plan" "$OUT" 'would make a port on 192.0.2.2:4499 with tos 96'
	expect_equal "what a dry run made" "$(find "$ROOT" -name '*selftest*')" ''
}

# The operator's class has the DSCP that the self-test's port sends, and the operator's port its id.
set_up_target() {
	/sbin/modprobe brd rd_nr=1 rd_size=1024
	make_subsystem "$NQN" /dev/ram0
	make_port 65535 "$TARGET_IP"
	link_port 65535
	mkdir "$QOS_TARGET/classes/gold"
	set_attributes "$QOS_TARGET/classes/gold" dscp=24
}

boot_fabric
on target set_up_target
on host "connect tos=96 keep_alive_tmo=600 nr_io_queues=1; disk_of nvme0" >/dev/null
on_each 'host target' save_state
run_case "a whole run, and its report" whole_run
run_case "an interrupted host cleans up, and --clean after a killed target" host_interrupted_and_target_killed
run_case "an interrupted target cleans up, and its host ends" target_interrupted
run_case "the operator's service is refused" on target operators_service
run_case "the operator's disk still works" on host check_data /dev/nvme0n1
root_case "bad usage, and a dry run" refusals
