// SPDX-License-Identifier: GPL-2.0
/* Allocates receive buffers, reads commands from them, and reposts them. */
#include "target.h"

static int nqt_capsule_post(struct nqt_capsule *capsule, struct ib_qp *qp)
{
	if (capsule->set->srq)
		return ib_post_srq_recv(capsule->set->srq, &capsule->wr, NULL);
	return ib_post_recv(qp, &capsule->wr, NULL);
}

static void nqt_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nqt_capsule *capsule = container_of(wc->wr_cqe, struct nqt_capsule, received);
	struct nqt_queue *queue = wc->qp->qp_context;
	unsigned long flags;
	bool overrun;

	/* Both errors below close the queue, which then empties recv_list. */
	capsule->data_bytes = 0;
	capsule->arrived = ktime_get_ns();
	if (!nqt_wc_failed(wc, "receiving")) {
		if (likely(wc->byte_len >= NQ_SQE_BYTES))
			capsule->data_bytes = wc->byte_len - NQ_SQE_BYTES;
		else
			nqt_queue_fail(queue, "capsule of only %u bytes", wc->byte_len);
	}

	spin_lock_irqsave(&queue->lock, flags);
	queue->cpu = raw_smp_processor_id();
	overrun = ++queue->outstanding > queue->nr_cmds;
	if (unlikely(queue->closing)) {
		nqt_capsule_repost(queue, capsule);
	} else {
		list_add_tail(&capsule->entry, &queue->recv_list);
		nqt_exec_wake(queue);
	}
	spin_unlock_irqrestore(&queue->lock, flags);

	if (unlikely(overrun))
		nqt_queue_fail(queue, "more than its %u commands", queue->nr_cmds);
}

void nqt_capsule_read(struct nqt_capsule *capsule, struct nvme_command *sqe)
{
	struct ib_device *device = capsule->set->pd->device;

	ib_dma_sync_single_for_cpu(device, capsule->sqe.dma, NQ_SQE_BYTES, DMA_FROM_DEVICE);
	memcpy(sqe, capsule->sqe.cpu, NQ_SQE_BYTES);
	if (capsule->data_bytes)
		ib_dma_sync_single_for_cpu(device, capsule->sge[1].addr, capsule->data_bytes,
					   DMA_FROM_DEVICE);
}

/*
 * A queue has NQ_TARGET_RECV_BATCH more receive buffers than the host may use, so that
 * many can be reposted with one doorbell and the host still finds a buffer. An SRQ has
 * no spare buffers and outlives the queue, so its buffers are always reposted at once.
 */
void nqt_capsule_repost(struct nqt_queue *queue, struct nqt_capsule *capsule)
{
	struct ib_device *device = capsule->set->pd->device;

	lockdep_assert_held(&queue->lock);
	queue->outstanding--;

	ib_dma_sync_single_for_device(device, capsule->sqe.dma, NQ_SQE_BYTES, DMA_FROM_DEVICE);
	if (capsule->data_bytes)
		ib_dma_sync_single_for_device(device, capsule->sge[1].addr, capsule->data_bytes,
					      DMA_FROM_DEVICE);

	if (!capsule->set->srq) {
		if (queue->closing)
			return;

		capsule->wr.next = queue->repost_wrs;
		queue->repost_wrs = &capsule->wr;
		if (++queue->nr_repost < NQ_TARGET_RECV_BATCH)
			return;
		queue->repost_wrs = NULL;
		queue->nr_repost = 0;
	}
	nqt_check_post(queue, nqt_capsule_post(capsule, queue->qp));
}

int nqt_capsules_post_all(struct nqt_capsules *set, struct ib_qp *qp)
{
	int err = 0;

	for (unsigned int i = 0; i < set->count && !err; i++)
		err = nqt_capsule_post(&set->all[i], qp);
	return err;
}

/* In-capsule data gets its own pages, so that it can be written to a disk without a copy. */
static int nqt_capsule_add_data(struct nqt_capsule *capsule)
{
	unsigned int bytes = capsule->set->inline_bytes;
	struct ib_pd *pd = capsule->set->pd;
	struct page *page;
	u64 dma;

	page = alloc_pages_node(ibdev_to_node(pd->device), GFP_KERNEL | __GFP_COMP,
				get_order(bytes));
	if (!page)
		return -ENOMEM;

	dma = ib_dma_map_page(pd->device, page, 0, bytes, DMA_FROM_DEVICE);
	if (ib_dma_mapping_error(pd->device, dma)) {
		put_page(page);
		return -ENOMEM;
	}
	capsule->data = page;
	capsule->sge[capsule->wr.num_sge++] = (struct ib_sge) { dma, bytes, pd->local_dma_lkey };
	return 0;
}

static int nqt_capsule_init(struct nqt_capsule *capsule, struct nqt_capsules *set)
{
	int err = nq_dma_area_alloc(set->pd->device, &capsule->sqe, NQ_SQE_BYTES,
				    DMA_FROM_DEVICE);

	if (err)
		return err;

	capsule->set = set;
	capsule->received.done = nqt_recv_done;
	capsule->sge[0] = (struct ib_sge) {
		capsule->sqe.dma, NQ_SQE_BYTES, set->pd->local_dma_lkey
	};
	capsule->wr = (struct ib_recv_wr) {
		.wr_cqe = &capsule->received,
		.sg_list = capsule->sge,
		.num_sge = 1,
	};
	return set->inline_bytes ? nqt_capsule_add_data(capsule) : 0;
}

/* The caller sets @set's pd and inline_bytes, and calls nqt_capsules_free() even on failure. */
int nqt_capsules_alloc(struct nqt_capsules *set, unsigned int count)
{
	int err = 0;

	set->all = kvcalloc(count, sizeof(*set->all), GFP_KERNEL);
	if (!set->all)
		return -ENOMEM;

	while (set->count < count && !err)
		err = nqt_capsule_init(&set->all[set->count++], set);
	return err;
}

void nqt_capsules_free(struct nqt_capsules *set)
{
	for (unsigned int i = 0; i < set->count; i++) {
		struct nqt_capsule *capsule = &set->all[i];

		nq_dma_area_free(set->pd->device, &capsule->sqe);
		if (!capsule->data)
			continue;
		ib_dma_unmap_page(set->pd->device, capsule->sge[1].addr, set->inline_bytes,
				  DMA_FROM_DEVICE);
		put_page(capsule->data);
	}
	kvfree(set->all);
}
