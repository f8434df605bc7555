#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What doctor, apply and why say about classes, on an ordinary directory.
# needs: tools
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/disks.sh"

NAME=nqn.2026-12.org.example:a
FILE=$RUN/file.json

# The checks on marks are about the machine that runs the test.
expect_findings() {
	OUT=$(tool doctor --json --ignore no-path,class-unused,no-configfs || true)
	expect_json '.problems | map(.check) | join(" ")' "\"$1\""
}

# mends CHECK REGEX: doctor has this finding alone, and none after its command.
mends() {
	local command
	expect_findings "$1"
	expect_match "the cause" "$(jq -r '.problems[0] | .object + ": " + .cause' <<<"$OUT")" "$2"
	command=$(jq -r '.problems[0].command' <<<"$OUT")
	eval "${command/sudo nvmeqos/tool}" >/dev/null
	expect_findings ''
}

shared_disk() {
	disks sda sdb
	partition sda 1
	disk dm-0 sda1
	disk dm-1 sdb
	mounted "$(number_of dm-0)" /srv ext4 /dev/dm-0
	put /srv/image
	exported a 1 /dev/dm-0
	exported a 2 /srv/image
	exported a 3 /dev/dm-1
	expect_findings ''
	disk dm-1 sda1
	mends no-pool '1@a \(dm-0, in no pool\): shares a disk but no pool with 3@a'
	exits 0 why /srv/image --json
	expect_json '.uses | map([.volume, .pool])' '[["2@a","auto-sda"]]'
	exits 0 pool set mine --disk dm-1
	expect_findings no-pool
}

counters() {
	exits 0 class set gold
	put /sys/kernel/config/nvmeqos_target/classes/gold/stat 'overdue_ios 0' 'idle_ios 7'
	mends ionice-off 'class gold: 7 commands'
	put /sys/kernel/config/nvmeqos_target/classes/gold/stat 'overdue_ios 3'
	put /sys/module/nvmeqos_host/parameters/ionice_hints N
	expect_findings 'overdue hints-off'
	expect_json '.problems[0].object' '"class gold"'
}

# warns FILTER REGEX: apply does its job, and says this.
warns() {
	jq "$1" "$DATA/target.json" >"$FILE"
	refused 0 "warning: $2" apply --prune "$FILE"
}

escapes() {
	warns 'del(.classes[2])' 'class default: its weight of 100 outranks every class.*--weight 20'
	mends default-weight outranks
	warns ".classes[2].namespaces = [\"1@${NAME/example/exmaple}\"]" "class db: lists namespace .* nearly 1@$NAME"
	mends near-miss 'matches nothing'
	warns '.classes[1].min_bps = "1Gi"' 'class backup: its min_bps of .* is above its max_bps'
	mends class-limits 'ceiling wins'
	refused 0 'burst_iops of 5 does nothing' class set gold --burst-iops 5
	warns '.ports += [.ports[0] | .portid = 2 | .addr.trtype = "tcp" | del(.qos)]' "port 2: exports $NAME over tcp"
	expect_findings other-transport
}

why() {
	disk nullb0
	exits 0 apply "$DATA/target.json"
	exits 0 class set silver --subsystem "$NAME" --namespace 7@later --per volume --min-iops 50
	exits 0 why /dev/nullb0
	expect_match "the answer" "$OUT" \
		"volume 1@$NAME, pool nullb0.*class is silver, because it lists the subsystem.*each volume .* at least 50 IOPS.*No host"
	exits 0 why 7@later --json
	expect_json '.uses | map([.class, .rule, .host, .pool])' '[["silver","namespace",null,null]]'
	exits 0 why nqn.2026-12.org.example:db
	expect_match "the answer" "$OUT" 'class is db, because it lists the host'
	refused 1 'is no host.*did you mean nqn.2026-12.org.example:db\?' why nqn.2026-12.org.example:bd
}

refusals() {
	exported a 1 /dev/nullb0
	refused 1 'is no volume' volume revalidate 2@a
	put /sys/kernel/config/nvmet/subsystems/a/namespaces/1/enable 0
	refused 1 'is disabled' volume revalidate 1@a
	refused 1 'host h: is not connected' host disconnect h
	first_release
	refused 1 'too old' host disconnect h
}

root_case "doctor: volumes that share a disk and no pool" shared_disk
root_case "doctor: overdue commands, and hints that do nothing" counters
root_case "apply and doctor name each way around a class" escapes
root_case "why names the class and the rule" why
root_case "volume revalidate and host disconnect refuse what they cannot do" refusals
