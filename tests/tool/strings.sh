#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Connect strings as people get them right and wrong.
# needs: tools
. "$(dirname "$0")/lib.sh"

NAME=nqn.2026-12.org.example:a
BASE=transport=rdma,traddr=192.0.2.1,nqn=$NAME
SENT=transport=rdma,traddr=192.0.2.1,trsvcid=4420,nqn=$NAME

# means ADDITION FILTER EXPECTED [WARNING-REGEX]
means() {
	exits 0 parse --json "$BASE,$1"
	expect_json "$2" "$3"
	expect_match "the warnings for $1" "$ERR" "${4:-^$}"
}

sends() {
	exits 0 connect --dry-run "${@:2}"
	expect_equal "the string" "$OUT" "$1"
}

bad() { refused 2 "$2" parse "$BASE,$1"; }

defaults() {
	means "" '[.trsvcid, .tos, .dscp, .ecn, .nqn]' "[4420,-1,-1,-1,\"$NAME\"]"
	exits 0 parse "$BASE"
	expect_match "the text" "$OUT" $'\ntos +not set\n'
}

untagged() {
	means tos=0 '[.tos, .dscp]' '[0,0]'
	sends "$SENT,tos=0" "$BASE,tos=0"
	exits 0 parse "$BASE,tos=0"
	expect_match "the text" "$OUT" untagged
}

af31() {
	means tos=0x68 '[.tos, .dscp, .ecn]' '[104,26,0]'
	means tos=104 '[.tos, .dscp, .ecn]' '[104,26,0]'
	exits 0 parse "$BASE,tos=104"
	expect_match "the text" "$OUT" 'DSCP 26 \(AF31\), ECN 0'
}

ect0() {
	means tos=106 '[.dscp, .ecn]' '[26,2]'
	exits 0 parse "$BASE,tos=106"
	expect_match "the text" "$OUT" 'DSCP 26 \(AF31\), ECT\(0\)'
}

congested() {
	bad tos=3 'congested.*priority 3 is usually tos=96 or 104'
	bad tos=255 congested
	sends "$SENT,tos=3" "$BASE,tos=3" --force
}

out_of_range() {
	local value
	for value in 300 256 -2 '' 9x 08 0x 1e2 99999999999999999999; do
		bad "tos=$value" 'tos: .* 0\.\.255'
	done
	bad tos 'tos: .* 0\.\.255'
	bad dscp=104 'dscp: .* 0\.\.63.*tos 104 is DSCP 26'
	bad queue_size=8 'queue_size: .* 16\.\.1024'
	bad trsvcid=65536 'trsvcid: .* 1\.\.65535'
}

not_for_rdma() {
	bad host_iface=eth0 'host_iface: .*not for rdma.*host_traddr'
	bad hdr_digest 'hdr_digest: .*not for rdma'
	bad transport=tcp 'transport: "tcp" is not rdma'
}

loss_timeouts() {
	means ctrl_loss_tmo=-1 .ctrl_loss_tmo -1
	means ctrl_loss_tmo=0 .ctrl_loss_tmo 0
	means "" .ctrl_loss_tmo 600
	sends "$SENT,ctrl_loss_tmo=-1" "$BASE,ctrl_loss_tmo=-1"
	sends "$SENT,ctrl_loss_tmo=0" "$BASE,ctrl_loss_tmo=0"
	exits 0 parse "$BASE,ctrl_loss_tmo=-1"
	expect_match "the text" "$OUT" 'for ever'
	exits 0 parse "$BASE,ctrl_loss_tmo=0"
	expect_match "the text" "$OUT" 'no retry'
}

addresses() {
	bad traddr=fe80::1 'link-local address fe80::1 needs its interface'
	means traddr=FE80:0::1%eth0 .traddr '"fe80::1%eth0"' 'last one wins$'
	bad traddr=192.0.2.1:4420 'not an IPv4 or IPv6 address'
	bad traddr=storage.example 'no host name'
	bad host_traddr=2001:db8::2 'same IP version'
	refused 2 'traddr: is missing' parse "transport=rdma,nqn=$NAME"
}

untidy() {
	local text
	for text in "$BASE"$'\n' "$BASE"$'\r\n' "${BASE//,/, }" $'\xef\xbb\xbf'"${BASE//,/$'\r\n'}" \
		"TRANSPORT=RDMA,,TrAddr = 192.0.2.1,nqn=$NAME,"; do
		sends "$SENT" "$text"
	done
	sends "$SENT" - <<<"$BASE"
	bad "nqn=$NAME tso=96" 'runs into another option'
}

