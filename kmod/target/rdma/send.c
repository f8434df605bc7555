// SPDX-License-Identifier: GPL-2.0
/*
 * The send queue: data transfers and responses.
 *
 * Commands wait on the unposted list until the send queue has room, and are posted as
 * one chain. Sends complete in order, so one signalled work request retires its own
 * command and all responses posted before it. It does not retire an earlier RDMA READ,
 * because siw can complete those out of order. A failed completion retires nothing: it
 * closes the queue, which then frees the remaining commands.
 */
#include "target.h"
#include "trace.h"

/* Larger responses are signalled: freeing their pages early is worth the extra completion. */
#define NQT_UNSIGNALLED_BYTES	SZ_32K

/*
 * The STag of a zero-length RDMA READ, which RFC 5040 and 5041 forbid checking. It is 2
 * because adapters treat STag 0 specially, and cxgb4 drops the completion of a READ
 * into STag 1.
 */
#define NQT_LIVENESS_STAG	2

static bool nqt_must_signal(struct nqt_cmd *cmd)
{
	return cmd->step != NQT_RESPOND || cmd->data.length > NQT_UNSIGNALLED_BYTES;
}

static void nqt_post(struct nqt_queue *queue)
{
	struct ib_send_wr *chain = NULL, *last = NULL;
	struct nqt_cmd *cmd, *next;

	lockdep_assert_held(&queue->lock);
	if (unlikely(queue->closing))
		return;

	list_for_each_entry_safe(cmd, next, &queue->unposted, entry) {
		if (cmd->wrs > queue->send_wrs_free)
			break;
		queue->send_wrs_free -= cmd->wrs;
		list_move_tail(&cmd->entry, &queue->posted);

		*(last ? &last->next : &chain) = cmd->first_wr;
		last = cmd->last_wr;
	}
	if (!last)
		return;

	last->next = NULL;
	last->send_flags |= IB_SEND_SIGNALED;
	nqt_check_post(queue, ib_post_send(queue->qp, chain, NULL));
}

/* Starts the command's chain with cmd->send as its only work request. @sge may be NULL. */
static struct ib_send_wr *nqt_init_send_wr(struct nqt_cmd *cmd, enum ib_wr_opcode opcode,
					   struct ib_sge *sge)
{
	struct ib_send_wr *wr = &cmd->send.wr;

	wr->opcode = opcode;
	wr->send_flags = nqt_must_signal(cmd) ? IB_SEND_SIGNALED : 0;
	wr->sg_list = sge;
	wr->num_sge = sge ? 1 : 0;
	cmd->first_wr = wr;
	cmd->last_wr = wr;
	cmd->wrs = 1;
	return wr;
}

static void nqt_chain_response(struct nqt_cmd *cmd, bool with_data)
{
	enum ib_wr_opcode opcode = cmd->data.invalidate ? IB_WR_SEND_WITH_INV : IB_WR_SEND;
	struct ib_send_wr *wr = nqt_init_send_wr(cmd, opcode, &cmd->send_sge);
	struct ib_send_wr *last_data;

	wr->ex.invalidate_rkey = cmd->data.key;

	if (with_data) {
		cmd->first_wr = nqt_rw_chain(cmd, &last_data);
		cmd->wrs += cmd->rw_wrs;
	}
}

/*
 * A zero-length transfer needs no valid key, and only a working QP acknowledges it.
 *
 * iWARP acknowledges only a READ, which needs one SGE of length 0. Other transports use
 * a fenced WRITE without an SGE, for two reasons. An SGE of length 0 can mean 2 GiB
 * there. And an rxe host cannot replay a zero-length READ, or a normal READ that was
 * followed by any zero-length operation.
 */
