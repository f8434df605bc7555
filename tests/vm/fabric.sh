# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What involves both guests: the usual set-up, and the cable between them.

# boot_fabric [rxe|siw]: both guests, each with an RDMA device and its side's transport.
boot_fabric() {
	boot host target
	on_each 'host target' "rdma_up ${1:-rxe}; use_transport \$GUEST"
}

# expect_served ours|stock ours|stock: which host and which target module are at work.
expect_served() {
	on host expect_transport host "$1"
	on target expect_transport target "$2"
}

# cable down|up|NETEM-ARGUMENTS...: as in `cable loss 1%`. The links keep their carrier.
#
# A packet that a guest's own stack refuses puts its rxe QP into the error state, and
# the CM's QP 1 never recovers. Swapping a qdisc refuses packets for a moment. So QEMU
# pulls the cable, and netem, once in place, is only ever changed.
cable() {
	local guests
	guests=$(running_guests)
	case $1 in
	down) set_links false ;;
	up)
		[[ ! -e $RUN/netem ]] || cable loss 0%
		set_links true
		;;
	*)
		: >"$RUN/netem"
		on_each "$guests" tc qdisc replace dev eth0 root handle 1: netem limit 100000 "$@"
		;;
	esac
}

# Every connection has one listening end.
set_links() {
	local guest
	for guest in $(running_guests); do
		qmp "$guest" set_link "{\"name\": \"hub-listen\", \"up\": $1}"
	done
}
