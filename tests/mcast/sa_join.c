// SPDX-License-Identifier: GPL-2.0
/*
 * Sends one join to the simulated subnet's administrator, and prints the status.
 * Usage: sa_join ours|ipoib|small P_KEY MGID
 *
 * "ours" is the kernel's own nq_mcast_record(). "ipoib" is written separately,
 * from RFC 4391. "small" is ours without MTU, rate and hop limit in the mask.
 */
#include <arpa/inet.h>
#include <endian.h>
#include <err.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa_mcm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What mcast_record.h uses of the kernel's ib_sa.h, with masks in host order. */
#define ib_sa_comp_mask				__u64
#define IB_SA_EQ				UMAD_SA_SELECTOR_EXACTLY
#define IB_SA_MCMEMBER_REC_MGID			UMAD_SA_MCM_COMP_MASK_MGID
#define IB_SA_MCMEMBER_REC_PORT_GID		UMAD_SA_MCM_COMP_MASK_PORT_GID
#define IB_SA_MCMEMBER_REC_QKEY			UMAD_SA_MCM_COMP_MASK_QKEY
#define IB_SA_MCMEMBER_REC_MTU_SELECTOR		UMAD_SA_MCM_COMP_MASK_MTU_SEL
#define IB_SA_MCMEMBER_REC_MTU			UMAD_SA_MCM_COMP_MASK_MTU
#define IB_SA_MCMEMBER_REC_TRAFFIC_CLASS	UMAD_SA_MCM_COMP_MASK_TCLASS
#define IB_SA_MCMEMBER_REC_PKEY			UMAD_SA_MCM_COMP_MASK_PKEY
#define IB_SA_MCMEMBER_REC_RATE_SELECTOR	UMAD_SA_MCM_COMP_MASK_RATE_SEL
#define IB_SA_MCMEMBER_REC_RATE			UMAD_SA_MCM_COMP_MASK_RATE
#define IB_SA_MCMEMBER_REC_SL			UMAD_SA_MCM_COMP_MASK_SL
#define IB_SA_MCMEMBER_REC_FLOW_LABEL		UMAD_SA_MCM_COMP_MASK_FLOW_LABEL
#define IB_SA_MCMEMBER_REC_HOP_LIMIT		UMAD_SA_MCM_COMP_MASK_HOP_LIMIT
#define IB_SA_MCMEMBER_REC_JOIN_STATE		UMAD_SA_MCM_COMP_MASK_JOIN_STATE

union ib_gid {
	__u8 raw[16];
	__be64 halves[2];
};

struct ib_sa_mcmember_rec {
	union ib_gid mgid, port_gid;
	__be32 qkey, flow_label;
	__be16 pkey;
	__u8 mtu_selector, mtu, rate_selector, rate, traffic_class, sl, hop_limit, join_state;
};

#include "../../kmod/common/mcast_record.h"

#define SIMULATED_DEVICE	"ibsim0"
#define BROADCAST_MASK		0x10083
#define IPOIB_MASK		0x173f7
#define SMALL_MASK		0x133c7
#define TIMEOUT_MS		30000

static umad_port_t port;
static int fd, agent;

/* Returns the SA's status, and leaves its answer in @rec. */
static unsigned int join(struct umad_sa_mcmember_record *rec, __u64 mask)
{
	static __u64 buffer[128], transaction;
	struct umad_sa_packet *packet = umad_get_mad(buffer);
	int length = sizeof(*packet);

	memset(buffer, 0, sizeof(buffer));
	packet->mad_hdr = (struct umad_hdr) {
		.base_version	= UMAD_BASE_VERSION,
		.mgmt_class	= UMAD_CLASS_SUBN_ADM,
		.class_version	= UMAD_SA_CLASS_VERSION,
		.method		= UMAD_METHOD_SET,
		.tid		= htobe64(++transaction),
		.attr_id	= htobe16(UMAD_SA_ATTR_MCMEMBER_REC),
	};
	packet->comp_mask = htobe64(mask);
	memcpy(packet->data, rec, sizeof(*rec));
	umad_set_addr(buffer, port.sm_lid, 1, port.sm_sl, UMAD_QKEY);
	if (umad_send(fd, agent, buffer, length, TIMEOUT_MS, 0) < 0 ||
	    umad_recv(fd, buffer, &length, TIMEOUT_MS) < 0 || umad_status(buffer))
		errx(1, "the SA does not answer");
	memcpy(rec, packet->data, sizeof(*rec));
	return be16toh(packet->mad_hdr.status);
}

