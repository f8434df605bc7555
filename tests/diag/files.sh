#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# doctor, verify, devices and plan on capture files and on an ordinary directory.
# needs: tools
. "$(dirname "$0")/lib.sh"

marked_port() {
	put sys/kernel/config/nvmet/ports/1/addr_trtype rdma
	put sys/kernel/config/nvmet/ports/1/addr_traddr "$1"
	put sys/kernel/config/nvmeqos_target/ports/1/tos 96
}

no_module() {
	rm -r "$CONFIG"/nvmeqos_*
	finds no-module 'no QoS module serves'
	exits 0 doctor --ignore No-Module
	refused 2 'did you mean no-pfc\?' doctor --ignore no-pcf
}

vendor_stack() {
	rm -r "$CONFIG/nvmeqos_host"
	put sys/module/ib_core/taint E
	exits 0 doctor
	put sys/module/ib_core/taint OE
	finds vendor-rdma "a vendor's ib_core replaces .* can crash the machine"
	rm -r "$CONFIG"/nvmeqos_*
	put sys/module/mlx_compat/initstate live
	put sys/module/nvmet_rdma/initstate live
	finds vendor-rdma 'OFED or DOCA .* marks and classes are off'
	exits 0 doctor --ignore vendor-rdma
}

infiniband() {
	marked_port 0.0.0.0
	put sys/class/infiniband/mlx5_0/ports/1/link_layer InfiniBand
	put sys/class/infiniband/mlx5_0/device/net/ib0/dev_port 0
	finds transport 'mlx5_0 is InfiniBand'
}

# frame TOS OPCODE: 60 bytes from the target to QP 17 of the host.
frame() { printf '%024d080045%02X002E000040004011%04dC0000202C0000201C00012B7001A0000%02X00FFFF00000011%020d' 0 "$1" 0 "$2" 0; }

# write_capture pcap|pcapng FRAME...: big-endian, in $PCAP.
write_capture() {
	local frame
	{
		if [[ $1 == pcap ]]; then
			printf 'A1B2C3D400020004%016d0000FFFF00000001' 0
			for frame in "${@:2}"; do printf '%016d0000003C0000003C%s' 0 "$frame"; done
		else
			printf '0A0D0D0A0000001C1A2B3C4D00010000FFFFFFFFFFFFFFFF0000001C'
			printf '0000000100000014000100000000FFFF00000014'
			for frame in "${@:2}"; do printf '000000060000005C%024d0000003C0000003C%s0000005C' 0 "$frame"; done
		fi
	} | basenc --base16 -d >"$PCAP"
}

capture_file() {
	marked_port "$TARGET_IP"
	write_capture "$1" "$(frame 98 4)" "$(frame 99 4)" "$(frame 194 129)"
	exits 0 verify "$PCAP" --json
	expect_json '[.compared, .ecn_ce, .cnps, .flows[0].qp, .flows[0].expected_by]' '[1,1,1,17,"port 1"]'
	refused 1 '2 of 2 packets have DSCP 24; the command line says 26' verify - --dscp af31 <"$PCAP"
	refused 1 'shows no RoCE packet' verify "$PCAP" --from "$HOST_IP"
	truncate -s -10 "$PCAP"
	refused 0 'only its first 2 frames' verify "$PCAP"
	put sys/kernel/config/nvmeqos_target/ports/1/tos 104
	refused 1 'port 1 says 26' verify "$PCAP"
}

congested_mark() {
	write_capture pcap "$(frame 107 4)"
	refused 2 'congested.*--force' verify "$PCAP" --tos 107
	exits 0 verify "$PCAP" --tos 107 --force --json
	expect_json '[.compared, .mismatches]' '[1,0]'
}

bad_captures() {
	write_capture pcap "$(frame 96 4)"
	refused 0 'nothing was compared' verify "$PCAP"
	refused 2 'give FILE or --interface' verify
	refused 2 'No such file' verify "$ROOT/none"
	refused 2 'unknown file format.*pcap or pcapng' verify "$0"
}

plan_without_a_device() {
	local question=(plan --hosts 200 --queues 16 --depth 128 --device none)
	refused 0 'no RDMA device to compare with' "${question[@]}" --json
	expect_json '[.fits, .target.resources.qps.need, .target.resources.send_wrs.rounded]' '[null,3400,512]'
	refused 1 'QPs: 3400 is more than max_qp \(2048\)' "${question[@]}" --limit max_qp=2Ki
	expect_match "the verdict" "$OUT" 'does not fit.*room for 120 such hosts'
	refused 1 'pinned memory.*more than memory' "${question[@]}" --limit memory=1Gi
	refused 0 'at most 128 entries' plan --device none --depth 256 --kernel 6.1
	refused 2 'did you mean max_qp\?' "${question[@]}" --limit maxqp=1
	refused 2 '16\.\.256' plan --device none --depth 1024
	refused 1 'there is: rxe0' plan --device mlx5_9
}

no_devices() {
	rmdir "$ROOT/sys/class/infiniband/rxe0"
	refused 1 'there is none.*rdma link add' devices --json
	expect_json .devices '[]'
}

root_case "doctor: no QoS module serves" no_module
root_case "doctor: a vendor's RDMA stack" vendor_stack
root_case "doctor: the target's side on InfiniBand" infiniband
root_case "verify: a pcap file" capture_file pcap
root_case "verify: a pcapng file" capture_file pcapng
root_case "verify: ECN bits 11 need --force" congested_mark
root_case "verify: what cannot be judged" bad_captures
root_case "plan: without a device" plan_without_a_device
root_case "devices: none" no_devices
