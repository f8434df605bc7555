#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# apply --partial and --qos-only, and what is live but not in the file, on an ordinary directory.
# needs: tools
# shellcheck disable=SC2016 # jq's variables
. "$(dirname "$0")/lib.sh"

FILE=$RUN/file.json
NAME=nqn.2026-12.org.example:a
DB=nqn.2026-12.org.example:db

edit() { jq --arg key "$KEY" --arg db "$DB" "$1" "$DATA/target.json" >"$FILE"; }

exports() { (cd "$CONFIG/nvmet/ports" && find . -path '*/subsystems/*' -printf '%P\n' | sort | sed 's|/subsystems/|:|' | paste -sd' '); }

# refuse_writes PATH: the attribute reads as absent, and cannot be written.
refuse_writes() {
	mkdir -p "$CONFIG/${1%/*}"
	ln -sf "$ROOT/no/such/file" "$CONFIG/$1"
}

SECOND_PORT='.ports += [.ports[0] | .portid = 2 | .addr.traddr = "203.0.113.77"]'
SECOND_VOLUME='.subsystems[0].namespaces += [{nsid: 2, enable: 1, device: {path: "/dev/late"}}]'
GUARDED='.subsystems += [.subsystems[0] | .nqn = "guarded" | .attr.allow_any_host = 0 | .allowed_hosts = [$db]]
	| .ports[0].subsystems += ["guarded"]'

serves_the_rest() {
	edit "$SECOND_PORT | $SECOND_VOLUME"
	refused 1 'left out: namespace 2 .*/dev/late does not exist.*left out: port 2: .*203.0.113.77' apply --partial "$FILE"
	expect_equal "the exports" "$(exports)" "1:$NAME"
	expect_equal "the namespaces" "$(ls "$CONFIG/nvmet/subsystems/$NAME/namespaces")" 1
	expect_equal "a class" "$(<"$CONFIG/nvmeqos_target/classes/gold/weight")" 80
	exits 1 apply --partial --json "$FILE"
	expect_json '[.changes, [.left_out[].path]]' "[[],[\"nvmet/subsystems/$NAME/namespaces/2\",\"nvmet/ports/2\"]]"
	exits 0 apply --partial "$DATA/target.json"
}

keeps_what_serves() {
	exits 0 apply "$DATA/target.json"
	edit '.ports[0].addr.traddr = "203.0.113.77" | .subsystems[0].namespaces[0].device.path = "/dev/late"'
	exits 1 apply --partial --json "$FILE"
	expect_json .changes '[]'

	edit '.ports[0].addr.trsvcid = 4421 | .ports[0].param.inline_data_size = 0'
	refuse_writes nvmet/ports/1/param_inline_data_size
	refused 1 'left out: cannot set port 1: param_inline' apply --partial "$FILE"
	expect_equal "the port" "$(exports) $(<"$CONFIG/nvmet/ports/1/addr_trsvcid")" "1:$NAME 4420"
}

# stays_closed ATTRIBUTE FILTER
stays_closed() {
	edit "$GUARDED | $2"
	refuse_writes "$1"
	refused 1 'left out: subsystem guarded: gets no new export' apply --partial "$FILE"
	expect_equal "the exports" "$(exports)" "1:$NAME"
	[[ $ERR != *"${KEY:12:12}"* ]]
}

volume_keeps_its_identity() {
	edit ".subsystems[0].namespaces[0].device.uuid = \"$HOST_ID\""
	refuse_writes "nvmet/subsystems/$NAME/namespaces/1/device_uuid"
	exits 1 apply --partial "$FILE"
	[[ ! -e $CONFIG/nvmet/subsystems/$NAME/namespaces/1/enable ]] || fail "it was enabled with another UUID"
}