static __u64 our_record(struct umad_sa_mcmember_record *wire, const union ib_gid *mgid,
			const union ib_gid *port_gid, __be16 pkey)
{
	struct ib_sa_mcmember_rec rec, broadcast = {
		.qkey		= wire->qkey,
		.mtu		= umad_sa_get_rate_mtu_or_life(wire->mtu),
		.rate		= umad_sa_get_rate_mtu_or_life(wire->rate),
		.traffic_class	= wire->tclass,
	};
	__u32 flow;
	__u64 mask;

	umad_sa_mcm_get_sl_flow_hop(wire->sl_flow_hop, &broadcast.sl, &flow, &broadcast.hop_limit);
	broadcast.flow_label = htobe32(flow);

	mask = nq_mcast_record(&broadcast, mgid, port_gid, pkey, &rec);

	*wire = (struct umad_sa_mcmember_record) {
		.qkey		= rec.qkey,
		.mtu		= umad_sa_set_rate_mtu_or_life(rec.mtu_selector, rec.mtu),
		.tclass		= rec.traffic_class,
		.pkey		= rec.pkey,
		.rate		= umad_sa_set_rate_mtu_or_life(rec.rate_selector, rec.rate),
		.sl_flow_hop	= umad_sa_mcm_set_sl_flow_hop(rec.sl, be32toh(rec.flow_label),
							      rec.hop_limit),
		.scope_state	= rec.join_state,
	};
	memcpy(wire->mgid, &rec.mgid, sizeof(wire->mgid));
	memcpy(wire->portgid, &rec.port_gid, sizeof(wire->portgid));
	return mask;
}

/* The broadcast group's record, for another group and with "exactly" twice. */
static __u64 ipoib_record(struct umad_sa_mcmember_record *wire, const union ib_gid *mgid)
{
	memcpy(wire->mgid, mgid, sizeof(wire->mgid));
	wire->mtu = 0x80 | (wire->mtu & 0x3f);
	wire->rate = 0x80 | (wire->rate & 0x3f);
	wire->mlid = 0;
	wire->pkt_life = 0;
	wire->scope_state = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER;
	return IPOIB_MASK;
}

int main(int argc, char **argv)
{
	struct umad_sa_mcmember_record wire = { .scope_state = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER };
	union ib_gid mgid, port_gid;
	unsigned int status;
	__be16 pkey;
	__u64 mask;

	if (argc != 4 || inet_pton(AF_INET6, argv[3], &mgid) != 1)
		errx(2, "usage: sa_join ours|ipoib|small P_KEY MGID");
	pkey = htobe16(strtoul(argv[2], NULL, 16));

	if (umad_init() < 0 || umad_get_port(SIMULATED_DEVICE, 1, &port) < 0)
		errx(1, "there is no simulated port");
	fd = umad_open_port(SIMULATED_DEVICE, 1);
	agent = umad_register(fd, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0, NULL);
	if (agent < 0)
		errx(1, "cannot open the simulated port");
	port_gid.halves[0] = port.gid_prefix;
	port_gid.halves[1] = port.port_guid;

	/* IPoIB joins its broadcast group first, and both sorts of join go by the answer. */
	inet_pton(AF_INET6, "ff12:401b::ffff:ffff", wire.mgid);
	memcpy(wire.mgid + 4, &pkey, sizeof(pkey));
	memcpy(wire.portgid, &port_gid, sizeof(port_gid));
	wire.pkey = pkey;
	status = join(&wire, BROADCAST_MASK);
	if (status)
		errx(1, "the broadcast join has status %#x", status);

	if (!strcmp(argv[1], "ipoib"))
		mask = ipoib_record(&wire, &mgid);
	else
		mask = our_record(&wire, &mgid, &port_gid, pkey);
	if (!strcmp(argv[1], "small"))
		mask &= SMALL_MASK;

	status = join(&wire, mask);
	if (status)
		printf("refused %#x\n", status);
	else
		printf("joined mtu %u\n", 128U << umad_sa_get_rate_mtu_or_life(wire.mtu));
	return 0;
}
