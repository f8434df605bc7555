# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# $SYSTEM as the target guest: its own disk, kernel, initramfs and systemd, and none of the outer
# machine's files. It is a host to itself too. The other guest is an ordinary one, with stock on 6.12.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
. "$(dirname "${BASH_SOURCE[0]}")/root.sh"

# shellcheck disable=SC2034 # for channel.sh
TIMEOUT=1200

# The test's agent, and what the operator of soft RoCE would have.
add_services() {
	tar -c -C "$TOP/tests/vm" common.sh guest/{agent,lib.sh,nvme.sh} | inside 'tar -x -C /opt'
	inside 'cat >/etc/systemd/system/agent.service' <<-EOF
		[Service]
		Environment=SHARE=$SHARE
		PassEnvironment=GUEST
		ExecStartPre=mkdir -p $SHARE /run/jobs /run/bin
		ExecStartPre=mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000 share $SHARE
		ExecStartPre=sh -c 'until ip link show eth0; do sleep 1; done'
		ExecStart=/opt/guest/agent
		TimeoutStartSec=infinity
		KillSignal=SIGKILL
	EOF
	inside 'cat >/etc/systemd/system/rxe.service' <<-EOF
		[Unit]
		After=agent.service
		[Service]
		ExecStart=sh -c 'modprobe -q crc32_generic; modprobe rdma_rxe && rdma link add rxe0 type rxe netdev eth0'
	EOF
	inside 'systemctl -q add-wants multi-user.target agent.service rxe.service
		systemctl -q mask {,serial-}getty@.service ldconfig.service e2scrub_reap.service systemd-binfmt.service timers.target
		systemctl -q disable nvmf-autoconnect.service
		rm -f /var/lib/man-db/auto-update
		truncate -s 16M /srv/volume'
}

# The older kernel has no headers, and so gets no modules.
make_system() {
	new_system
	add_packages
	inside "dpkg --purge linux-headers-$OLD" >/dev/null
}

# DKMS's tree after a real installation in the chroot, as $BUILT. Kept until the package changes.
compile_outside() {
	BUILT=$TOP/build/install/dkms-$NEW-$(dpkg-deb --fsys-tarfile "$TOP"/build/deb/nvmeqos-dkms_*.deb |
		tar -xO ./usr/src | cat - "$CACHE/resolved-$KERNEL" | sha256sum | cut -c1-12).tar
	[[ ! -e $BUILT ]] || return 0
	inside 'apt-get -qq install /srv/build/deb/*.deb' >"$RUN/log" 2>&1 || fail "$(<"$RUN/log")"
	rm -f "${BUILT%-*}"-*.tar
	mkdir -p "${BUILT%/*}"
	inside "ls /lib/modules/$NEW/updates/dkms/nvmeqos-{host,target}.ko* >/dev/null || { cat /var/lib/nvmeqos/* >&2 && false; }
		tar -c -C /var/lib/dkms --exclude='kernel-*' nvmeqos" >"$BUILT.part"
	mv "$BUILT.part" "$BUILT"
	make_system
}

# In a guest. in_checkout SHELL-CODE: where ./build/deb has the packages, and with yes for apt's questions.
in_checkout() {
	cd /srv
	echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/yes
	eval "$1" 2>&1
}

# use_kernel RELEASE: for the next boot, as the boot loader would choose it.
use_kernel() {
	inside "cat /boot/vmlinuz-$1" >"$RUN/machine/vmlinuz"
	inside "cat /boot/initrd.img-$1" >"$RUN/machine/initrd"
}

make_machine() {
	add_services
	mkdir "$RUN/machine"
	truncate -s 6G "$RUN/machine/disk"
	as_root mke2fs -q -t ext4 -L system -E lazy_itable_init=0 -d "$SYSTEM" "$RUN/machine/disk"
	use_kernel "$NEW"
	KERNEL=6.12 find_kernel
}

