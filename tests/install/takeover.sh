#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The installed modprobe.d file and loader, with the real modprobe, in one guest that is both sides.
# install: yes
# kernels: 6.1
# needs: modules tools
. "$(dirname "$0")/lib.sh"

LOADER=/usr/local/libexec/nvmeqos/transport
share_variables LOADER

# The kernel asks for both transports itself. Leaves the host's disk in DISK.
use_storage() {
	local controller
	modprobe nvme-fabrics
	serve "$HOST_IP"
	controller=$(plain_connect "$HOST_IP")
	DISK=$(disk_of "$controller")
	check_data "$DISK"
}

# expect_both ours|stock: those modules are loaded, with the options of the stock ones.
expect_both() {
	expect_transport host "$1"
	expect_transport target "$1"
	expect_equal "the option from modprobe.d" "$(<"/sys/module/${TRANSPORT_MODULE[host-$1]}/parameters/register_always")" N
	expect_equal "the option from the command line" "$(<"/sys/module/${TRANSPORT_MODULE[target-$1]}/parameters/srq_size")" 300
}

takes_over() {
	use_storage
	expect_both ours
	expect_match "removing ours in use" "$("$LOADER" removed 2>&1)" 'nvmeqos-host is in use.*nvmeqos-target is in use'
	check_data "$DISK"
	disconnect_all
	clear_target
	wait_for 30 is_unused nvmeqos_target
	modprobe -r nvme-rdma nvmet-rdma
	expect_transport host ''
	expect_transport target ''
	modprobe -a nvmeqos-host nvmeqos-target
	expect_both ours
	"$LOADER" removed
	expect_transport host ''
	expect_transport target ''
}

not_root() {
	modprobe -a nvme-fabrics rdma_cm
	expect_failure "^modprobe: ERROR: could not insert 'nvme_rdma': Operation not permitted" \
		setpriv --reuid=65534 modprobe nvme-rdma
}

no_loader() {
	mv "$LOADER" /tmp
	modprobe -a nvme-rdma nvmet-rdma
	mv /tmp/transport "$LOADER"
	expect_both stock
}

stock_in_use() {
	local before
	modprobe --ignore-install -a nvme-rdma nvmet-rdma
	use_storage
	before=$(echo /sys/class/nvme/*)
	expect_match "the advice" "$("$LOADER" installed 2>&1)" \
		'nvme-rdma is in use.*disconnect its controllers.*nvmet-rdma is in use.*unlink the subsystems'
	expect_failure 'cannot serve beside it' modprobe nvmeqos-host
	expect_both stock
	expect_equal "the controllers" "$(echo /sys/class/nvme/*)" "$before"
	check_data "$DISK"
	disconnect_all
	clear_target
	wait_for 30 is_unused nvmet_rdma
	wait_for 30 is_unused nvme_rdma
	"$LOADER" installed
	expect_both ours
}

# falls_back CAUSE: asked for as the kernel asks.
falls_back() {
	modprobe -qa nvme-rdma nvmet-transport-1 2>/dev/null
	expect_both stock
	doctor_finds fallback "the target: marks and classes are off, and the stock nvmet-rdma serves: $1.*fix: .*the host: .* are off.*$1"
	expect_match "the log" "$(dmesg -c)" "nvmeqos: loading the stock nvmet-rdma, so marks and classes are off: $1"
}

another_build() {
	local stamp=/lib/modules/$RELEASE/nvmeqos.built-for
	sed -i.good 's/#1/#2/' "$stamp"
	falls_back 'the modules were built for another build'
	mv "$stamp.good" "$stamp"
}

bad_signature() {
	echo 1 >/sys/module/module/parameters/sig_enforce
	falls_back 'the kernel refused the signature'
}

not_built() {
	rm -r "/lib/modules/$RELEASE/updates"
	depmod
	falls_back 'the modules are not built for kernel'
}

# The boot unit's commands, on a file with what 6.12 saves and 6.1 lacks.
stock_at_boot() {
	local unit=/usr/local/lib/systemd/system/nvmeqos.service output
	truncate -s 1M /tmp/volume
	cat >/etc/nvmeqos/config.json <<-EOF
		{"hosts": [{"nqn": "$HOST_NQN", "dhchap": {"key": "", "ctrl_key": "", "hash": "hmac(sha256)", "dhgroup": "null"}}],
		 "subsystems": [{"nqn": "$NQN", "attr": {"firmware": "6.12.1"}, "allowed_hosts": ["$HOST_NQN"],
			"namespaces": [{"nsid": 1, "enable": 1, "buffered_io": 1, "device": {"path": "/tmp/volume"}}]}],
		 "ports": [{"portid": 1, "addr": {"trtype": "rdma", "traddr": "$HOST_IP", "tsas": "connected"},
			"param": {"max_queue_size": "128"}, "subsystems": ["$NQN"], "qos": {"tos": 96}}],
		 "classes": [{"name": "gold", "hosts": ["$HOST_NQN"]}], "rules": [{"name": "all", "tos": 8}]}
	EOF
	eval "$(sed -n 's/^ExecStartPre=-//p' $unit)" 2>/dev/null
	expect_failure 'nvmeqos-target: the module is not loaded' nvmeqos apply /etc/nvmeqos/config.json
	output=$(eval "$(sed -n 's/^ExecStart=//p' $unit)" 2>&1) || fail "$output"
	expect_match "the unit's output" "$output" 'marks and classes are left out.*rules are left out'
	[[ $KERNEL != 6.1 ]] || expect_match "the unit's output" "$output" 'this kernel has no attr_firmware'
	check_data "$(disk_of "$(plain_connect "$HOST_IP")")"
	expect_equal "a reload" "$(eval "$(sed -n 's/^ExecReload=//p' $unit)" 2>/dev/null)" 'nothing to change'
}

after_case() { on host 'disconnect_all; clear_target; unload nvmeqos_{host,target} nvme_rdma nvmet_rdma'; }

make_stage
VM_APPEND=nvmet_rdma.srq_size=300
boot host
on host 'use_stage; echo "options nvme-rdma register_always=N" >/etc/modprobe.d/local.conf'
run_case "a connect and a port load ours, with stock's options, and modprobe -r removes them" on host takes_over
run_case "without root, the error is modprobe's own" on host not_root
run_case "without the loader, as in an initramfs, stock loads" on host no_loader
run_case "installing replaces stock only when it is idle" on host stock_in_use
run_case "stock loads in another build of the kernel" on host another_build
run_case "stock loads when the signature is refused" on host bad_signature
run_case "stock loads when ours are not built" on host not_built
run_case "the boot unit's commands bring the storage up on stock" on host stock_at_boot
