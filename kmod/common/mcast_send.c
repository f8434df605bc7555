// SPDX-License-Identifier: GPL-2.0
/* A member's datagram QP. It shares no PD, CQ or buffer with storage queues. */
#include <net/if_inet6.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "mcast.h"
#include "tos.h"

/* The RDMA core resolves an address handle's MAC address only for user space. */
static void nq_mcast_set_mac(struct rdma_ah_attr *route)
{
	struct in6_addr mgid;

	memcpy(&mgid, rdma_ah_read_grh(route)->dgid.raw, sizeof(mgid));
	if (ipv6_addr_v4mapped(&mgid))
		ip_eth_mc_map(mgid.s6_addr32[3], route->roce.dmac);
	else
		ipv6_eth_mc_map(&mgid, route->roce.dmac);
}

/*
 * Call this after the join, because the CM joins only for an id that has no QP. After a
 * failure, nq_mcast_sender_close() frees whatever was created.
 */
int nq_mcast_sender_open(struct nq_mcast *mc)
{
	struct nq_mcast_sender *sender = &mc->sender;
	struct ib_cq_init_attr cq_attr = { .cqe = 2 };
	struct ib_qp_attr attr = { .qkey = mc->qkey };
	struct ib_device *device = mc->id->device;
	struct ib_qp_init_attr init = {
		.qp_type	= IB_QPT_UD,
		.sq_sig_type	= IB_SIGNAL_ALL_WR,
		.cap		= { .max_send_wr = 1, .max_send_sge = 1,
				    .max_recv_wr = 1, .max_recv_sge = 1 },
	};
	struct ib_pd *pd;
	struct ib_cq *cq;

	if (mc->route.type == RDMA_AH_ATTR_TYPE_ROCE)
		nq_mcast_set_mac(&mc->route);

	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	sender->pd = pd;

	cq = ib_create_cq(device, NULL, NULL, NULL, &cq_attr);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	sender->cq = cq;
	init.send_cq = cq;
	init.recv_cq = cq;

	/* A Q_Key with the top bit set is taken from the QP, not from the request. */
	return nq_dma_area_alloc(device, &sender->buffer, NQ_MCAST_MAX_BYTES, DMA_TO_DEVICE) ?:
	       rdma_create_qp(mc->id, pd, &init) ?:
	       ib_modify_qp(mc->id->qp, &attr, IB_QP_QKEY);
}

static void nq_mcast_drop_ah(struct nq_mcast_sender *sender)
{
	if (sender->ah)
		rdma_destroy_ah(sender->ah, RDMA_DESTROY_AH_SLEEPABLE);
	sender->ah = NULL;
}

/* The mark is part of the address handle, so a handle is created for each datagram. */
int nq_mcast_sender_post(struct nq_mcast *mc, const void *data, size_t bytes, int tos)
{
	struct nq_mcast_sender *sender = &mc->sender;
	struct nq_dma_area *buffer = &sender->buffer;
	struct rdma_ah_attr route = mc->route;
	struct ib_sge sge = {
		.addr	= buffer->dma,
		.length	= bytes,
		.lkey	= sender->pd->local_dma_lkey,
	};
	struct ib_ud_wr wr = {
		.wr		= { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 },
		.remote_qpn	= IB_MULTICAST_QPN,
		.remote_qkey	= mc->qkey,
	};

	if (bytes > buffer->bytes)
		return -EMSGSIZE;

	route.grh.traffic_class = nq_tos_or(tos, route.grh.traffic_class);
	wr.ah = rdma_create_ah(sender->pd, &route, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(wr.ah))
		return PTR_ERR(wr.ah);
	sender->ah = wr.ah;

	ib_dma_sync_single_for_cpu(mc->id->device, buffer->dma, bytes, buffer->dir);
	memcpy(buffer->cpu, data, bytes);
	ib_dma_sync_single_for_device(mc->id->device, buffer->dma, bytes, buffer->dir);
	return ib_post_send(mc->id->qp, &wr.wr, NULL);
}

/* Returns -EINPROGRESS until the send has completed. */
int nq_mcast_sender_poll(struct nq_mcast *mc)
{
	struct ib_wc wc;
	int found = ib_poll_cq(mc->sender.cq, 1, &wc);

	if (!found)
		return -EINPROGRESS;
	if (found < 0 || wc.status != IB_WC_SUCCESS)
		return -EIO;

	nq_mcast_drop_ah(&mc->sender);
	return 0;
}

/* The QP is destroyed first, because a send in progress uses all the other resources. */
void nq_mcast_sender_close(struct nq_mcast *mc)
{
	struct nq_mcast_sender *sender = &mc->sender;

	if (!sender->pd)
		return;

	if (mc->id->qp)
		rdma_destroy_qp(mc->id);
	nq_mcast_drop_ah(sender);
	nq_dma_area_free(mc->id->device, &sender->buffer);
	if (sender->cq)
		ib_destroy_cq(sender->cq);
	ib_dealloc_pd(sender->pd);
	memset(sender, 0, sizeof(*sender));
}
