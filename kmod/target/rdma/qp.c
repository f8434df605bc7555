// SPDX-License-Identifier: GPL-2.0
/* Moving a QP through its states, with the CM's attributes and our mark: see cm.c. */
#include "target.h"

/*
 * How long a host waits before it sends again when an SRQ is empty. The CM's
 * default, 0, stands for the longest time: 655 ms.
 */
#define NQT_RNR_TIMER		IB_RNR_TIMER_000_64

/* The host chose the service level for its own mark, so recompute it if ours differs. */
static void nqt_qp_set_mark(struct nqt_queue *queue, struct rdma_ah_attr *path)
{
	struct ib_global_route *grh = rdma_ah_retrieve_grh(path);

	grh->traffic_class = queue->info.tos_asked;
	if (queue->info.tos_asked != queue->info.tos_peer)
		rdma_ah_set_sl(path, nqt_service_level(grh->sgid_attr, grh->traffic_class));
}

/* @reads: how many RDMA READs we may have outstanding at the host. */
int nqt_qp_modify(struct nqt_queue *queue, enum ib_qp_state state, u8 reads)
{
	struct ib_qp_attr attr = { .qp_state = state };
	struct rdma_cm_id *id = queue->id;
	int mask = 0;
	int err;

	err = rdma_init_qp_attr(id, &attr, &mask);
	if (err)
		return err;

	attr.max_rd_atomic = reads;
	attr.max_dest_rd_atomic = 0;	/* the host never issues RDMA READs */
	attr.min_rnr_timer = NQT_RNR_TIMER;
	if ((mask & IB_QP_AV) && rdma_protocol_roce(id->device, id->port_num))
		nqt_qp_set_mark(queue, &attr.ah_attr);
	return ib_modify_qp(queue->qp, &attr, mask);
}
