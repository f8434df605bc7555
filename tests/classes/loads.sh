# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Loads and their figures, with host and target in one guest whose clock counts instructions.
# There a share does not depend on how busy the outer machine is. All but boot_counting run in it.
# shellcheck source=tests/classes/lib.sh # and not the benchmark's, which sources this file
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

ADDRESS=198.51.100.1
RUNTIME=${RUNTIME:-5}
share_variables ADDRESS RUNTIME

make_fabric() {
	/sbin/modprobe dummy numdummies=0
	ip link add dummy0 mtu 4200 up type dummy
	ip address add "$ADDRESS/24" dev dummy0
	rdma_up rxe dummy0
	# fio's files come over 9p. Have them cached before anything is timed.
	fio --version >/dev/null
}

boot_counting() {
	# shellcheck disable=SC2034 # the harness reads them
	VM_ICOUNT=1 VM_MEMORY=3072 TIMEOUT=1800
	boot host
	on host make_fabric
}

# A disk that completes at once, and keeps nothing.
make_null_disk() { make_disk "$1" memory_backed=0 size=4096 hw_queue_depth=1024 "${@:2}"; }

# slots_disk SLOTS MILLISECONDS [ATTRIBUTE=VALUE...]
slots_disk() {
	make_null_disk "slots$SRANDOM" irqmode=2 "hw_queue_depth=$1" "completion_nsec=${2}000000" "${@:3}"
}

# deep_disk MIB-A-SECOND
deep_disk() { make_null_disk deep irqmode=2 completion_nsec=1000000 "mbps=$1"; }

# mapping TABLE: a device-mapper device. Prints its path.
mapping() {
	local name=volume$SRANDOM
	[[ -d /sys/module/dm_mod ]] || /sbin/modprobe dm_mod
	dmsetup create "$name" --noudevsync <<<"$1"
	echo "/dev/$(dmsetup info -c --noheadings -o blkdevname "$name")"
}

# volumes_on DEVICE COUNT: linear mappings of 64 MiB each.
volumes_on() {
	local i
	for ((i = 0; i < $2; i++)); do
		mapping "0 131072 linear $1 $((i * 131072))"
	done
}