# boot_machine GUEST DIRECTORY
boot_machine() {
	VM_SYSTEM=$2 VM_MEMORY=1536 VM_APPEND='systemd.show_status=0 systemd.default_timeout_start_sec=900'
	boot "$1"
}

boot_system() {
	make_machine
	boot host
	on host 'rdma_up; use_transport host stock'
	boot_machine target "$RUN/machine"
	on target settle
}

# In the target: wait until booting is over. Fails if a unit has failed.
settle() {
	systemctl is-system-running --wait >/dev/null || fail "$(systemctl --failed; journalctl -b -u nvmeqos)"
	[[ ! -e $TOP ]] || fail "the guest has the checkout"
}

reboot_into() {
	on host disconnect_all
	on target disconnect_all
	use_kernel "$1"
	reboot_guest target
	on target settle
	expect_equal "the kernel" "$(on target uname -r)" "$1"
}

# In a guest: connect as anyone would, and move data. Prints the disk.
attach() {
	local controller disk
	modprobe nvme-fabrics
	controller=$(plain_connect "$TARGET_IP")
	disk=$(disk_of "$controller")
	check_data "$disk"
	echo "$disk"
}

# expect_port_mark TOS: an unmarked host's I/O comes back with it on the cable.
expect_port_mark() {
	on host disconnect_all
	capture_start
	on host attach >/dev/null
	capture_stop
	expect_marks 0 "$1"
}

# In the target.
save_setup() {
	nvmeqos port set 1 --dscp cs3
	nvmeqos class set gold --dscp cs3 --weight 80
	nvmeqos rule set all --dscp af31
	nvmeqos save /etc/nvmeqos/config.json
}

comes_back() {
	reboot_into "$NEW"
	on target 'systemctl -q is-active nvmeqos; nvmeqos diff --prune /etc/nvmeqos/config.json'
	expect_port_mark 96
	on target attach >/dev/null
	on target 'expect_transport host ours; expect_transport target ours'
	on target "grep -q '^write_ios [1-9]' $QOS_TARGET/classes/gold/stat"
}

# falls_back CAUSE: in the older kernel, for which nothing is built.
falls_back() {
	reboot_into "$OLD"
	on target 'systemctl -q is-active nvmeqos; expect_transport target stock'
	expect_port_mark 0
	on target attach >/dev/null
	expect_match "the kernel's log" "$(on target journalctl -k -t nvmeqos)" \
		"loading the stock nvmet-rdma, so marks and classes are off: $1"
	expect_match "the unit's log" "$(on target journalctl -b -u nvmeqos)" 'marks and classes are left out'
	on target doctor_finds fallback "the target: marks and classes are off, and the stock nvmet-rdma serves: $1"
}

# Files and directories that have our name, or that name us in a list of modules. This runs in
# the guest and in the chroot.
leftovers() {
	find / /run -xdev \( -path /srv -o -path /tmp -o -path /var/log \) -prune -o -iname '*nvmeqos*' -print
	grep -l nvmeqos /lib/modules/*/modules.{dep,alias} || true
}

# removes COMMAND...: in the target, while both of our modules serve.
removes() {
	local remote own output
	reboot_into "$NEW"
	remote=$(on host attach) own=$(on target attach)
	output=$(on target "$@" 2>&1)
	expect_match "the advice" "$output" 'nvmeqos-host is in use and stays loaded.*nvmeqos-target is in use'
	expect_match "the advice" "$output" 'config.json is kept'
	on host check_data "$remote"
	on target check_data "$own"
	expect_equal "what is left" "$(on target 'leftovers; ls -A /etc/nvmeqos')" $'/etc/nvmeqos\nconfig.json'

	reboot_into "$NEW"
	on target serve "$TARGET_IP" /srv/volume
	expect_port_mark 0
	on target 'attach >/dev/null; expect_transport host stock; expect_transport target stock'
}
