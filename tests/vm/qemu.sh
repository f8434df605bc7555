# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Starting and stopping the guests, which are called host and target.

declare -A GUEST_MAC=([host]=52:54:00:00:00:01 [target]=52:54:00:00:00:02)
declare -A GUEST_PEER=([host]=target [target]=host)

# Settings, for a test to change before it boots a guest.
VM_CPUS=${VM_CPUS:-2}
VM_MEMORY=${VM_MEMORY:-768}
VM_ICOUNT=${VM_ICOUNT-}
VM_ONE_THREAD=${VM_ONE_THREAD-}
VM_DISK=${VM_DISK-}
VM_APPEND=${VM_APPEND-}
VM_SYSTEM=${VM_SYSTEM-}
VM_ARGS=()
VM_PATHS=()

# QEMU 7.2 can leave garbage in EFLAGS after an emulated CMPXCHG16B, which the slab
# allocator uses. An interrupt just then ends in a double fault.
TCG_CPU=qemu64,+rdrand,-cx16

# An oops ends QEMU. The stall detectors allow for an overloaded outer machine.
# QEMU 7.2 can run stale code on one CPU while another patches the kernel, as it does much
# while it boots. So the agent starts the other CPUs.
# DMA debugging is slow, so a test that wants it asks for it.
KERNEL_ARGS='console=ttyS0 loglevel=5 panic=-1 oops=panic unknown_nmi_panic nokaslr
	mitigations=off init_on_alloc=0 lsm=capability audit=0 cryptomgr.notests
	randomize_kstack_offset=off norandmaps page_alloc.shuffle=0 no_timer_check tsc=reliable
	initcall_blacklist=jent_mod_init,trace_eval_init noreplace-smp dma_debug=off maxcpus=1
	watchdog_thresh=60 rcupdate.rcu_cpu_stall_timeout=120 rcupdate.rcu_expedited=1'

# What an arm64 guest has in place of the outer machine's programs.
ARM64_PACKAGES=(busybox-static dmsetup e2fsprogs fio ibverbs-providers iproute2 kmod mount nvme-cli)

# find_kernel [--source]: set MODULES, and what scripts/kernel-tree prints, for $KERNEL.
find_kernel() {
	local tree
	tree=$("$TOP/scripts/kernel-tree" "$@" "$KERNEL")
	eval "$tree"
	MODULES=$TOP/build/modules/$RELEASE
	USERLAND=''
	[[ $ARCHITECTURE != arm64 ]] || USERLAND=$("$TOP/scripts/trixie-root" arm64 "${ARM64_PACKAGES[@]}")
}