# Neither stream may hold the key, whatever the status.
keeps_secret() {
	exits "$@"
	[[ $OUT$ERR != *"${KEY:12:12}"* ]] || fail "nvmeqos ${*:2} printed the secret: $OUT$ERR"
}

secrets() {
	local text
	keeps_secret 0 parse "$BASE,dhchap_secret=$KEY"
	keeps_secret 0 parse --json "$BASE,dhchap_secret=$KEY,dhchap_ctrl_secret=$KEY"
	keeps_secret 0 connect --dry-run "$BASE" -S "$KEY"
	keeps_secret 1 connect "$BASE" --dhchap-secret "$KEY"
	keeps_secret 2 connect "$BASE" --dhchap-secrt "${KEY:10}"
	keeps_secret 0 parse "$BASE" "dhchap_secret=$KEY"
	keeps_secret 0 parse "nvme connect -a 192.0.2.1 -n $NAME -S $KEY"
	keeps_secret 2 parse --json "nvme connect -a 192.0.2.1 -n $NAME --dhchap-secrt ${KEY:10}"
	keeps_secret 2 parse --json "nvme connect -a 192.0.2.1 -n $NAME ${KEY:10}"
	for text in ",dhchap_secrt=$KEY" ",$KEY" ",${KEY:10}" " dhchap_secrt=$KEY" "dhchap_secret=$KEY" \
		",tos=96 dhchap_secret=${KEY:10}" ",hostid=$KEY"; do
		keeps_secret 2 parse "$BASE$text"
	done
}

malformed_secrets() {
	local key
	: >"$ROOT/dev/nvme-fabrics"
	for key in "${KEY:10}" "${KEY:0:40}" "${KEY/:00:/:07:}" "${KEY:0:40}AAAA${KEY:44}"; do
		keeps_secret 2 connect "$BASE,dhchap_secret=$key"
		expect_match "the message" "$ERR" 'dhchap_secret: malformed'
	done
	[[ ! -s $ROOT/dev/nvme-fabrics ]] || fail "something was sent"
}

options() {
	sends "$SENT,tos=104" -t rdma -a 192.0.2.1 -s 4420 -n "$NAME" --tos=104
	sends "$SENT,tos=104,nr_io_queues=2,ctrl_loss_tmo=-1,duplicate_connect" \
		-a 192.0.2.1 -n "$NAME" --dscp af31 -i 2 -l -1 -D
	sends "$SENT,tos=96" "$BASE,tos=32" --tos 96
	refused 2 'nqn: .*runs into' connect --dry-run -a 192.0.2.1 -n "$NAME,tos=96"
	refused 2 'give one of them' connect --dry-run "$BASE" --tos 96 --dscp 24
}

pasted() {
	local text
	for text in "nvme connect -t rdma -a 192.0.2.1 -n $NAME --tos=104" \
		"# sudo /usr/sbin/nvme connect -trdma -a '192.0.2.1' \\"$'\r\n'"  --nqn=\"$NAME\" -T 104 -v # mine" \
		$'# discovery.conf\n\n'"--transport=rdma --traddr=192.0.2.1 --trsvcid=4420 --nqn=$NAME --tos 104" \
		"-t rdma -a 192.0.2.1 -n $NAME -T 104 --host-traddr=none --host-iface=none -s none -i 0 -Q 0 -c 0" \
		"--transport=rdma --traddr=192.0.2.1 --nqn=$NAME --tos=104" \
		"transport=rdma traddr=192.0.2.1 nqn=$NAME tos=104" "$BASE,tos=104,host_traddr=none,host_iface=none" \
		"connect ctrl, 'nqn=$NAME,transport=rdma,traddr=192.0.2.1,tos=104'"; do
		sends "$SENT,tos=104" "$text"
	done
	sends "$SENT,tos=104" nvme connect -t rdma -a 192.0.2.1 -n "$NAME" --tos=104
	sends "${SENT/$NAME/nqn.2014-08.org.nvmexpress.discovery}" '-t rdma -a 192.0.2.1'
	refused 2 'there are 2 of them' parse $'-t rdma -a 192.0.2.1\n-t rdma -a 192.0.2.2'
	# shellcheck disable=SC2016 # as it was pasted
	refused 2 'only a shell knows' parse 'nvme connect -a $IP -n a'
	refused 2 '"--tso": unknown option.*--tos\?' parse 'nvme connect -a 192.0.2.1 -n a --tso 96'
	refused 2 'goes on after ";"' parse 'nvme connect -a 192.0.2.1 -n a; ls'
	refused 2 'only nvme-cli does' parse 'nvme connect-all -a 192.0.2.1'
	sends "${SENT/$NAME/my quiet tls}" 'transport=rdma traddr=192.0.2.1 nqn=my quiet tls'
	refused 2 'nqn: is missing' parse 'nvme connect -a 192.0.2.1'
}

