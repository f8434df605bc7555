#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's upgrade from the first release's packages, of two targets that share a disk, under
# verified I/O. Both guests are installed systems. The one called host is also the second target.
# install: yes
# kernels: 6.12
# other kernels: no
# guests: 2
# needs: kernel deb
# timeout: 7200
. "$(dirname "$0")/systemd.sh"

FIRST_RELEASE=5bdf658

build_first_release() {
	mkdir tree
	git -C "$TOP" archive "$FIRST_RELEASE" | tar -x -C tree
	tree/scripts/build-deb >build.log 2>&1 || die "$(tail build.log)"
	mv tree/build/deb/*.deb .
	rm -r tree
}

# Its modules are built from the kernel's source package.
install_first_release() {
	(cd "$RUN" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download linux-source-6.12 pahole libdw1)
	cached "packages-$FIRST_RELEASE" build_first_release
	cp "$CACHE/packages-$FIRST_RELEASE"/*.deb "$RUN"
	(cd "$RUN" && tar -c ./{linux-source,pahole,libdw1,nvmeqos}*.deb) |
		inside 'mkdir /tmp/first && tar -x -C /tmp/first && dpkg -i /tmp/first/*.deb && rm -r /tmp/first' >"$RUN/log" 2>&1 ||
		fail "$(<"$RUN/log")"
	inside "ls /lib/modules/$NEW/updates/dkms/nvmeqos-target.ko*" >/dev/null || fail "$(<"$RUN/log")"
}

# In a guest. serve_path ADDRESS FIRST-CONTROLLER-ID
serve_path() {
	modprobe -a nvmet-rdma nvme-rdma
	nvmeqos apply - >/dev/null <<-EOF
		{"subsystems": [{"nqn": "$NQN",
		  "attr": {"allow_any_host": 1, "serial": "shared", "cntlid_min": $2, "cntlid_max": $(($2 + 99))},
		  "namespaces": [{"nsid": 1, "enable": 1, "device": {"path": "/dev/vdb", "uuid": "$HOST_ID"}}]}],
		 "ports": [{"portid": 1, "addr": {"trtype": "rdma", "traddr": "$1"}, "subsystems": ["$NQN"], "qos": {"tos": 96}}],
		 "classes": [{"name": "gold", "dscp": "cs3", "weight": 80, "max_iops": 40}]}
	EOF
	nvmeqos save /etc/nvmeqos/config.json
	[[ ! -e $QOS_TARGET/pools ]] || fail "these are not the first release's modules"
}

# In the host. With one block size and no time limit, fio also notices a write that was lost.
verify_over_both() {
	local address disk
	for address in "$TARGET_IP" "$HOST_IP"; do
		disk=$(disk_of "$(connect "traddr=$address" nr_io_queues=1 reconnect_delay=2 keep_alive_tmo=30)")
	done
	echo round-robin | tee /sys/class/nvme-subsystem/*/iopolicy >/dev/null
	until [[ -e /run/stop ]]; do
		fio --name=verify --filename="$disk" --ioengine=libaio --direct=1 --iodepth=4 --rw=randwrite --bs=8k \
			--size=256k --loops=8 --verify=crc32c --verify_fatal=1 --verify_state_save=0 --thread --minimal >/dev/null
	done
}

# In a guest.
serves_the_load() { wait_for 600 counter_is gold write_ios -ge $(($(counter gold write_ios) + 50)); }

# upgrade GUEST: by a reboot for the target, and without one for the guest that is the host too.
upgrade() {
	local install reload check output
	install=$(page_commands recipes/upgrade 'Install the packages')
	reload=$(page_commands recipes/upgrade 'Load the new module')
	check=$(page_commands recipes/upgrade 'Check the result')
	output=$(on "$1" in_checkout "$install") || fail "$output"
	on "$1" serves_the_load
	if [[ $1 == target ]]; then
		reboot_guest target
		on target settle
	else
		on host "$reload" >/dev/null
	fi
	on "$1" "test -d $QOS_TARGET/pools; $check"
	on_each 'host target' serves_the_load
	! job_done "$LOAD" || fail "the load has ended: $(<"$SHARE/$LOAD.err")"
}

load_saw_no_error() {
	on host touch /run/stop
	wait_job "$LOAD"
}

make_system
compile_outside
install_first_release
inside 'tar -x -C /var/lib/dkms' <"$BUILT"
make_machine
cp -r --sparse=always "$RUN"/{machine,second}
truncate -s 16M "$RUN/shared.disk"
VM_ARGS=(-drive "file=$RUN/shared.disk,format=raw,if=virtio,cache=unsafe,file.locking=off")
boot_machine host "$RUN/second"
boot_machine target "$RUN/machine"
on_each 'host target' settle
on host serve_path "$HOST_IP" 1
on target serve_path "$TARGET_IP" 101
LOAD=$(on_bg host verify_over_both)
on_each 'host target' serves_the_load
run_case "one target is upgraded and rebooted" upgrade target
run_case "the other is upgraded without a reboot" upgrade host
run_case "the load saw no error and no wrong data" load_saw_no_error
