// SPDX-License-Identifier: GPL-2.0
/* Allocates and frees a queue's RDMA resources and memory. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "target.h"

/* Turns off the port's features that @device lacks, so that nvmet does not advertise them. */
void nqt_port_limit_to_device(struct nvmet_port *nvmet, struct ib_device *device)
{
	if (nvmet->pi_enable && !nq_device_has_pi(device)) {
		pr_warn("port %u: %s has no T10-PI offload; param_pi_enable is now off\n",
			nqt_portid(nvmet), device->name);
		nvmet->pi_enable = false;
	}
	if (nvmet->inline_data_size && device->attrs.max_recv_sge < 2) {
		pr_warn("port %u: %s receives into one buffer only; param_inline_data_size is now 0\n",
			nqt_portid(nvmet), device->name);
		nvmet->inline_data_size = 0;
	}
}

static void nqt_queue_device_removal(struct nq_device_ref *dev_ref)
{
	nqt_queue_close(container_of(dev_ref, struct nqt_queue, dev_ref), false);
}

static int nqt_queue_alloc_cmds(struct nqt_queue *queue)
{
	struct ib_device *device = queue->id->device;
	unsigned int count = queue->info.depth;
	int err;

	queue->cmds = kvcalloc(count, sizeof(*queue->cmds), GFP_KERNEL);
	if (!queue->cmds)
		return -ENOMEM;
	err = nq_dma_area_alloc(device, &queue->responses, count * NQ_CQE_BYTES, DMA_TO_DEVICE);
	if (err)
		return err;

	for (unsigned int i = 0; i < count; i++) {
		struct nqt_cmd *cmd = &queue->cmds[i];

		cmd->queue = queue;
		cmd->req.cmd = &cmd->sqe;
		cmd->req.port = queue->port;
		if (ib_dma_pci_p2p_dma_supported(device))
			cmd->req.p2p_client = &device->dev;
		nqos_cmd_init(&cmd->qos, &queue->qos);
		nqt_send_init(cmd);
		list_add_tail(&cmd->entry, &queue->free_cmds);
	}
	queue->nr_cmds = count;
	queue->nr_free = count;
	return 0;
}

static int nqt_queue_create_qp(struct nqt_queue *queue, int vector)
{
	const struct nq_queue_size *size = &queue->size;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.port_num = queue->id->port_num,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.create_flags = queue->pi ? IB_QP_CREATE_INTEGRITY_EN : 0,
		.srq = queue->srq ? nqt_srq_capsules(queue->srq)->srq : NULL,
		.event_handler = nqt_qp_event,
		.qp_context = queue,
		.cap = {
			/* The RDMA core adds the work requests for max_rdma_ctxs. */
			.max_send_wr = queue->info.depth + 1,
			.max_rdma_ctxs = size->rw_contexts,
			.max_send_sge = size->send_sges,
			.max_recv_wr = size->recv_wrs,
			.max_recv_sge = queue->srq ? 0 : size->recv_sges,
		},
	};
	struct ib_cq *cq;
	struct ib_qp *qp;
	int err;

	cq = ib_cq_pool_get(queue->id->device, size->cqes, vector, NQ_CQ_POLL_CONTEXT);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	queue->cq = cq;

	attr.send_cq = cq;
	attr.recv_cq = cq;
	qp = ib_create_qp(queue->pd, &attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	queue->qp = qp;
	queue->info.qp = qp;

	/* One entry stays free for the drain. */
	queue->send_wrs_max = min(size->send_wrs, attr.cap.max_send_wr) - 1;
	queue->send_wrs_free = queue->send_wrs_max;

	err = nqt_qp_modify(queue, IB_QPS_INIT, 0);
	queue->qp_started = !err;
	return err;
}

/*
 * Gives the queue a PD, and either an SRQ or its own receive buffers. rxe requires the
 * QP to use the SRQ's PD. But on iWARP the host learns a key to each buffer that we
 * RDMA READ into, and an aborted READ leaves it valid. So there each queue has its own
 * PD, to keep other queues from using the key.
 */
static int nqt_queue_alloc_recvs(struct nqt_queue *queue, int vector)
{
	unsigned int inline_bytes = queue->info.qid ? queue->port->inline_data_size : 0;
	struct ib_device *device = queue->id->device;
	struct nqt_srq *srq = NULL;
	struct nq_device_caps caps;
	struct ib_pd *pd;

	/*
	 * Admin queues use no SRQ: a keep-alive must not wait for buffers that held
	 * commands occupy.
	 */
	if (queue->info.qid)
		srq = nqt_srq_get(device, vector, inline_bytes);
	if (IS_ERR(srq))
		return PTR_ERR(srq);

	nq_device_caps(queue->id, &caps);
	nq_size_target_queue(&caps, queue->info.depth, inline_bytes, queue->pi, srq,
			     &queue->size);
	queue->srq = srq;
	if (srq && !nqt_on_iwarp(queue)) {
		queue->pd = nqt_srq_capsules(srq)->pd;
		return 0;
	}

	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	queue->pd = pd;
	queue->capsules.pd = pd;
	queue->capsules.inline_bytes = inline_bytes;
	return srq ? 0 : nqt_capsules_alloc(&queue->capsules, queue->size.receives);
}

/* After a failure, closing the queue frees whatever was allocated. */
int nqt_queue_alloc_resources(struct nqt_queue *queue)
{
	static atomic_t next_vector;
	struct ib_device *device = queue->id->device;
	unsigned int vector = queue->info.qid ? atomic_inc_return(&next_vector) : 0;

	vector %= device->num_comp_vectors;
	queue->pi = queue->info.qid && queue->port->pi_enable;

	return nq_device_get(&queue->dev_ref, device, nqt_queue_device_removal) ?:
	       nqt_queue_alloc_recvs(queue, vector) ?:
	       nqt_queue_alloc_cmds(queue) ?:
	       nqt_queue_create_qp(queue, vector) ?:
	       nqt_capsules_post_all(&queue->capsules, queue->qp);
}

/* The queue must be drained, its commands free, and its CM id destroyed. */
void nqt_queue_free_resources(struct nqt_queue *queue)
{
	struct ib_device *device = queue->dev_ref.device;

	if (queue->qp) {
		ib_destroy_qp(queue->qp);
		cancel_work_sync(&queue->event_work);
	}
	if (queue->cq)
		ib_cq_pool_put(queue->cq, queue->size.cqes);

	for (unsigned int i = 0; i < queue->nr_cmds; i++)
		nqt_buffer_free_cached(&queue->cmds[i]);
	kvfree(queue->cmds);
	nq_dma_area_free(device, &queue->responses);
	nqt_capsules_free(&queue->capsules);

	if (queue->srq)
		nqt_srq_put(queue->srq);
	if (queue->capsules.pd)
		ib_dealloc_pd(queue->capsules.pd);

	nq_device_put(&queue->dev_ref);
}