late_disk() {
	local job
	edit "$GUARDED | $SECOND_VOLUME"
	tool apply --partial --wait 100 "$FILE" >"$ROOT.out" 2>"$ROOT.log" &
	job=$!
	wait_for 60 grep -qs 'waiting up to' "$ROOT.log"
	[[ $(<"$ROOT.log") != *'add --wait'* ]] || fail "it suggests --wait"
	rm "$CONFIG/nvmet/subsystems/guarded/allowed_hosts/$DB"
	exits 0 class set gold --weight 7
	: >"$ROOT/dev/late"
	wait "$job"
	expect_equal "the late volume" "$(<"$CONFIG/nvmet/subsystems/$NAME/namespaces/2/enable")" 1
	expect_equal "what was changed meanwhile" \
		"$(ls "$CONFIG/nvmet/subsystems/guarded/allowed_hosts")$(<"$CONFIG/nvmeqos_target/classes/gold/weight")" 7
}

# Sets JOB, whose port waits for its RDMA device.
await_device() {
	rmdir "$ROOT/sys/class/infiniband/rxe0"
	tool apply --partial --wait 100 "$FILE" >"$ROOT.out" 2>"$ROOT.log" &
	JOB=$!
	wait_for 60 grep -qs 'waiting up to' "$ROOT.log"
}

late_port_after_an_edit() {
	local status=0
	edit "$GUARDED"
	await_device
	echo '{' >"$FILE"
	wait_for 60 grep -q 'not valid JSON' "$ROOT.log"
	edit "$GUARDED"' | .hosts[0].dhchap.key = $key'
	mkdir "$ROOT/sys/class/infiniband/rxe0"
	wait "$JOB" || status=$?
	expect_equal "the status and the exports" "$status $(exports)" "1 1:$NAME"
}

corrected_file() {
	edit .
	await_device
	edit 'del(.ports)'
	wait "$JOB"
}

new_host_and_old_disk() {
	local volume=$CONFIG/nvmet/subsystems/guarded/namespaces/1
	local more='.hosts += [{nqn: "new"}] | .subsystems[1].allowed_hosts += ["new"]'
	edit "$GUARDED"
	exits 0 apply "$FILE"
	edit "$GUARDED | $more"' | .subsystems[1].namespaces[0].device.path = "/dev/late" | .ports[0].addr.traddr = "203.0.113.77"'
	exits 1 apply --partial "$FILE"
	expect_equal "the old disk and address" "$(<"$volume/enable") $(exports)" "0 1:$NAME"
}

restart_without_the_keys() {
	edit "$GUARDED"
	exits 0 apply "$FILE"
	edit "$GUARDED"' | .hosts[0].dhchap.key = $key | .ports[0].addr.trsvcid = 4421'
	refuse_writes "nvmet/hosts/$DB/dhchap_key"
	exits 1 apply --partial "$FILE"
	expect_equal "the exports" "$(exports)" "1:guarded 1:$NAME"
}

no_stale_override() {
	local value
	for value in 1 0 1; do
		edit ".ports[0].addr.traddr = \"0.0.0.0\" | .ports[0].param.pi_enable = $value"
		exits 0 apply "$FILE"
	done
	expect_equal "T10-PI" "$(<"$CONFIG/nvmet/ports/1/param_pi_enable")" 1
}

managed_target() {
	local before
	edit "$GUARDED"
	exits 0 apply "$FILE"
	exits 0 save --qos-only "$ROOT/boot.json"
	OUT=$(<"$ROOT/boot.json")
	expect_json '[keys, (.ports[0] | keys)]' '[["classes","pools","ports","rules"],["portid","qos"]]'

	rm "$CONFIG/nvmet/subsystems/guarded/allowed_hosts/$DB"
	exits 0 class remove gold
	exits 0 class set stray
	before=$(find "$CONFIG/nvmet" -printf '%p %T@\n')
	exits 0 apply --partial --skip-unsupported "$ROOT/boot.json"
	exits 1 diff --qos-only --prune "$FILE"
	expect_equal "the difference" "$OUT" 'remove class stray'
	exits 0 apply --qos-only --prune "$FILE"
	expect_equal "the classes" "$(cd "$CONFIG/nvmeqos_target/classes" && echo *)" 'backup db default gold'
	exits 0 apply --qos-only --prune "$DATA/empty.json"
	expect_equal "nvmet" "$(find "$CONFIG/nvmet" -printf '%p %T@\n')" "$before"
}