# Only enough to mount the outer machine's root: busybox, its libraries, and 9p.
make_initramfs() {
	local dir=$RUN/initramfs busybox applet files
	if [[ $USERLAND ]]; then busybox=$USERLAND/usr/bin/busybox; else busybox=$(command -v busybox); fi
	mkdir -p "$dir/bin"
	cp "$busybox" "$dir/bin/busybox"
	for applet in insmod ln mkdir mount switch_root; do
		ln -s busybox "$dir/bin/$applet"
	done
	cp "$VM_DIR/guest/init" "$dir/init"
	modprobe -C /dev/null -d "$ROOT" -S "$RELEASE" --show-depends -a \
		virtio_pci virtio_console virtio_net virtio_blk 9pnet_virtio 9p overlay configfs |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >"$dir/modules" ||
		abort "kernel $RELEASE cannot be a guest: that takes virtio, 9p, overlayfs and configfs"
	mapfile -t files < <(cat "$dir/modules" && { ldd "$busybox" 2>&1 | grep -o '/[^ ]*' || true; })
	((${#files[@]} == 0)) || cp -L --parents "${files[@]}" "$dir"
	(cd "$dir" && find . | cpio --quiet -o -H newc) >"$RUN/initramfs.cpio"
}

# /dev/kvm can open and still be unable to run a guest, so only a real boot counts.
kvm_works() {
	local memo
	[[ -w /dev/kvm ]] || return
	memo=$CACHE/kvm-$(</proc/sys/kernel/random/boot_id)
	if [[ ! -e $memo ]]; then
		timeout -s KILL 8 qemu-system-x86_64 -accel kvm -cpu host -smp 2 -m 512 -nodefaults \
			-display none -no-reboot -serial stdio -kernel "$IMAGE" \
			-append 'console=ttyS0 quiet panic=-1' </dev/null >"$memo.$$" 2>&1 || true
		mv "$memo.$$" "$memo"
	fi
	grep -q 'Unable to mount root' "$memo"
} 2>/dev/null

# Set QEMU to the command line for a guest, all but its console.
qemu_command() {
	local guest=$1 peer=${GUEST_PEER[$1]} cpus=$VM_CPUS disk_args=''
	local kernel_args=${KERNEL_ARGS//$'\n\t'/ }
	QEMU=(qemu-system-x86_64 -machine 'q35,sata=off,smbus=off')
	if [[ $ARCHITECTURE == arm64 ]]; then
		# This CPU has 16 KiB pages, and none of the extensions that are slow to emulate.
		QEMU=(qemu-system-aarch64 -machine 'virt,gic-version=3' -cpu neoverse-n1
			-accel "tcg${VM_ONE_THREAD:+,thread=single}")
		kernel_args=${kernel_args/ttyS0/ttyAMA0}
	elif [[ $VM_ICOUNT ]]; then
		cpus=1
		QEMU+=(-accel tcg -cpu "$TCG_CPU" -icount 'shift=0,sleep=off')
	elif [[ ${VM_ACCEL-} != tcg ]] && kvm_works; then
		QEMU+=(-accel kvm -cpu host)
	elif [[ $KERNEL == debug && $cpus == 1 ]]; then
		# On a busy machine it would do little but serve its timer, so its clock
		# runs no faster than its instructions.
		QEMU+=(-accel tcg -cpu "$TCG_CPU" -icount 'shift=0,sleep=on')
	else
		QEMU+=(-accel "tcg${VM_ONE_THREAD:+,thread=single}" -cpu "$TCG_CPU")
	fi
	if [[ $VM_SYSTEM ]]; then
		disk_args='root=LABEL=system rw net.ifnames=0 '
		QEMU+=(-kernel "$VM_SYSTEM/vmlinuz" -initrd "$VM_SYSTEM/initrd"
			-drive "file=$VM_SYSTEM/disk,format=raw,if=virtio,cache=unsafe")
	else
		QEMU+=(-kernel "$IMAGE" -initrd "$RUN/initramfs.cpio"
			-virtfs 'local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap')
	fi
	QEMU+=(-m "$VM_MEMORY" -nodefaults -display none -no-reboot
		-smp "$cpus" -append "$kernel_args ${disk_args}GUEST=$guest SHARE=$SHARE $VM_APPEND"
		-virtfs "local,path=$SHARE,mount_tag=share,security_model=none"
		-chardev "pipe,id=qmp,path=$RUN/$guest.qmp" -mon 'chardev=qmp,mode=control'
		-chardev "pipe,id=jobs,path=$RUN/$guest.jobs"
		-device 'virtio-serial-pci,max_ports=2' -device 'virtserialport,chardev=jobs,nr=1')

	# A guest listens for its peer and calls one that already runs, so either may be
	# restarted. The hub joins whichever socket is connected to the network card.
	QEMU+=(-netdev 'hubport,id=nic,hubid=0'
		-device "virtio-net-pci,netdev=nic,romfile=,rx_queue_size=1024,mac=${GUEST_MAC[$guest]}"
		-netdev "stream,id=listen,server=on,addr.type=unix,addr.path=$RUN/$guest.cable"
		-netdev 'hubport,id=hub-listen,hubid=0,netdev=listen')
	if is_running "$peer"; then
		QEMU+=(-netdev "stream,id=call,server=off,addr.type=unix,addr.path=$RUN/$peer.cable"
			-netdev 'hubport,id=hub-call,hubid=0,netdev=call')
	fi
	if [[ $VM_DISK ]]; then
		truncate -s "$VM_DISK" "$RUN/$guest.disk"
		QEMU+=(-drive "file=$RUN/$guest.disk,format=raw,if=virtio,cache=unsafe")
	fi
	QEMU+=("${VM_ARGS[@]}")
}

prepare_guest() {
	[[ ${GUEST_MAC[$1]-} ]] || abort "a guest is called host or target, not '$1'"
	[[ ${IMAGE-} ]] || find_kernel
	[[ -e $RUN/initramfs.cpio ]] || make_initramfs
	rm -f "$RUN/$1".{qmp,jobs}.{in,out} "$RUN/$1".{cable,exited} "$SHARE/$1.ready"
	mkfifo "$RUN/$1".{qmp,jobs}.{in,out}
	printf '%s=%q\n' TOP "$TOP" ROOT "$ROOT" KDIR "$KDIR" RELEASE "$RELEASE" KERNEL "$KERNEL" \
		MODULES "$MODULES" USERLAND "$USERLAND" STOCK "${STOCK-}" >"$SHARE/environment"
	realpath "$TOP" "$CACHE" "${VM_PATHS[@]}" >"$SHARE/paths"
	qemu_command "$1"
}

# Run QEMU until it or the test ends, however the test ends.
supervise() {
	local qemu watcher
	set +eE
	trap - ERR
	setpriv --pdeathsig KILL "${QEMU[@]}" \
		-chardev "file,id=console,append=on,path=$RUN/$1.console" -serial chardev:console &
	qemu=$!
	echo "$qemu" >"$RUN/$1.pid"
	setpriv --pdeathsig KILL tail --pid=$$ -s 0.5 -f /dev/null &
	watcher=$!
	wait -n "$qemu" "$watcher" 2>/dev/null
	kill -KILL "$qemu" "$watcher" 2>/dev/null
	wait 2>/dev/null
	: >"$RUN/$1.exited"
}

is_running() { [[ -e $RUN/$1.pid && ! -e $RUN/$1.exited ]]; }

running_guests() {
	local guest
	for guest in host target; do
		if is_running "$guest"; then echo "$guest"; fi
	done
}

# boot GUEST...: start guests side by side, and wait until they take commands.
boot() {
	local guest
	for guest; do
		! is_running "$guest" || abort "$guest is already running"
		prepare_guest "$guest"
		(supervise "$guest" </dev/null >>"$RUN/$guest.console" 2>&1 &)
		await "$guest" 60 "the start of QEMU" test -S "$RUN/$guest.cable" -a -s "$RUN/$guest.pid"
		qmp "$guest" qmp_capabilities
	done
	for guest; do
		await "$guest" 900 "booting" test -e "$SHARE/$guest.ready"
	done
}

# kill_guest GUEST: cut its power. `boot GUEST` brings it back, with only $VM_DISK kept.
kill_guest() {
	kill -KILL "$(<"$RUN/$1.pid")" 2>/dev/null || true
	wait_for 60 test -e "$RUN/$1.exited"
	rm "$RUN/$1.pid"
}

# reboot_guest GUEST: a $VM_SYSTEM shuts down in order, and boots again.
reboot_guest() {
	on_bg "$1" systemctl reboot >/dev/null
	wait_for 600 test -e "$RUN/$1.exited"
	rm "$RUN/$1.pid"
	expect_log "$1" 'reboot: Restarting system'
	boot "$1"
}

# qmp GUEST COMMAND [JSON-ARGUMENTS]: run one command of QEMU's monitor.
qmp() {
	local reply arguments=${3:-'{}'}
	echo "{\"execute\": \"$2\", \"arguments\": $arguments}" 1<>"$RUN/$1.qmp.in"
	while read -rt 60 reply; do
		[[ $reply == '{"return"'* ]] && return
		[[ $reply == '{"error"'* ]] && fail "QEMU refused $2: $reply"
	done <>"$RUN/$1.qmp.out"
	abort "QEMU of $1 did not answer $2"
}