# export_volumes DEVICE...: as namespaces 1 and up, to the controllers gold, bulk and third. Each has
# the mark of the class of its name. /tmp/gold1 is then the first namespace through gold, and so on.
export_volumes() {
	local nsid namespace
	serve "$ADDRESS" "$1"
	for ((nsid = 2; nsid <= $#; nsid++)); do
		namespace=$NVMET/subsystems/$NQN/namespaces/$nsid
		mkdir "$namespace"
		set_attributes "$namespace" "device_path=${!nsid}" enable=1
	done
	add_controller gold 104 $#
	add_controller bulk 32 $#
	add_controller third 72 $#
}

# add_controller NAME TOS NAMESPACES
add_controller() {
	local controller disk nsid
	controller=$(connect nr_io_queues=1 duplicate_connect "traddr=$ADDRESS" "tos=$2")
	for ((nsid = 1; nsid <= $3; nsid++)); do
		disk=$(disk_of "$controller" "$nsid")
		ln -sf "$disk" "/tmp/$1$nsid"
		# With one queue it gets mq-deadline, which a real host's disks do not have.
		echo none >"/sys/block/${disk#/dev/}/queue/scheduler"
	done
	# A controller's disks divide its tags while they count as active, which lasts for seconds after
	# the partition scan. fio would be short of its depth, and log its completions late.
	(($3 == 1)) || nap 12
}

weigh_80_20() {
	set_class gold dscp=26 weight=80
	set_class bulk dscp=8 weight=20
	set_class third dscp=18
}

# Not remove_classes: a write to the default class would leave scheduling on.
drop_classes() { remove_directories "$QOS_TARGET"/classes/{gold,bulk,third}; }

end_case() {
	disconnect_all
	clear_target
	[[ ! -d /sys/module/dm_mod ]] || dmsetup remove_all --noudevsync
}

# load NAME:DEPTH[:FIO-OPTION...]...: readers of /tmp/NAME, which all stop together. Job number $LATE
# starts a second after the others; with $LATE_UP_TO, so do the next jobs up to that number.
# Leaves each job's completions from then on in /tmp/done.<number>, as milliseconds, latency in
# microseconds and bytes.
load() {
	local argument option fields number=0 delay jobs=() start
	for argument; do
		IFS=: read -ra fields <<<"$argument"
		delay=$((++number == ${LATE:-0} || (number > ${LATE:-0} && number <= ${LATE_UP_TO:-0})))
		jobs+=("--name=$number" "--filename=/tmp/${fields[0]}" "--iodepth=${fields[1]}"
			"--startdelay=$delay" "--runtime=$((RUNTIME + (${LATE:-0} > 0) - delay))")
		for option in "${fields[@]:2}"; do jobs+=("--$option"); done
	done
	fio --ioengine=libaio --direct=1 --thread --norandommap --rw=randread --time_based --eta=never \
		--log_unix_epoch=1 --disable_slat=1 --disable_clat=1 --write_lat_log=/tmp/fio \
		--output=/dev/null "${jobs[@]}"

	start=$(awk -F, '{ printf "%.0f", $1 - $2 / 1e6; exit }' "/tmp/fio_lat.${LATE:-1}.log")
	for ((; number; number--)); do
		awk -F, -v "start=$start" -v "end=$((RUNTIME * 1000))" \
			'$1 >= start && $1 < start + end { printf "%d %d %d\n", $1 - start, $2 / 1000, $4 }' \
			"/tmp/fio_lat.$number.log" >"/tmp/done.$number"
	done
}

free_kib() {
	local key value _
	echo 3 >/proc/sys/vm/drop_caches
	while read -r key value _; do
		if [[ $key == MemFree: ]]; then echo "$value"; fi
	done </proc/meminfo
}

calculate() { awk "BEGIN { printf \"%.1f\", $1 }"; }

# iops JOB [FROM-SECOND TO-SECOND]
iops() {
	awk -v "from=${2:-0}" -v "to=${3:-$RUNTIME}" \
		'$1 >= from * 1000 && $1 < to * 1000 { n++ } END { printf "%.1f", n / (to - from) }' "/tmp/done.$1"
}

# worst_second JOB FROM-SECOND
worst_second() {
	awk -v "from=$2" -v "to=$RUNTIME" '{ n[int($1 / 1000)]++ }
		END { least = n[from]; for (s = from; s < to; s++) if (n[s] < least) least = n[s]; print least + 0 }' \
		"/tmp/done.$1"
}

# sum_of PER-COMMAND JOB...: the bytes that they moved, and that much for each command.
sum_of() {
	local files=("${@:2}")
	awk -v "each=$1" '{ sum += each + $3 } END { printf "%.0f", sum }' "${files[@]/#//tmp/done.}"
}

# share_of JOB OTHER-JOB...: in per cent of their cost.
share_of() { calculate "100 * $(sum_of 4096 "$1") / $(sum_of 4096 "$@")"; }

# percentile JOB PER-CENT: in milliseconds.
percentile() {
	cut -d' ' -f2 "/tmp/done.$1" | sort -n |
		awk -v "p=$2" '{ all[NR] = $1 } END { printf "%.2f", all[int(NR * p / 100) + 1] / 1000 }'
}

# figure NAME VALUE LEAST MOST: print and keep it. A limit of "-" is none. A miss fails the case at its end.
figure() {
	echo "  $1: $2"
	printf '%s\t%s\t%s\t%s\t%s\n' "$CASE_NAME" "$@" >>"$SHARE/figures"
	awk -v "value=$2" -v "least=$3" -v "most=$4" \
		'BEGIN { exit !(value ~ /^[0-9.]+$/ && (least == "-" || value >= least) && (most == "-" || value <= most)) }' ||
		MISSED+="$1 is $2, not $3 to $4. "
}

# with_figures NAME COMMAND...
with_figures() {
	local CASE_NAME=$1 MISSED=''
	"${@:2}"
	[[ -z $MISSED ]] || fail "$MISSED"
}
