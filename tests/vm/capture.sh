# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Capturing the cable and reading the marks. QEMU writes the capture, so it does
# not depend on anything that a guest believes.

# capture_start [BYTES]: record the first bytes of every frame to or from the host in $PCAP.
capture_start() {
	[[ ! -e $RUN/capturing ]] || capture_stop
	qmp host object-add "{\"qom-type\": \"filter-dump\", \"id\": \"capture\", \"netdev\": \"nic\",
		\"maxlen\": ${1:-160}, \"file\": \"$PCAP\"}"
	cp "$RUN/host.pid" "$RUN/capturing"
}

capture_stop() {
	# A host that was restarted has lost the capture by itself.
	if cmp -s "$RUN/capturing" "$RUN/host.pid"; then
		qmp host object-del '{"id": "capture"}'
	fi
	rm "$RUN/capturing"
}

# packets GUEST: a line for each RoCE packet that it sent, those of the CM (QP 1) aside:
#   IP-VERSION TOS DESTINATION-QP OPCODE SAMPLE
# SAMPLE is 4 bytes in hex from 64 bytes into the UDP payload, or - in a short packet.
packets() {
	local roce='udp dst port 4791'
	tcpdump -r - -nqtx "ether src ${GUEST_MAC[$1]} and ($roce or (vlan and $roce))" \
		<"$PCAP" 2> >(sed '/^reading from file/d' >&2) | awk -f "$VM_DIR/packets.awk"
}

# marks GUEST: the distinct TOS bytes on those packets, in order, on one line.
marks() { packets "$1" | cut -d' ' -f2 | sort -nu | paste -sd' '; }

# expect_marks HOST-TO-TARGET TARGET-TO-HOST: as in `expect_marks 72 '32 96'`.
expect_marks() {
	expect_equal "marks from host to target" "$(marks host)" "$1"
	expect_equal "marks from target to host" "$(marks target)" "$2"
}
