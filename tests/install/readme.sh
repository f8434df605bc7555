#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The README's commands, as they stand there, lead to an 80/20 split. The target is also
# the second host. packages.sh runs the step that installs, and `make install` stands in for it here.
# install: yes
# kernels: 6.12
# guests: 2
# needs: modules tools
. "$(dirname "$0")/lib.sh"

# In a guest, whose user is root.
sudo() { "$@"; }

# A step that is added must be given a test.
all_steps_known() {
	expect_equal "the steps" "$(readme_code | awk -v RS= '{ print $1, $2, $3, $4 }' | tr -d ',;:' | paste -sd'|')" \
		'make demo # two|# on the target|# on the target|# on one host|# on the other|# on the target'
}

# One of them is running this test.
make_targets() { (cd "$TOP" && eval "$(readme_step 1 | sed 's/^make /&-n /')") | grep -c 'demo/run\|tests/run' | grep -qx 2; }

# So slow that the disk sets the pace, however busy the machine is.
slow_disk() {
	mkdir /dev/vg0
	ln -s "$(make_disk slow memory_backed=0 irqmode=2 completion_nsec=100000000 hw_queue_depth=4)" /dev/vg0/shared
}

keep_busy() {
	local disk
	disk=$(disk_of "$(basename /sys/class/nvme/nvme*)")
	fio --name=reader --filename="$disk" --ioengine=libaio --direct=1 --thread --rw=randread --iodepth=16 \
		--time_based --runtime=1h >/dev/null
}

reads_of() { sed -n 's/^read_ios //p' "$QOS_TARGET/classes/$1/stat"; }

has_read() { (($(reads_of "$1") >= $2)); }

gold_share() {
	local gold bulk
	wait_for 120 has_read gold $(($(reads_of gold) + 100))
	wait_for 120 has_read bulk $(($(reads_of bulk) + 30))
	gold=$(reads_of gold) bulk=$(reads_of bulk)
	wait_for 120 has_read gold $((gold + 200))
	gold=$(($(reads_of gold) - gold)) bulk=$(($(reads_of bulk) - bulk))
	echo $((100 * gold / (gold + bulk)))
}

splits() {
	local jobs job share
	on target "$(readme_step 3)"
	on host "$(readme_step 4)"
	on target "$(readme_step 5)"
	expect_served ours ours
	on target nvmeqos diff --prune /etc/nvmeqos/config.json
	jobs=("$(on_bg target "$(readme_step 6)")" "$(on_bg host keep_busy)" "$(on_bg target keep_busy)")
	share=$(on target gold_share)
	wait_for 60 grep -qE '^gold .* 80(\.0)?%' "$SHARE/${jobs[0]}.out"
	for job in "${jobs[@]}"; do
		signal_job "$job"
		wait_job "$job" &>/dev/null || true
	done
	on_each 'host target' disconnect_all
	echo "gold had $share% of the reads"
	((share >= 70 && share <= 90)) || fail "that is not 80%"
}

run_case "each step of the README has a test" all_steps_known
run_case "make knows the README's targets" make_targets
make_stage
boot host target
on_each 'host target' use_stage
on target slow_disk
run_case "the README's commands split a disk 80/20" splits
