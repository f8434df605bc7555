// SPDX-License-Identifier: GPL-2.0
/* Warns about unsuitable marks, and queries a QP's mark. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <rdma/rdma_cm.h>

#include "tos.h"

void nq_tos_warn_ecn(int tos)
{
	if (tos >= 0 && (tos & NQ_ECN_CE) == NQ_ECN_CE)
		pr_warn_once("tos %d has ECN bits 11, which mark every packet as congested; tos %d has the same DSCP\n",
			     tos, tos & ~NQ_ECN_CE);
}

/*
 * Queries the mark that a connected QP sends, and its peer's QPN. Returns NQ_TOS_UNSET
 * for an iWARP QP, which has no address vector, and for an InfiniBand QP within one
 * subnet, which has no global route header.
 */
int nq_tos_of_qp(struct rdma_cm_id *id, struct ib_qp *qp, u32 *peer_qpn)
{
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	if (!rdma_cap_ib_cm(id->device, id->port_num) ||
	    ib_query_qp(qp, &attr, IB_QP_AV | IB_QP_DEST_QPN, &init))
		return NQ_TOS_UNSET;

	*peer_qpn = attr.dest_qp_num;
	if (!(rdma_ah_get_ah_flags(&attr.ah_attr) & IB_AH_GRH))
		return NQ_TOS_UNSET;
	return rdma_ah_read_grh(&attr.ah_attr)->traffic_class;
}
