#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The README's commands, as they stand there, lead to an 80/20 split. The target is also
# the second host. packages.sh runs the step that installs, and `make install` stands in for it here.
# install: yes
# kernels: 6.12
# guests: 2
# needs: modules tools
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/split.sh"

# A step that is added must be given a test.
all_steps_known() {
	expect_equal "the steps" "$(readme_code | awk -v RS= '{ print $1, $2, $3, $4 }' | tr -d ',;:' | paste -sd'|')" \
		'make demo # two|# on the target|# on the target|# on one host|# on the other|# on the target'
}

# One of them is running this test.
make_targets() { (cd "$TOP" && eval "$(readme_step 1 | sed 's/^make /&-n /')") | grep -c 'demo/run\|tests/run' | grep -qx 2; }

run_case "each step of the README has a test" all_steps_known
run_case "make knows the README's targets" make_targets
make_stage
boot host target
on_each 'host target' use_stage
on target slow_disk
run_case "the README's commands split a disk 80/20" follow_readme ours
