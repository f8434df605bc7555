#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Set-up files as people get them right and wrong, applied to an ordinary directory.
# needs: tools
# shellcheck disable=SC2016 # jq's variables
. "$(dirname "$0")/lib.sh"

GOOD=$DATA/target.json
FILE=$RUN/file.json
NAME=nqn.2026-12.org.example:a

edit() { jq "$@" "$GOOD" >"$FILE"; }

values() { cd "$CONFIG" && cat "$@" | paste -sd' '; }

clean() {
	exits 0 apply "$GOOD"
	expect_equal "the port" "$(values nvmet/ports/1/addr_{trtype,adrfam,traddr,trsvcid})" \
		"rdma ipv4 127.0.0.1 4420"
	expect_equal "the qos" "$(values nvmeqos_target/{ports/1/tos{,_policy},classes/gold/{dscp,weight}})" \
		"96 fallback 26 80"
	expect_equal "the namespace" "$(values "nvmet/ports/1/subsystems/$NAME"/namespaces/1/{device_path,enable})" \
		"/dev/nullb0 1"
	[[ -d $CONFIG/nvmeqos_target/classes/db/hosts/nqn.2026-12.org.example:db ]]
	exits 0 apply --json "$GOOD"
	expect_json .changes '[]'
}

# The file in $FILE leads to the same set-up as the good one.
same_as_clean() {
	local saved
	new_root
	exits 0 apply "$FILE"
	saved=$(tool save)
	new_root
	exits 0 apply "$GOOD"
	expect_equal "the set-up" "$saved" "$(tool save)"
}

same_after() {
	edit "$1"
	same_as_clean
}

untidy() {
	same_after 'walk(if type == "number" then tostring else . end)'
	same_after '.subsystems[0].attr.allow_any_host = true | .ports[0].addr.trsvcid = 4420 | .rules = null'
	same_after '.ports[0].qos = {DSCP: "CS3", tos_policy: "Fallback"} | .classes[1].max_bps = "100Mi"'
	{ printf '\xef\xbb\xbf// a comment\n\n' && cat "$GOOD"; } | sed 's/$/\r/' >"$FILE"
	same_as_clean
}

# Not through jq, which would write the numbers its own way.
unquoted() {
	cat >"$FILE" <<-END
		{"subsystems": [{"nqn": "a", "attr": {"version": 2.0, "firmware": 6.10, "serial": 99999999999999999999}}],
		"ports": [{"portid": 1.0, "addr": {"trsvcid": 4420.0}}],
		"classes": [{"name": 1.50, "dscp": 26.0, "weight": 80.0, "max_bps": 1.5e9}]}
	END
	exits 0 apply "$FILE"
	expect_equal "the text" "$(values nvmet/subsystems/a/attr_{version,firmware,serial})" "2.0 6.10 99999999999999999999"
	expect_equal "the numbers" "$(values nvmet/ports/1/addr_trsvcid nvmeqos_target/classes/1.50/{dscp,weight,max_bps})" \
		"4420 26 80 1500000000"
}

filled_in() {
	same_after 'del(.ports[0].addr | .adrfam, .trsvcid)'
	edit '.ports[0].addr = {trtype: "rdma", traddr: "0:0::1"}'
	exits 0 apply "$FILE"
	expect_equal "the port" "$(values nvmet/ports/1/addr_{adrfam,traddr,trsvcid})" "ipv6 ::1 4420"
}

# file_refused STATUS REGEX [OPTION...]: and nothing at all is written.
file_refused() {
	local before
	before=$(find "$ROOT" -printf '%p %T@\n')
	refused "$1" "$2" apply "$FILE" "${@:3}"
	expect_equal "the directory" "$(find "$ROOT" -printf '%p %T@\n')" "$before"
}

# bad STATUS FILTER REGEX [OPTION...]
bad() {
	edit "$2"
	file_refused "$1" "${@:3}"
}

