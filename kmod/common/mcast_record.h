/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds the MCMemberRecord for a join request to the subnet administrator.
 * tests/mcast/sa_join.c compiles this file outside the kernel, with its own definitions
 * of the types.
 */
#ifndef NVMEQOS_MCAST_RECORD_H
#define NVMEQOS_MCAST_RECORD_H

#ifdef __KERNEL__
#include <rdma/ib_sa.h>
#endif

/* Every SA supports this join state. We receive no traffic, because no QP is attached. */
#define NQ_MCAST_FULL_MEMBER	1

/*
 * Fills in @rec and returns its component mask. The first join creates a group, and the
 * SA chooses any value that this join leaves unspecified. IPoIB requires the values of
 * its @broadcast group, so we must specify all of them too.
 */
static inline ib_sa_comp_mask nq_mcast_record(const struct ib_sa_mcmember_rec *broadcast,
					      const union ib_gid *mgid,
					      const union ib_gid *port_gid, __be16 pkey,
					      struct ib_sa_mcmember_rec *rec)
{
	*rec = (struct ib_sa_mcmember_rec) {
		.mgid		= *mgid,
		.port_gid	= *port_gid,
		.pkey		= pkey,
		.join_state	= NQ_MCAST_FULL_MEMBER,
		.qkey		= broadcast->qkey,
		.sl		= broadcast->sl,
		.flow_label	= broadcast->flow_label,
		.traffic_class	= broadcast->traffic_class,
		.hop_limit	= broadcast->hop_limit,
		.rate_selector	= IB_SA_EQ,
		.rate		= broadcast->rate,
		.mtu_selector	= IB_SA_EQ,
		.mtu		= broadcast->mtu,
	};

	return IB_SA_MCMEMBER_REC_MGID | IB_SA_MCMEMBER_REC_PORT_GID |
	       IB_SA_MCMEMBER_REC_PKEY | IB_SA_MCMEMBER_REC_JOIN_STATE |
	       IB_SA_MCMEMBER_REC_QKEY | IB_SA_MCMEMBER_REC_SL |
	       IB_SA_MCMEMBER_REC_FLOW_LABEL | IB_SA_MCMEMBER_REC_TRAFFIC_CLASS |
	       IB_SA_MCMEMBER_REC_HOP_LIMIT |
	       IB_SA_MCMEMBER_REC_RATE_SELECTOR | IB_SA_MCMEMBER_REC_RATE |
	       IB_SA_MCMEMBER_REC_MTU_SELECTOR | IB_SA_MCMEMBER_REC_MTU;
}

#endif /* NVMEQOS_MCAST_RECORD_H */
