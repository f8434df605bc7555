# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An allocation fails at each step of connect and accept, beside a verifying load.
#
# A step is a call in either module that allocates, by itself or through the kernel. A trace
# of one connect finds them, and the stack filter of fault injection then picks one at a time.

FAULTS=/sys/kernel/debug
TRACING=/sys/kernel/tracing
VICTIM=198.51.100.1
share_variables FAULTS TRACING VICTIM

victim() { connect "${OPTIONS[@]}" "nqn=$NQN-victim" "traddr=$VICTIM" "$@"; }

# On a new device, even the CQ pools have yet to be filled.
new_device() {
	rdma link add rxe1 type rxe netdev spare
	wait_for 60 link_port 2 "$NQN-victim"
}

delete_device() {
	unlink_port 2 "$NQN-victim"
	rdma link delete rxe1
}

trace_connect() {
	local controller
	[[ -e $TRACING/trace ]] || mount -t tracefs tracefs "$TRACING"
	mkdir "$NVMET/subsystems/$NQN-victim"
	echo 1 >"$NVMET/subsystems/$NQN-victim/attr_allow_any_host"
	ip -batch - <<-EOF
		link add spare up type dummy
		address add $VICTIM/24 dev spare
	EOF
	make_port 2 "$VICTIM"
	new_device

	set_attributes "$TRACING" buffer_size_kb=4096 options/stacktrace=1 options/sym-offset=1 \
		options/sym-addr=1 'events/kmem/kmem_cache_alloc/filter=call_site.function != __alloc_object' \
		'set_event=kmalloc kmem_cache_alloc mm_page_alloc'
	controller=$(victim "$@")
	: >"$TRACING/set_event"
	echo 0 >"$TRACING/options/stacktrace"
	disconnect "$controller"
	cp "$TRACING/trace" /tmp/allocations
	cp /tmp/allocations "$SHARE/allocations"
	delete_device
}

# fail_once FAULT FROM TO BYTES: fail one allocation under the code between those addresses,
# after letting fewer than BYTES through.
fail_once() {
	set_attributes "$FAULTS/$1" verbose=0 ignore-gfp-wait=N stacktrace-depth=32 times=1 "space=$4" \
		"require-start=$2" "require-end=$3" probability=100
}

# fail_step NAME ADDRESS FAULT BYTES [OPTION...]: connect, with one failure under that call.
# Counts the outcome in REFUSED, SURVIVED or MISSED.
fail_step() {
	local fault=$FAULTS/$3 controller end
	printf -v end %#x $((0x$2 + 1))
	echo "failing $1 after $4 bytes" >/dev/kmsg
	fail_once "$3" "0x$2" "$end" "$4"
	controller=$(victim "${@:5}" 2>/dev/null) || controller=
	echo 0 >"$fault/probability"

	if [[ $(<"$fault/times") != 0 ]]; then
		MISSED+=("$1")
	elif [[ $controller ]]; then
		SURVIVED+=("$1")
	else
		REFUSED+=("$1")
	fi
	[[ -z $controller ]] || disconnect "$controller"
}

# sweep first|late [OPTION...]: at each step's first allocation, which for most is the admin
# queue's, or at one in the second half of them, where most have reached the I/O queue.
sweep() {
	local name address fault bytes objects controller REFUSED=() SURVIVED=() MISSED=()
	need_load
	set_attributes "$FAULTS/fail_page_alloc" min-order=0 ignore-gfp-highmem=N
	new_device
	objects=$(rdma_objects)
	while read -r name address fault bytes; do
		if [[ $1 == first ]]; then
			fail_step "$name" "$address" "$fault" 0 "${@:2}"
		elif ((bytes)); then
			fail_step "$name" "$address" "$fault" "$bytes" "${@:2}"
		fi
	done <"$SHARE/steps"
	echo "connect failed at ${#REFUSED[@]} steps; did without the memory at ${#SURVIVED[@]}: ${SURVIVED[*]}"
	echo "not reached again: ${MISSED[*]:-none}"
	expect_match "the steps that failed" "${REFUSED[*]}" 'nqh_.*nqt_|nqt_.*nqh_'
	((${#MISSED[@]} * 4 < ${#REFUSED[@]})) || fail "too few allocations failed"

	controller=$(victim "${@:2}")
	disconnect "$controller"
	expect_objects "$objects"
	expect_progress
	delete_device
}

# allocations_fail first|late [OPTION...]
allocations_fail() {
	if [[ ! -e $SHARE/steps ]]; then
		on host trace_connect "${@:2}"
		awk -f "$TOP/tests/faults/sites.awk" "$SHARE/allocations" >"$SHARE/steps"
	fi
	TIMEOUT=3000 on host sweep "$@"
}
