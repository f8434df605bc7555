# SPDX-License-Identifier: GPL-2.0
# Turn `tcpdump -x` of RoCEv2 packets into the lines of packets() in capture.sh.

# The number in `count` hex digits, from digit `first` (0-based) of the IP packet.
function digits(first, count,    i, value) {
	for (i = 1; i <= count; i++)
		value = value * 16 + index("0123456789abcdef", substr(hex, first + i, 1)) - 1
	return value
}

function flush(    version, bth, qp, sample) {
	if (hex == "")
		return
	version = digits(0, 1)
	bth = 2 * (8 + (version == 4 ? 4 * digits(1, 1) : 40))
	qp = digits(bth + 10, 6)
	sample = substr(hex, bth + 129, 8)
	if (qp != 1)
		print version, digits(version == 4 ? 2 : 1, 2), qp, digits(bth, 2), (length(sample) == 8 ? sample : "-")
	hex = ""
}

/^\t0x/ { hex = hex $2 $3 $4 $5 $6 $7 $8 $9; next }
{ flush() }
END { flush() }