as_nvme_cli_means_it() {
	sends "$SENT" -a 192.0.2.1 -n "$NAME" -w none -f none -q none -S none -i 0 -k 0
	expect_match "the warning" "$ERR" 'keep-alive-tmo 0 leaves the default'
	sends "$SENT,keep_alive_tmo=0" "$BASE,keep_alive_tmo=0"
	exits 0 connect --dry-run "$BASE" -o json
	expect_json .trsvcid 4420
	exits 0 parse "nvme connect -a 192.0.2.1 -n $NAME -o json"
	expect_json .trsvcid 4420
	refused 2 'is for tcp' connect "$BASE" -f eth0 -o json
	expect_json .error.status 2
}

identity_of_the_machine() {
	local uuid=00112233-4455-6677-8899-aabbccddeeff nqn=nqn.2014-08.org.nvmexpress:uuid
	mkdir -p "$ROOT"/sys/{firmware/dmi/entries/1-0,class/dmi/id}
	printf '\1\33\0\1\1\2\3\0\x33\x22\x11\0\x55\x44\x77\x66\x88\x99\xaa\xbb\xcc\xdd\xee\xff\6\0\0' \
		>"$ROOT/sys/firmware/dmi/entries/1-0/raw"
	sends "$SENT,hostnqn=$nqn:$uuid,hostid=$uuid" "$BASE"
	echo "$HOST_ID" >"$ROOT/sys/class/dmi/id/product_uuid"
	sends "$SENT,hostnqn=$nqn:$HOST_ID,hostid=$HOST_ID" "$BASE"
}

identity() {
	mkdir -p "$ROOT/etc/nvme"
	printf '\xef\xbb\xbfnqn.me\r\n' >"$ROOT/etc/nvme/hostnqn"
	echo "${HOST_ID^^}" >"$ROOT/etc/nvme/hostid"
	sends "$SENT,hostnqn=nqn.me,hostid=$HOST_ID" "$BASE"
	sends "$SENT,hostnqn=nqn.me,hostid=$HOST_ID" "$BASE,hostnqn=nqn.me"
	# Another NQN needs another id, and the same one in every release: FNV-1a of "a".
	sends "$SENT,hostnqn=a,hostid=d228cb69-6f1a-8caf-b891-2b704e4a8964" "$BASE,hostnqn=a"
	echo nonsense >"$ROOT/etc/nvme/hostid"
	refused 2 '/etc/nvme/hostid: .*not a UUID' parse "$BASE"
}

limits() {
	means "nqn=$(printf %0222d 0)" '.nqn | length' 222 'last one wins$'
	bad "nqn=$(printf %0223d 0)" 'nqn: is 223 bytes long; the limit is 222'
	bad "$(printf %05000d 0)" 'the limit is 4096'
}

root_case "the port is 4420 and the mark is not set" defaults
root_case "tos=0 is untagged, and is sent" untagged
root_case "0x68 and 104 are AF31" af31
root_case "106 is AF31 with ECT(0), with no warning" ect0
root_case "a DSCP given as a TOS is warned of" means tos=26 .dscp 6 'is DSCP 6; DSCP 26 is tos=104'
root_case "ECN bits 11 need --force" congested
root_case "a bad number names its key and range" out_of_range
root_case "010 is octal" means tos=010 .tos 8 'octal'
root_case "tos=-1 is left out" sends "$SENT" "$BASE,tos=-1"
root_case "the last of a repeated key wins" means tos=8,tos=96 .tos 96 'last one wins$'
root_case "dscp is sent as tos" sends "$SENT,tos=104" "$BASE,dscp=af31"
root_case "tcp's keys are refused" not_for_rdma
root_case "a misspelt key gets a suggestion" bad tso=96 'did you mean tos\?'
root_case "ctrl_loss_tmo keeps its three meanings" loss_timeouts
root_case "addresses" addresses
root_case "newlines, CRLF, spaces and case change nothing" untidy
root_case "a secret is never printed" secrets
root_case "a malformed secret never reaches the kernel" malformed_secrets
root_case "nvme-cli's options" options
root_case "the host's NQN and id stay a pair" identity
root_case "length limits" limits
root_case "pasted commands, discovery.conf lines and logged strings" pasted
root_case "none, 0 and -o json mean what they do to nvme-cli" as_nvme_cli_means_it
root_case "without /etc/nvme the host NQN is the machine's UUID" identity_of_the_machine