static void nqt_chain_liveness_check(struct nqt_cmd *cmd)
{
	static struct ib_sge empty = { .lkey = NQT_LIVENESS_STAG };

	cmd->send.rkey = NQT_LIVENESS_STAG;
	if (nqt_on_iwarp(cmd->queue))
		nqt_init_send_wr(cmd, IB_WR_RDMA_READ, &empty);
	else
		nqt_init_send_wr(cmd, IB_WR_RDMA_WRITE, NULL)->send_flags |= IB_SEND_FENCE;
}

/* A transfer that is not followed by a response must be signalled itself. */
static void nqt_chain_transfer(struct nqt_cmd *cmd)
{
	cmd->first_wr = nqt_rw_chain(cmd, &cmd->last_wr);
	cmd->wrs = cmd->rw_wrs;
	cmd->last_wr->wr_cqe = &cmd->done;
	cmd->last_wr->send_flags |= IB_SEND_SIGNALED;
}

/* Finishes a response under the queue's lock, just before it is queued for posting. */
static void nqt_finalize_response(struct nqt_cmd *cmd)
{
	struct nqt_queue *queue = cmd->queue;

	nqt_capsule_repost(queue, cmd->capsule);
	cmd->capsule = NULL;

	/* Refresh SQHD, because a later response may have been sent since nvmet set it. */
	if (!queue->nvme_sq.sqhd_disabled)
		cmd->req.cqe->sq_head = cpu_to_le16(READ_ONCE(queue->nvme_sq.sqhd));

	if (likely(!queue->closing))
		nqos_responded(&cmd->qos, !cmd->req.cqe->status);
	trace_nqt_respond(&queue->info, cmd->req.cqe);
	ib_dma_sync_single_for_device(queue->qp->device, cmd->send_sge.addr, NQ_CQE_BYTES,
				      DMA_TO_DEVICE);
}

static bool nqt_has_data_for_host(struct nqt_cmd *cmd)
{
	return cmd->rw_wrs && cmd->rw_dir == DMA_TO_DEVICE && !cmd->req.cqe->status;
}

/*
 * Posts the work requests for @step, from any context. If the queue has other
 * outstanding commands, posting is left to a work item that runs after the current
 * burst of completions, so that they share a doorbell. Otherwise they are posted at
 * once.
 */
void nqt_send(struct nqt_cmd *cmd, enum nqt_step step)
{
	struct nqt_queue *queue = cmd->queue;
	unsigned long flags;

	cmd->step = step;
	if (step == NQT_RESPOND)
		nqt_chain_response(cmd, nqt_has_data_for_host(cmd));
	else if (step == NQT_CHECK_LIVENESS)
		nqt_chain_liveness_check(cmd);
	else
		nqt_chain_transfer(cmd);

	/* This is read only once the host has answered; see liveness.c. */
	if (step != NQT_RESPOND && nqt_cmd_has_waited(cmd))
		cmd->host_seen_at = ktime_get_ns();

	spin_lock_irqsave(&queue->lock, flags);
	if (step == NQT_RESPOND)
		nqt_finalize_response(cmd);

	if (unlikely(queue->closing)) {
		list_add_tail(&cmd->entry, &queue->ready);
		nqt_exec_wake(queue);
	} else {
		list_add_tail(&cmd->entry, &queue->unposted);
		/* @cmd itself counts as outstanding while it has its capsule. */
		if (queue->outstanding > (cmd->capsule ? 1 : 0))
			queue_work(nqt_quick_wq, &queue->post_work);
		else
			nqt_post(queue);
	}
	spin_unlock_irqrestore(&queue->lock, flags);
}

void nqt_send_result(struct nqt_cmd *cmd)
{
	nqt_send(cmd, cmd->req.metadata_len && nqt_has_data_for_host(cmd) ?
		      NQT_WRITE_PI_DATA : NQT_RESPOND);
}

/* Submits completed reads to the link's stage, and sends those that are not held there. */
static void nqt_send_reads(struct list_head *link_reads)
{
	struct nqos_cmd *batch[NQOS_BATCH];
	unsigned int count;

	while ((count = nqt_take_batch(link_reads, batch)))
		for (u32 passed = nqos_device_done(batch, count); passed; passed &= passed - 1)
			nqt_send_result(nqt_cmd_of(batch[__ffs(passed)]));
}