no_address() {
	bad 1 '.ports[0].addr.traddr = "203.0.113.77"' '203.0.113.77 is on no interface.*--wait'
	file_refused 1 'waiting up to.*203.0.113.77 is on no interface' --wait 0.3
}

waits() {
	rm "$ROOT/dev/nullb0"
	tool apply "$GOOD" --wait 100 >/dev/null 2>"$ROOT.log" &
	local job=$!
	wait_for 60 grep -qs waiting "$ROOT.log"
	[[ ! -e $CONFIG/nvmet/ports/1 ]]
	: >"$ROOT/dev/nullb0"
	wait "$job"
	exits 0 diff "$GOOD"
}

no_rdma_device() {
	rmdir "$ROOT/sys/class/infiniband/rxe0"
	bad 1 . 'on lo, which has no RDMA device.*rdma link add rxe0 type rxe netdev lo'
}

misspelt() {
	bad 2 '.ports[0].qos.tos_polcy = "require"' 'ports\[0\].qos.tos_polcy: unknown key.*tos_policy\?'
	bad 2 '.classes[1].wieght = 1' 'classes\[1\].wieght: unknown key.*weight\?'
	bad 2 '.clases = []' 'clases: unknown key.*classes\?'
	bad 2 '.ports[0].addr.tradr = 1' 'ports\[0\].addr.tradr: unknown key.*traddr\?'
}

inconsistent() {
	bad 2 '.classes[0].hosts = .classes[2].hosts' 'classes db and gold: both would list host'
	bad 2 '.classes += [{name: "gold"}]' 'classes\[3\]: class gold is already at classes\[0\]'
	bad 2 '.classes += [{name: "default", dscp: 0}]' 'class default: takes no DSCP'
	bad 2 '.classes[0].weight = 0' 'classes\[0\].weight: .* 1\.\.10000'
	bad 2 '.classes[0].tos = 96' 'classes\[0\].tos: disagrees'
	bad 2 '.ports[0].qos.tos = 3' 'qos.tos: .*congested'
	bad 2 '.ports[0].subsystems = ["typo"]' 'subsystem typo of port 1: is not defined'
	bad 2 '.ports[0].addr.adrfam = "ipv6"' 'adrfam: 127.0.0.1 is an ipv4 address'
	bad 2 '.ports += [.ports[0] | .portid = 2]' 'ports 1 and 2: both would listen'
	bad 2 '.subsystems[0].allowed_hosts = [.hosts[0].nqn]' 'cannot allow any host and also'
	bad 2 '.ports = {}' 'ports: must be a list'
}

escapes() {
	local name place
	for name in ../../x a/b .. . '' $'a\nb'; do
		for place in '.subsystems[0].nqn' '.hosts[0].nqn' '.classes[0].name' '.classes[2].hosts[0]' \
			'.ports[0].subsystems[0]' '.ports[0].referrals[0].name' '.rules[0].name'; do
			edit --arg name "$name" "$place = \$name"
			file_refused 2 "directory's name|is empty|control character"
		done
	done
	bad 2 '.subsystems[0].attr["x/../../../y"] = 1' 'unknown key'
	bad 2 '.classes[0].name = "a\u0000b"' 'control character'
}

not_a_setup() {
	truncate -s 17M "$FILE"
	file_refused 2 'larger than the limit of 16 MiB'
	refused 2 'larger than the limit' apply /dev/zero
	printf '[%.0s' {1..100000} >"$FILE"
	file_refused 2 'nested more than 16'
	printf '{"ports": [],\n"ports": []}' >"$FILE"
	file_refused 2 'ports is given twice'
	printf '{\n"hosts": [{"dhchap": {"key": "%s\n' "${KEY:10}" >"$FILE"
	file_refused 2 'not valid JSON.*line [23]'
	[[ $ERR != *"${KEY:12:12}"* ]]
	iconv -t UTF-16 "$GOOD" >"$FILE"
	file_refused 2 'is UTF-16'
	: >"$FILE"
	file_refused 2 'is empty'
	refused 2 'No such file' apply "$RUN/none.json"
}

