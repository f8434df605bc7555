# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The README's steps after installing, and the 80/20 split that they lead to.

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

gold_share() {
	local gold bulk
	await_counter gold read_ios -ge $(($(counter gold read_ios) + 100))
	await_counter bulk read_ios -ge $(($(counter bulk read_ios) + 30))
	gold=$(counter gold read_ios) bulk=$(counter bulk read_ios)
	await_counter gold read_ios -ge $((gold + 200))
	gold=$(($(counter gold read_ios) - gold)) bulk=$(($(counter bulk read_ios) - bulk))
	echo $((100 * gold / (gold + bulk)))
}

# follow_readme ours|stock: with that transport on the host guest.
follow_readme() {
	local jobs job percent
	on target "$(readme_step 3)"
	on host "$(readme_step 4)"
	on target "$(readme_step 5)"
	on host expect_transport host "$1"
	on target 'expect_transport host ours; expect_transport target ours'
	on target nvmeqos diff --qos-only --prune /etc/nvmeqos/config.json
	jobs=("$(on_bg target "$(readme_step 6)")" "$(on_bg host keep_busy)" "$(on_bg target keep_busy)")
	percent=$(on target gold_share)
	wait_for 60 grep -qE '^gold .* 80(\.0)?%' "$SHARE/${jobs[0]}.out"
	for job in "${jobs[@]}"; do
		signal_job "$job"
		wait_job "$job" &>/dev/null || true
	done
	on_each 'host target' disconnect_all
	echo "gold had $percent% of the reads"
	((percent >= 70 && percent <= 90)) || fail "that is not 80%"
}
