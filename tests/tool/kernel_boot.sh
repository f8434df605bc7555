# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # jq's variables
# Cases of kernel.sh: files from other kernels, values that the kernel changes, and its errors.
. "$VM_DIR/manual.sh"

late_address() {
	local job
	write_setup '.ports += [.ports[0] | .portid = 2 | .addr.traddr = "192.0.2.99"]
		| .subsystems[0].attr += {from_the_future: "0x0"}'
	job=$(on_bg host nvmeqos apply --partial --wait 150 "$FILE")
	wait_for 100 grep -qs 'waiting up to' "$SHARE/$job.err"
	expect_match "what it says" "$(<"$SHARE/$job.err")" 'no attr_from_the_future, so it is left out.*left out: port 2'
	connected -i 1
	on host 'ip address add 192.0.2.99/24 dev eth0'
	wait_job "$job" &>/dev/null
	connected -i 1 -D "traddr=192.0.2.99"
	exits 0 diff --skip-unsupported "$FILE"

	write_setup '{classes}'
	refused 1 "would cut off controller [0-9]+ of host $HOST_NQN on port 1 from $NQN" diff --prune "$FILE"
	on host 'disconnect_all; unlink_port 2; ip address delete 192.0.2.99/24 dev eth0'
}

# Port 1 cannot move to where port 2 listens, so it serves where it did.
port_moves_back() {
	write_setup 'del(.classes) | .ports += [.ports[0] | .portid = 2 | .addr.trsvcid = 4421]'
	exits 0 apply "$FILE"
	write_setup 'del(.classes) | .ports[0].addr += {traddr: "0.0.0.0", trsvcid: 4421}'
	refused 1 'left out: .*of port 1: something else listens' apply --partial "$FILE"
	connected -i 1
}

# converges FILTER WARNING
converges() {
	write_setup "del(.classes) | $1"
	refused 0 "$2" apply "$FILE"
	exits 0 apply --json "$FILE"
	expect_json .changes '[]'
	expect_equal "the warnings" "$ERR" ""
	exits 0 diff "$FILE"
}

tls_port() {
	converges '.ports[0].addr += {trtype: "tcp", tsas: "tls1.3", treq: "not specified"}' 'TLS makes addr_treq "required"'
	# A second port makes this fail at its last step.
	write_setup 'del(.classes) | .ports += [.ports[0] | .portid = 2 | .addr.traddr = "0.0.0.0"] | .ports[0].addr.tsas = "connected"'
	refused 1 'as it was before' apply "$FILE"
	expect_equal "TLS" "$(on host "cd $NVMET/ports/1 && cat addr_{trtype,tsas,treq} | xargs")" 'tcp tls1.3 required'
	converges '.ports[0].addr += {trtype: "tcp", tsas: "none", treq: "required"}' '^$'
}

causes() {
	write_setup '.ports[0].addr = {trtype: "loop"}'
	on host 'echo "install nvmet-transport-254 /bin/false" >/tmp/no-loop.conf
		mkdir -p /run/modprobe.d; cp /tmp/no-loop.conf /run/modprobe.d'
	refused 1 'this kernel has no loop transport' apply "$FILE"

	on host 'mkdir /tmp/ramfs; mount -t ramfs none /tmp/ramfs; truncate -s 1M /tmp/ramfs/file'
	write_setup '.subsystems[0].namespaces[0].device.path = "/tmp/ramfs/file"'
	refused 1 'has no direct I/O.*buffered_io' apply "$FILE"

	write_setup '.ports[0].addr.trtype = "tcp" | .ports[0].param.pi_enable = 1'
	refused 1 'the kernel says "nvmet: T10-PI is not supported' apply "$FILE"
}

identity_as_nvme_cli() {
	on host serve "$HOST_IP"
	on host mount -t tmpfs empty /etc/nvme
	connected -i 1
	expect_equal "the host NQN" "$(on host cat "/sys/class/nvme/$CONTROLLER/hostnqn")" "$(on host nvme show-hostnqn)"
	on host umount /etc/nvme
}

# nvmetcli 0.8 restores all but the keys, as apply does without them.
going_back() {
	local host=nqn.2026-12.org.example:db
	write_setup '.hosts[0].dhchap.key = $key | .subsystems[0] += {attr: {}, allowed_hosts: [.hosts[0].nqn]}'
	exits 0 apply "$FILE"
	on host "$(page_commands migrating 'Going back' | grep -v systemctl)"
	exits 0 apply --prune "$DATA/empty.json"
	on host 'jq "del(.hosts[].dhchap)" /etc/nvmet/config.json | nvmeqos apply -' >/dev/null
	refused 1 'does not allow this host' connect -a "$HOST_IP" -n "$NQN" --hostnqn "$host"
	on host sh -e /etc/nvmet/keys.sh
	refused 1 'authentication failed' connect -a "$HOST_IP" -n "$NQN" --hostnqn "$host"
	connected -i 1 --hostnqn "$host" --dhchap-secret "$KEY"
}