void nqt_send_work(struct work_struct *work)
{
	struct nqt_queue *queue = container_of(work, struct nqt_queue, post_work);
	LIST_HEAD(link_reads);

	spin_lock_irq(&queue->lock);
	nqt_post(queue);
	list_splice_init(&queue->link_reads, &link_reads);
	spin_unlock_irq(&queue->lock);

	nqt_send_reads(&link_reads);
}

/* nvmet has completed the command, and drops its references after this returns. */
void nqt_send_response(struct nvmet_req *req)
{
	struct nqt_cmd *cmd = to_nqt_cmd(req);
	struct nqt_queue *queue = cmd->queue;
	unsigned long flags;

	cmd->has_nvmet_refs = false;
	if (!nqt_has_data_for_host(cmd) || !nqos_needs_link(&cmd->qos)) {
		nqt_send_result(cmd);
		return;
	}

	/* This may run in a disk's interrupt handler, which must not enter the scheduler. */
	spin_lock_irqsave(&queue->lock, flags);
	list_add_tail(&cmd->entry, &queue->link_reads);
	queue_work(nqt_quick_wq, &queue->post_work);
	spin_unlock_irqrestore(&queue->lock, flags);
}

static void nqt_transfer_done(struct nqt_cmd *cmd)
{
	if (!nqt_cmd_has_waited(cmd))
		cmd->host_seen_at = ktime_get_ns();
	if (cmd->step == NQT_CHECK_LIVENESS) {
		nqt_liveness_end(cmd);
	} else if (cmd->step == NQT_FETCH) {
		nqos_fetched(&cmd->qos);
		cmd->status = nqt_rw_finish(cmd);
		nqt_cmd_ready(cmd, cmd->status ? NQT_FAIL : NQT_EXECUTE);
	} else {
		cmd->req.cqe->status = cpu_to_le16(nqt_rw_finish(cmd) << 1);
		nqt_send(cmd, NQT_RESPOND);
	}
}

static void nqt_send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nqt_cmd *signalled = container_of(wc->wr_cqe, struct nqt_cmd, done);
	struct nqt_queue *queue = wc->qp->qp_context;
	bool is_response = signalled->step == NQT_RESPOND;
	struct nqt_cmd *cmd, *next;
	unsigned long flags;
	LIST_HEAD(answered);

	if (nqt_wc_failed(wc, "a transfer or response"))
		return;

	spin_lock_irqsave(&queue->lock, flags);
	list_for_each_entry_safe(cmd, next, &queue->posted, entry) {
		if (cmd->step == NQT_RESPOND) {
			queue->send_wrs_free += cmd->wrs;
			list_move_tail(&cmd->entry, &answered);
		}
		if (cmd == signalled)
			break;
	}
	if (!is_response) {
		queue->send_wrs_free += signalled->wrs;
		list_del(&signalled->entry);
	}
	if (!list_empty(&queue->unposted))
		queue_work(nqt_quick_wq, &queue->post_work);
	spin_unlock_irqrestore(&queue->lock, flags);

	if (!is_response)
		nqt_transfer_done(signalled);
	nqt_cmds_free(queue, &answered);
}

void nqt_send_init(struct nqt_cmd *cmd)
{
	struct nqt_queue *queue = cmd->queue;
	unsigned int index = cmd - queue->cmds;

	cmd->req.cqe = (struct nvme_completion *)queue->responses.cpu + index;
	cmd->done.done = nqt_send_done;
	cmd->send_sge = (struct ib_sge) {
		queue->responses.dma + index * NQ_CQE_BYTES, NQ_CQE_BYTES,
		queue->pd->local_dma_lkey
	};
	cmd->send.wr.wr_cqe = &cmd->done;
}
