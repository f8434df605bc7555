#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command line, and port, class, rule, retag and show on an ordinary directory.
# needs: tools
. "$(dirname "$0")/lib.sh"

subcommands() { tool "$@" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p'; }

# Each example is for its own command, and uses only options that the command has.
examples() {
	local first second name word count=0
	for first in $(subcommands); do
		for second in $(subcommands "$first" | grep . || echo -); do
			[[ $second != - ]] || second=
			name=$first${second:+ $second}
			exits 0 "$first" ${second:+"$second"} --help
			expect_match "the help of $name" "$OUT" "Example:.*nvmeqos $name"
			while read -r word; do
				expect_match "the options of $name" "${OUT%%Example:*}" "${word}[ ,]"
			done < <(sed -n "/^Example:/,\$s/.*nvmeqos $name//p" <<<"$OUT" | grep -o -- ' --[a-z-]*' || true)
			count=$((count + 1))
		done
	done
	((count >= 15)) || fail "only $count commands were found"
}

usage() {
	refused 2 'Subcommands:'
	refused 2 'did you mean show\?' shwo
	refused 2 'did you mean --weight\?' class set gold --wieght 1
	refused 2 'ID is required' port set
	refused 2 'port id: .* 0\.\.65535' port set x --tos 96
	refused 2 'give one of them' port set 1 --tos 96 --dscp 24
	refused 2 'congested' port set 1 --tos 3
	refused 2 'did you mean fallback\?' port set 1 --tos-policy falback
	refused 2 'not a multicast address' port set 1 --announce 192.0.2.1
	refused 2 'the limit is 63' class set "$(printf %064d 0)"
	refused 2 "directory's name" rule set ../x
	refused 2 'below 2\^64' class set gold --max-bps 100Mbit
	expect_equal "what was made" "$(find "$CONFIG" -type f)" ""
}

missing() {
	rm -r "${CONFIG:?}"/*
	refused 1 'nvmeqos-target: the module is not loaded.*modprobe nvmeqos-target' port set 1 --tos 96
	refused 1 'modprobe nvmeqos-target' apply "$DATA/target.json"
	refused 1 'modprobe nvmeqos-target' stats
	refused 1 'modprobe nvmeqos-target' save "$ROOT/saved.json"
	refused 1 'modprobe nvmeqos-host' rule set all --tos 96
	refused 1 'modprobe nvmeqos-host' connect -a 192.0.2.1 -n x
	refused 1 'neither module is loaded' show
	mkdir -p "$ROOT/sys/module/nvmet_rdma"
	refused 1 'stock nvmet-rdma.*rmmod nvmet-rdma' class set gold
	rmdir "$CONFIG"
	refused 1 'configfs is not mounted.*mount -t configfs' class set gold
}

ports() {
	exits 0 port set 1 --dscp cs3 --dry-run
	[[ ! -e $CONFIG/nvmeqos_target/ports/1 ]]
	exits 0 port set 1 --dscp cs3 --tos-policy require
	expect_match "the output" "$OUT" 'tos = 96, DSCP 24 \(CS3\)'
	exits 0 port set 0x1 --tos 0
	exits 0 show --json
	expect_json '.ports | map([.portid, .tos, .dscp, .tos_policy])' '[[1,0,0,"require"]]'
	exits 0 port remove 1
	refused 1 'does not exist' port remove 1
}

classes() {
	exits 0 class set gold --tos 104 --weight 80 --max-bps 100M --max-read-bps 1GiB --host a --host b
	exits 0 class set gold --remove-host a --max-iops 18446744073709551615
	exits 0 show --json
	expect_json '.classes[1] | [.dscp, .weight, .max_bps, .max_read_bps, .hosts]' '[26,80,100000000,1073741824,["b"]]'
	expect_match "the largest ceiling" "$OUT" '"max_iops": 18446744073709551615,'
	refused 2 'classes gold and silver.*DSCP 26' class set silver --dscp 26
	refused 2 'classes gold and silver.*host b' class set silver --host b
	refused 2 'cannot be removed' class remove default
	exits 0 class remove gold
	expect_equal "the classes" "$(ls "$CONFIG/nvmeqos_target/classes")" default
}

tiers() {
	local gold=$CONFIG/nvmeqos_target/classes/gold
	exits 0 class set gold --description 'Fast "disks"' --per Volume --min-iops 1k --min-bps 1Mi --max-iops 2k \
		--burst-iops 5k --burst-seconds 30 --latency-us 2500 --ionice on --subsystem s --namespace 0x10@a@b --host h
	exits 0 class show gold --json
	expect_json '[.description, .per, .min_iops, .min_bps, .burst_iops, .burst_seconds, .latency_us, .ionice]' \
		'["Fast \"disks\"","volume",1000,1048576,5000,30,2500,1]'
	expect_json '[.hosts, .subsystems, .namespaces]' '[["h"],["s"],["16@a@b"]]'
	exits 0 class list
	expect_match "the table" "$OUT" 'gold .* volume +1000 IOPS, 1 MiB/s +5000 IOPS for 30 s +2.5 ms +on +Fast'
	exits 0 save "$RUN/tiers.json"
	exits 0 class show gold
	expect_match "the class" "$OUT" 'namespace +16@a@b'
	refused 1 'did you mean gold\?' class show glod
	refused 2 'is not a volume' class set gold --namespace a
	refused 2 '1\.\.4294967294' class set gold --namespace 0@a
	refused 2 "directory's name" class set gold --namespace 1@../a
	refused 2 'class default: takes no DSCP and no subsystems' class set default --subsystem t
	refused 2 'see: nvmeqos class set --help' class set gold --min-read-bps 1

	refused 2 'both would list namespace.*--move' class set silver --namespace 16@a@b
	exits 0 class set silver --namespace 16@a@b --host h --move
	expect_match "the changes" "$OUT" 'move host h of class gold to class silver'
	exits 0 class list --json
	expect_json '.classes | map(.hosts + .subsystems + .namespaces)' '[[],["s"],["h","16@a@b"]]'

	# A move that was killed before its last step.
	mkdir "$gold/hosts/h"
	echo 1 >"$gold/hosts/h/leaving"
	exits 0 class set silver
	expect_equal "the changes" "$OUT" 'remove host h of class gold'

	exits 0 class set gold --description '' --min-iops 0
	exits 0 apply --prune "$RUN/tiers.json"
	expect_equal "the set-up" "$(tool save)" "$(<"$RUN/tiers.json")"
}

rules() {
	exits 0 rule set all --traddr 2001:DB8::0:1 --dscp af31 --admin-dscp cs6 --poll-tos 0
	exits 0 show --json
	expect_json '.rules[0] | [.traddr, .tos, .admin_tos, .read_tos, .poll_tos]' '["2001:db8::1",104,192,-1,0]'
	exits 0 rule set all --traddr ''
	expect_equal traddr "$(od -An -tx1 "$CONFIG/nvmeqos_host/rules/all/traddr")" " 0a"
}

retag() {
	local controller=$ROOT/sys/class/nvme/nvme3
	mkdir -p "$controller"
	echo rdma >"$controller/transport"
	refused 1 'no such rdma controller.*nvme3' retag nvme0 --tos 96
	refused 2 "not a controller's name" retag /dev/nvme3n1 --tos 96
	refused 2 'no mark given' retag nvme3
	refused 1 'stock nvme-rdma' retag nvme3 --tos 96
	echo -1 >"$controller/tos"
	exits 0 retag nvme3 --tos 32 --dry-run
	exits 0 retag /dev/nvme3 --dscp ef --json
	expect_json '[.tos, .old_tos]' '[184,-1]'
	expect_equal tos "$(<"$controller/tos")" 184
}

odd_names() {
	mkdir "$CONFIG/nvmeqos_target/classes/"$'\e[2J\n\xff"'
	exits 0 show
	expect_match "the table" "$OUT" '\\x1b\[2J\\x0a\\xff"'
	exits 0 show --json
	expect_json '.classes | length' 2
	exits 0 save
	expect_match "the warning" "$ERR" 'apply will refuse it'
}

errors_as_json() {
	exits 1 class remove none --json
	expect_json .error '{"message":"class none: does not exist","remedy":"see: nvmeqos show","status":1}'
	exits 2 class set gold --json --wieght 1
	expect_json .error.remedy '"did you mean --weight?"'
}

long_input() {
	printf '{"classes": [{"weight": 1%015000000d}]}' 0 >"$RUN/long.json"
	refused 2 'long.json: not valid JSON: number overflow' apply --json "$RUN/long.json"
	((${#ERR} + ${#OUT} < 700)) || fail "${#ERR} and ${#OUT} bytes came back"
	exits 2 apply "$(printf %0100000d 0)"
	((${#ERR} < 1000)) || fail "${#ERR} bytes came back"

	jq -nc '{classes: [{name: "a", hosts: [range(900000) | tostring]}]}' >"$RUN/long.json"
	(
		ulimit -v 100000
		refused 1 'long.json: is too large for the memory' diff "$RUN/long.json"
	)
}

if_exists() {
	local command
	exits 0 class set gold
	for command in 'class remove x' 'port remove 9' 'rule remove x' 'pool remove x' 'host disconnect x' \
		'class set gold --remove-host x'; do
		# shellcheck disable=SC2086 # words
		exits 1 $command
		# shellcheck disable=SC2086
		exits 0 $command --if-exists
	done
}

given_flags() {
	jq '.ports += [.ports[0] | .portid = 2]' "$DATA/target.json" >"$RUN/twice.json"
	refused 2 'with --prune' apply "$RUN/twice.json"
	refused 2 'another trsvcid$' apply --prune "$RUN/twice.json"
	rm "$ROOT/dev/nullb0"
	refused 1 'add --wait' apply "$DATA/target.json"
	refused 1 'see: lsblk$' apply --wait=0 "$DATA/target.json"
}

boot_file() {
	exits 0 save --help
	expect_match "the help" "$OUT" "save $(sed -n 's/^ConditionPathExists=//p' "$TOP/dist/nvmeqos.service.in")"
}

full_output() { expect_failure 'standard output: No space' eval 'tool show >/dev/full'; }

root_case "every command's help has an example" examples
root_case "bad usage exits with 2 and writes nothing" usage
root_case "a missing module or configfs is named, with what to run" missing
root_case "port set and remove" ports
root_case "class set and remove" classes
root_case "a class's tier attributes and lists, and moving between classes" tiers
root_case "rule set" rules
root_case "retag" retag
root_case "names stay text" odd_names
root_case "lost output is an error" full_output
root_case "with --json an error is JSON too" errors_as_json
root_case "long input is cut short, and a file too large for memory is named" long_input
root_case "--if-exists" if_exists
root_case "a hint does not suggest a flag that was given" given_flags
root_case "save's help names the boot unit's file" boot_file
