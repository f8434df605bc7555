#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whatever goes wrong fails a test, and no QEMU outlives it. Each case runs a small test of its own.
# kernels: 6.1
# other kernels: no
# needs: kernel
. "$(dirname "$0")/../vm/lib.sh"

inner() { CASE='' LOGS='' bash -c ". ${VM_DIR@Q}/lib.sh; VM_CPUS=1; $1" inner; }

failed_case() {
	expect_failure 'not ok - first.*ok - second' inner 'f() { false; true; }; run_case first f; run_case second true'
	expect_failure 'no case ran' inner true
}

# One boot serves both: the silence ends the test, and the report is found as well.
report_and_silence() {
	expect_failure 'did not finish within 1 s.*kernel of host reported: .*WARNING: planted.*not ok - hangs' inner '
		boot host
		f() {
			on host "echo \"<4>WARNING: planted\" >/dev/kmsg"
			TIMEOUT=1 on host sleep 1000 || true
		}
		run_case hangs f'
}

is_gone() { [[ ! -e /proc/$1 ]]; }

killed_test() {
	local run pid
	# shellcheck disable=SC2016 # the inner test expands its own variables
	inner 'prepare_guest host
		(supervise host </dev/null >/dev/null 2>&1 &)
		wait_for 60 test -S "$RUN/host.cable" -a -s "$RUN/host.pid"
		echo "$RUN $(<"$RUN/host.pid")"
		kill -KILL $$' >"$RUN/killed" 2>/dev/null || true
	read -r run pid <"$RUN/killed"
	wait_for 30 is_gone "$pid"
	wait_for 30 test -e "$run/host.exited"
	rm -r "$run"
}

run_case "a failed command fails its case and the test, and the next case runs" failed_case
run_case "silence and a kernel report end the test" report_and_silence
run_case "QEMU ends when its test is killed" killed_test
