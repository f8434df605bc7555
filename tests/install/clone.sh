#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# git clone and make install in a chroot; then, in a guest: reboot, fall back, make uninstall.
# install: yes
# kernels: 6.12
# guests: 2
# needs: kernel
# timeout: 7200
. "$(dirname "$0")/systemd.sh"

# The repository has the working tree, committed or not.
clone_and_install() {
	tar -c -C "$TOP" --exclude=./.git --exclude=./build --exclude=./.cache . |
		inside 'mkdir /srv/origin && cd /srv/origin && tar -x --no-same-owner && git init -q && git add . &&
			git -c user.name=test -c user.email=test@example.org commit -qm tree'
	inside "cd /srv && git clone -q file:///srv/origin nvmeqos && cd nvmeqos && make install KVER=$NEW" \
		>"$RUN/log" 2>&1 || fail "$(tail -n 40 "$RUN/log")"
}

first_setup() {
	on target "serve $TARGET_IP /srv/volume; attach >/dev/null
		expect_transport host ours; expect_transport target ours; save_setup"
	expect_port_mark 96
}

new_system tools
clone_and_install
boot_system
run_case "after make install, a port and a connect load ours" first_setup
run_case "after a reboot the set-up is back, and the port's mark is on the cable" comes_back
run_case "another kernel serves the same storage on stock, and doctor says why" \
	falls_back "the modules are not built for kernel $OLD"
run_case "make uninstall keeps I/O going, leaves nothing behind and restores stock" \
	removes make -C /srv/nvmeqos uninstall