from_nvmetcli() {
	exits 0 apply "$DATA/nvmetcli.json"
	expect_equal "the warnings" "$ERR" ""
	expect_equal "the values" "$(values nvmet/ports/1/{ana_groups/2/ana_state,referrals/other/enable} \
		"nvmet/subsystems/$NAME"/{attr_serial,namespaces/1/ana_grpid})" "non-optimized 1 4f0c1d27be9a6358 2"
	exits 0 diff "$DATA/nvmetcli.json"
}

differences() {
	exits 1 diff "$GOOD"
	exits 0 apply --dry-run "$GOOD"
	[[ ! -e $CONFIG/nvmet/ports/1 ]]
	exits 0 apply "$GOOD"
	edit '.classes[0].weight = 70'
	exits 1 diff --json "$FILE"
	expect_json '[.changes[] | [.path, .attribute, .old, .value]]' '[["nvmeqos_target/classes/gold","weight","80","70"]]'
}

prunes() {
	exits 0 apply "$GOOD"
	edit 'del(.classes[2], .classes[1].max_bps)'
	exits 0 apply "$FILE"
	expect_match "the note" "$ERR" 'kept without --prune: class db$'
	exits 0 diff "$GOOD"
	exits 0 apply --prune "$FILE"
	expect_equal "the ceiling" "$(values nvmeqos_target/classes/backup/max_bps)" 0
	expect_equal "the classes" "$(ls "$CONFIG/nvmeqos_target/classes")" $'backup\ndefault\ngold'
}

saves() {
	mkdir "$ROOT/out"
	umask 022
	exits 0 apply "$GOOD"
	exits 0 save "$ROOT/out/real.json"
	expect_equal "the mode" "$(stat -c %a "$ROOT/out/real.json")" 644
	edit --arg key "$KEY" '.hosts[0].dhchap.key = $key'
	exits 0 apply "$FILE"
	[[ $OUT$ERR != *"${KEY:12:12}"* ]]
	ln -s real.json "$ROOT/out/link.json"
	exits 0 save "$ROOT/out/link.json"
	expect_equal "the mode with a key" "$(stat -c %a "$ROOT/out/real.json")" 600
	cp "$ROOT/out/real.json" "$FILE"

	# A write that fails part way leaves the old file, and no other.
	(
		trap '' XFSZ
		ulimit -f 1
		refused 1 'old file is unchanged' save "$ROOT/out/real.json"
	)
	cmp "$ROOT/out/real.json" "$FILE"
	expect_equal "the files" "$(ls "$ROOT/out")" $'link.json\nreal.json'

	new_root
	exits 0 apply "$FILE"
	expect_equal "the second save" "$(tool save)" "$(<"$FILE")"
}

root_case "a good file is applied, and a second time changes nothing" clean
root_case "numbers as strings, a BOM, CRLF and case change nothing" untidy
root_case "text without quotes stays as it was typed, and 80.0 is 80" unquoted
root_case "adrfam and trsvcid are filled in" filled_in
root_case "a missing device is refused" bad 1 '.subsystems[0].namespaces[0].device.path = "/dev/gone"' \
	'/dev/gone does not exist'
root_case "an address on no interface is refused" no_address
root_case "--wait waits" waits
root_case "an interface with no RDMA device is refused" no_rdma_device
root_case "a misspelt key is refused with its place" misspelt
root_case "two classes with one DSCP are refused" bad 2 '.classes[1].dscp = "af31"' 'classes backup and gold.*DSCP 26'
root_case "a file that contradicts itself is refused" inconsistent
root_case "names never leave their directory" escapes
root_case "what is too big, too deep or not JSON is refused" not_a_setup
root_case "a file in nvmetcli's saved form loads" from_nvmetcli
root_case "diff and --dry-run only report" differences
root_case "only --prune removes" prunes
root_case "save is atomic, private with keys, and loads again" saves
