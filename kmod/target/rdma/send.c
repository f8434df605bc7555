// SPDX-License-Identifier: GPL-2.0
/*
 * The send queue: data transfers and responses.
 *
 * Commands wait on the unposted list until there is room, and go out as one
 * chain. Sends complete in order, so one signalled work request retires its own
 * command and the responses that were posted before it. It says nothing of an
 * earlier RDMA READ, which siw lets it overtake. Failed completions retire
 * nothing: the queue closes, and that collects what is left.
 */
#include "target.h"
#include "trace.h"

/* Beyond this, the pages are worth more than the completion that frees them. */
#define NQT_UNSIGNALLED_BYTES	SZ_32K

/*
 * RFC 5040 and 5041 forbid checking the STags of an empty read. But STag 0 is special
 * to adapters, and cxgb4 drops the completion of a read into STag 1.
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

/* Starts the command's own work request, over @sge if there is one. */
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
 * A transfer of no bytes needs no valid key, and only a QP that is still up answers it.
 * On iWARP only a read is answered, and it wants one empty segment. Elsewhere
 * that can mean 2 GiB, and an rxe host can repeat neither an empty read nor a
 * real one that anything empty has followed: so there it is a fenced write.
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

/* A transfer with no response behind it has a completion of its own. */
static void nqt_chain_transfer(struct nqt_cmd *cmd)
{
	cmd->first_wr = nqt_rw_chain(cmd, &cmd->last_wr);
	cmd->wrs = cmd->rw_wrs;
	cmd->last_wr->wr_cqe = &cmd->done;
	cmd->last_wr->send_flags |= IB_SEND_SIGNALED;
}

/* The last that happens to a response before it takes its place in the order. */
static void nqt_finalize_response(struct nqt_cmd *cmd)
{
	struct nqt_queue *queue = cmd->queue;

	nqt_capsule_repost(queue, cmd->capsule);
	cmd->capsule = NULL;

	/* It may have been overtaken since nvmet said where the head was. */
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
 * Puts @cmd on the wire, from any context. With others of the queue still to be
 * answered, the doorbell is left to a work item, which runs once the present
 * burst of completions is over. A lone command goes at once.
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

	spin_lock_irqsave(&queue->lock, flags);
	if (step == NQT_RESPOND)
		nqt_finalize_response(cmd);

	if (unlikely(queue->closing)) {
		list_add_tail(&cmd->entry, &queue->ready);
		nqt_exec_wake(queue);
	} else {
		list_add_tail(&cmd->entry, &queue->unposted);
		/* It is itself among the unanswered while it has its capsule. */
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

/* Takes commands that the disk has read for to the link's stage, and sends those that pass. */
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

/* nvmet has completed the command, and is about to let go of it. */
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

	/* This may be a disk's interrupt, where the scheduler is not to be entered. */
	spin_lock_irqsave(&queue->lock, flags);
	list_add_tail(&cmd->entry, &queue->link_reads);
	queue_work(nqt_quick_wq, &queue->post_work);
	spin_unlock_irqrestore(&queue->lock, flags);
}

static void nqt_transfer_done(struct nqt_cmd *cmd)
{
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
