#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The packages' life in a guest with systemd: install, upgrade, reboot, fall back, remove.
# All of it happens in the guest but DKMS's compiling, whose result it is given.
# install: yes
# kernels: 6.12 newest
# other kernels: no
# guests: 2
# needs: kernel deb
# timeout: 7200
. "$(dirname "$0")/systemd.sh"
. "$(dirname "$0")/split.sh"

installs_under_load() {
	local remote own output
	on target serve "$TARGET_IP" /srv/volume
	remote=$(on host attach) own=$(on target attach)
	expect_match "the README" "$(readme_step 2)" $'\nmake deb\n'
	output=$(on target in_checkout "$(readme_step 2 | grep -vx 'make deb')") || fail "$output"
	expect_match "the advice" "$output" 'stock nvme-rdma is in use.*stock nvmet-rdma is in use.*to switch, reboot'
	expect_match "about the older kernel" "$output" "kernel $OLD_PATTERN will use the stock transports"
	on target 'expect_transport host stock; expect_transport target stock'
	on host check_data "$remote"
	on target check_data "$own"
}

# In the target.
no_file() {
	systemctl -q is-enabled nvmeqos
	systemctl start nvmeqos
	expect_equal "the unit's condition" "$(systemctl show -P ConditionResult nvmeqos)" no
	# At this width, man keeps no copy in its cache.
	expect_match "the man page" "$(MANWIDTH=120 man nvmeqos class)" 'nvmeqos class set gold'
}

# In the target, as for a user who may not read the image.
types_from_sysfs() {
	local kdir work
	kdir=/lib/modules/$(uname -r)/build work=$(mktemp -d)
	# shellcheck source=/dev/null
	. /usr/src/nvmeqos-*/scripts/interface/lib.sh
	echo 'struct request { int tag; };' >"$work/public.i"
	chown nobody "$work"
	chmod 600 /boot/vmlinuz-* /lib/modules/*/vmlinuz 2>/dev/null || true
	runuser -u nobody -- "$INTERFACE/find-btf" "$kdir" '' "$work" >"$work/btf-files"
	expect_equal "the kernel's BTF" "$(head -n 1 "$work/btf-files")" /sys/kernel/btf/vmlinux
	build_declare
	: >"$work/exported"
	expect_equal "definitions of nvmet_req" "$(from_btf declarations "$work/public.i" | grep -c '^struct nvmet_req {')" 1
}

follows_advice() {
	on_each 'host target' disconnect_all
	on target 'unlink_port 1; unload nvme_rdma nvmet_rdma; link_port 1; attach >/dev/null
		expect_transport host ours; expect_transport target ours; save_setup'
	expect_port_mark 96
}

# The README's job, with the target as the second host. It leaves the saved set-up as it was.
splits() {
	on_each 'host target' disconnect_all
	on target 'clear_target; slow_disk; nvmeqos rule remove all; cp /etc/nvmeqos/config.json /srv'
	follow_readme stock
	on target 'clear_target; mv /srv/config.json /etc/nvmeqos; nvmeqos apply --prune /etc/nvmeqos/config.json'
}

in_a_pool() { compgen -G "$QOS_TARGET/pools/*/disks/$1" >/dev/null; }

# In the target. Only udev runs the tool here.
udev_follows_a_device() {
	local loop
	modprobe loop
	udevadm settle
	truncate -s 8M /srv/image
	loop=$(losetup --find --show /srv/image)
	wait_for 300 in_a_pool "${loop#/dev/}"
	losetup --detach "$loop"
	wait_for 300 eval "! in_a_pool ${loop#/dev/}"
}

# In the target. The subsystem gets a second port and a second volume, which a reboot takes away.
save_with_more() {
	cp /etc/nvmeqos/config.json /srv
	jq '.ports += [.ports[0] | .portid = 2 | .addr.traddr = "192.0.2.99"]
		| .subsystems[0].namespaces += [{nsid: 2, enable: 1, device: {path: "/srv/late"}}]' \
		/srv/config.json >/etc/nvmeqos/config.json
}

boots_without_something() {
	local controller
	on target save_with_more
	reboot_into "$NEW"
	expect_match "the unit's log" "$(on target journalctl -b -u nvmeqos)" 'left out: namespace 2.*left out: port 2'
	expect_port_mark 96
	on target "test -d $QOS_TARGET/classes/gold; ip address add 192.0.2.99/24 dev eth0; truncate -s 8M /srv/new; mv /srv/new /srv/late"
	on target wait_for 120 nvmeqos diff /etc/nvmeqos/config.json >/dev/null
	on host disconnect_all
	controller=$(on host connect traddr=192.0.2.99)
	on host "check_data \$(disk_of $controller 2); disconnect_all"
	on target 'systemctl -q is-active nvmeqos; mv /srv/config.json /etc/nvmeqos; nvmeqos apply --prune /etc/nvmeqos/config.json'
	on host attach >/dev/null
}

# nvmeqos-dkms would compile again, so dkms.sh upgrades that one.
upgrades() {
	local disk
	disk=$(on host disk_of "$(on host 'basename /sys/class/nvme/nvme*')")
	on target 'nvmeqos class set gold --weight 70; dpkg -i /srv/build/deb/nvmeqos_*.deb' >/dev/null
	on host check_data "$disk"
	expect_equal "the live weight" "$(on target cat "$QOS_TARGET/classes/gold/weight")" 70
}

make_system
compile_outside
inside 'tar -x -C /var/lib/dkms' <"$BUILT"
boot_system
run_case "the README's command installs beside stock at work, and says how to switch" installs_under_load
run_case "without a set-up file the unit is skipped" on target no_file
run_case "once stock is unloaded, a port and a connect load ours" follows_advice
run_case "two classes split a disk 80/20" splits
run_case "udev adds a new loop device to a pool, and takes it out again" on target udev_follows_a_device
run_case "without a readable image, the types come from sysfs" on target types_from_sysfs
run_case "after a reboot the set-up is back, and the port's mark is on the cable" comes_back
run_case "a boot without an address and a disk serves the rest, and those when they come" boots_without_something
run_case "an upgrade leaves the live target alone" upgrades
run_case "a kernel without its headers serves the same storage on stock, and doctor says why" \
	falls_back "the headers of kernel $OLD_PATTERN are not installed"
run_case "purging keeps I/O going, leaves nothing behind and restores stock" \
	removes apt-get -qq purge nvmeqos nvmeqos-dkms