unnamed() {
	exits 0 apply "$DATA/target.json"
	exits 0 class set default --max-iops 9
	edit 'del(.classes[1].max_bps, .classes[2].hosts, .ports[0].qos.tos)'
	refused 0 'prune: max_bps = 104857600 of class backup.*max_iops = 9 of class default.*host .*:db of class db.*tos = 96' \
		diff "$FILE"
	exits 0 apply --json "$FILE"
	expect_json '[.unnamed[].attribute]' '["max_bps","max_iops",null,"tos"]'
	exits 0 apply --prune --qos-only --json "$FILE"
	expect_json '[.unnamed, (.changes | length)]' '[[],4]'
}

# on_terminal ANSWER ARGUMENT...
on_terminal() { script -qec "$(printf '%q ' "$TOP/build/nvmeqos" --root "$ROOT" "${@:2}")" /dev/null <<<"$1"; }

asks_before_cutting_off() {
	edit '.ports[0].addr.trtype = "tcp"'
	exits 0 apply "$FILE"
	edit '{classes}'
	refused 1 "would cut off any host on port 1 \(tcp.* from $NAME" diff --prune "$FILE"
	expect_failure 'cuts off any host.*Go on\?.*nothing was changed.*--qos-only' on_terminal n apply --prune "$FILE"
	expect_equal "the exports" "$(exports)" "1:$NAME"
	on_terminal y apply --prune "$FILE" >/dev/null
	expect_equal "the exports" "$(exports)" ""
}

# next_boot REGEX: what doctor has against the file.
next_boot() {
	OUT=$(tool doctor --json 2>/dev/null || true)
	expect_match "the findings" "$(jq -r '.problems[] | select(.check == "next-boot") | .cause, .command' <<<"$OUT")" "$1"
}

lost_at_boot() {
	local boot=$ROOT/etc/nvmeqos/config.json
	mkdir -p "${boot%/*}" "$ROOT/etc/systemd/system/multi-user.target.wants"
	edit "$GUARDED"
	exits 0 apply "$FILE"
	next_boot '^$'
	: >"$ROOT/etc/systemd/system/multi-user.target.wants/nvmeqos.service"
	next_boot 'next boot loses: class backup; .* more.*save --qos-only'
	exits 0 save --qos-only "$boot"
	next_boot '^$'
	exits 0 class set gold --weight 7
	next_boot 'would set class gold: weight = 80 \(was 7\)'
	exits 0 save "$boot"
	next_boot '^$'
	rm "$CONFIG/nvmet/subsystems/guarded/allowed_hosts/$DB"
	next_boot "would add allowed host $DB"
	echo '{' >"$boot"
	next_boot 'cannot be applied: .*not valid JSON'
}

root_case "a missing address and a missing disk leave the rest served" serves_the_rest
root_case "what serves stays as it is when its change cannot be made" keeps_what_serves
root_case "no export without the keys" stays_closed "nvmet/hosts/$DB/dhchap_key" '.hosts[0].dhchap.key = $key'
root_case "no export without an attribute that may guard it" stays_closed nvmet/subsystems/guarded/attr_fence \
	'.subsystems[1].attr.fence = 1'
root_case "no volume without its UUID" volume_keeps_its_identity
root_case "a late disk is set up, and nothing else with it" late_disk
root_case "a late port exports nothing whose keys are not set" late_port_after_an_edit
root_case "what an edit takes out of the file is no longer awaited" corrected_file
root_case "a new host finds neither an old disk nor an old address" new_host_and_old_disk
root_case "a port that restarts serves what it did, though a key cannot be set" restart_without_the_keys
root_case "a value that was written since is not taken for the kernel's" no_stale_override
root_case "--qos-only leaves the exports to their manager" managed_target
root_case "diff and apply name what is live and not in the file" unnamed
root_case "a prune names whom it cuts off, and asks on a terminal" asks_before_cutting_off
root_case "doctor says what the next boot would lose" lost_at_boot
