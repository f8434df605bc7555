# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Three logical volumes of one disk, used by one host: who is noisy, and then a tier for each.

# Each controller reads at depth 24. To use its minimum, a volume needs about twice the disk's six slots.
declare -A CONTROLLERS=([database]=1 [web]=1 [backup]=4)
VOLUME=nqn.2026-12.org.example

# In the target. export_volume NAME DISK FIRST-SECTOR NQN
export_volume() {
	dmsetup create "$1" --noudevsync --table "0 65536 linear $2 $3"
	dmsetup mknodes
	make_subsystem "$4" "/dev/mapper/$1"
	link_port 1 "$4"
}

# In the host. read_volume NQN
read_volume() {
	local disk
	disk=$(disk_of "$(connect nr_io_queues=1 duplicate_connect "nqn=$1")")
	exec fio --name=reader "--filename=$disk" --iodepth=24 --ioengine=libaio --direct=1 --thread --rw=randread \
		--time_based --runtime=1h >/dev/null
}

# The rows of the last show_top, busiest first, as the volume's name and its IOPS.
rows() { sed -En "s/^ *1@$VOLUME:([a-z]+) .*% +([0-9]+)[0-9.]* +[0-9.]+ .?i?B\/s .*/\1 \2/p" "$RUN/top"; }

show_top() { type_in target nvmeqos top --by volume --interval 4 --count 1 | tee "$RUN/top"; }

all_are_reading() {
	on target nvmeqos top --by volume --interval 1 --count 1 >"$RUN/top"
	(($(rows | grep -cE ' [1-9][0-9]') == 3))
}

queue_is_in_the_target() {
	on target nvmeqos top --by pool --interval 1 --count 1 --json >"$RUN/top"
	[[ $(<"$RUN/top") =~ \"in_flight\":\ ([0-9]+) ]] && ((BASH_REMATCH[1] <= 16))
}

# iops_between WHAT ASKED-FOR NAME LEAST MOST
iops_between() {
	local iops verdict=WRONG
	iops=$(rows | sed -n "s/^$3 //p")
	if ((iops >= $4 && iops <= $5)); then verdict=ok; fi
	result "$1" "$2" "$iops IOPS" $verdict
}

slow=$(on target make_disk slow memory_backed=0 irqmode=2 completion_nsec=20000000 hw_queue_depth=6)
on target "/sbin/modprobe dm_mod; make_port 1 $TARGET_IP"
loads=()
for name in backup database web; do
	on target export_volume "$name" "$slow" $((${#loads[@]} * 65536)) "$VOLUME:$name"
	for ((i = 0; i < ${CONTROLLERS[$name]}; i++)); do
		loads+=("$(on_bg host read_volume "$VOLUME:$name")")
	done
done
wait_for 120 all_are_reading

act "One host uses three logical volumes of a disk of 300 IOPS. With no class yet, top shows who has it"
show_top
result "the noisy volume, as top names it" backup "$(rows | head -n 1 | cut -d' ' -f1)"

act "The operator puts each volume in a tier"
type_in target nvmeqos class set gold --per volume --min-iops 180 --namespace "1@$VOLUME:database"
type_in target nvmeqos class set silver --per volume --namespace "1@$VOLUME:web"
type_in target nvmeqos class set bronze --per volume --max-iops 30 --namespace "1@$VOLUME:backup"
# What was queued in the disk before there were classes takes some seconds to drain.
wait_for 60 queue_is_in_the_target
show_top
iops_between "gold: the database's minimum" "180 IOPS or more" database 175 300
iops_between "silver: the rest for the web server" "up to 90 IOPS" web 45 95
iops_between "bronze: the backup's ceiling" "30 IOPS" backup 28 31

for job in "${loads[@]}"; do
	signal_job "$job"
	wait_job "$job" &>/dev/null || true
done
