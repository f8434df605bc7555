# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of installing: the README's commands, and `make install` for an ordinary guest.
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"
. "$VM_DIR/manual.sh"

# The README's shell blocks, as paragraphs.
readme_code() { awk '/^```/ { code = /sh$/; if (code) print ""; next } code' "$TOP/README.md"; }

# readme_step NUMBER: one of those paragraphs.
readme_step() { readme_code | awk -v RS= -v step="$1" 'NR == step'; }

# make_in DIRECTORY ARGUMENT...: with that DESTDIR.
make_in() { make -s -C "$TOP" DESTDIR="$1" KVER="$KERNEL" "${@:2}" >&2; }

# What `make install` gives, with just enough of the kernel's modules for depmod to be quick.
make_stage() {
	find_kernel
	make_in "$SHARE/stage" install
	modprobe -C /dev/null -d "$ROOT" -S "$RELEASE" --show-depends -a nvme-rdma nvmet-rdma rdma_rxe rdma_ucm \
		crc32_generic null_blk | awk '$1 == "insmod" { print $2 }' | sort -u |
		xargs realpath --relative-to="$ROOT" | (cd "$ROOT" && xargs cp --parents -t "$SHARE/stage")
	cp "$ROOT/lib/modules/$RELEASE"/modules.{order,builtin,builtin.modinfo} "$SHARE/stage/lib/modules/$RELEASE"
	depmod -b "$SHARE/stage" "$RELEASE"
}

# In a guest: those files, and the real modprobe in place of the harness's.
use_stage() {
	rm "/lib/modules/$RELEASE" /run/bin/modprobe
	cp -r "$SHARE/stage/lib/modules/$RELEASE" /lib/modules
	cp -r "$SHARE"/stage/usr/local/{bin,lib,libexec} /usr/local
	mkdir -p /etc/nvmeqos
	ln -s /usr/local/bin/nvmeqos /run/bin
	echo /sbin/modprobe >/proc/sys/kernel/modprobe
	rdma_up
}

# In a guest. The controller's name goes to standard output.
plain_connect() {
	nvme connect -t rdma -a "$1" -s 4420 -n "$NQN" --keep-alive-tmo=120 >&2
	basename /sys/class/nvme/nvme*
}

# In a guest: doctor_finds CHECK REGEX.
doctor_finds() { expect_failure "\[$1\] $2" nvmeqos doctor; }
