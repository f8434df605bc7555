// SPDX-License-Identifier: GPL-2.0
/*
 * Sends commands and handles their responses.
 *
 * Commands that blk-mq submits together share one doorbell, and only the last one's
 * send is signalled. A QP completes sends in order, so that completion covers the whole
 * batch. A connection has one CQ, so its handlers never run concurrently.
 */
#include <linux/ioprio.h>

#include "host.h"
#include "../common/pi.h"
#include "trace.h"

static bool nqh_wc_failed(struct ib_wc *wc, const char *what)
{
	if (likely(wc->status == IB_WC_SUCCESS))
		return false;

	nqh_conn_fail(wc->qp->qp_context, "%s failed: %s", what,
		      ib_wc_status_msg(wc->status));
	return true;
}

/*
 * blk-mq allocates a tag before the driver sees the request, so we cannot reserve tags
 * for requests outside the idle class. Instead, count how often the idle class reaches
 * 7/8 of the tags, so that the operator can see it.
 */
static void nqh_count_idle(struct nqh_conn *conn, struct nqh_slot *slot)
{
	unsigned int tags = conn->ctrl->io_tags.queue_depth;

	slot->idle_class = true;
	if (atomic_inc_return(&conn->idle_requests) == tags - tags / 8)
		atomic_long_inc(&conn->ctrl->idle_tag_shortages);
}

static struct request *nqh_slot_release(struct nqh_conn *conn, struct nqh_slot *slot)
{
	struct request *rq = slot->rq;

	slot->rq = NULL;
	nqh_unmap(conn, rq);
	if (unlikely(slot->idle_class)) {
		slot->idle_class = false;
		atomic_dec(&conn->idle_requests);
	}
	if (unlikely(conn->sq_limited))
		atomic_inc(&conn->sq_credits);
	return rq;
}

static void nqh_slot_complete(struct nqh_conn *conn, struct nqh_slot *slot)
{
	struct nvme_completion response = slot->response;
	struct request *rq;

	trace_nqh_complete(&conn->info, response.command_id,
			   le16_to_cpu(response.status) >> 1);

	if (unlikely(!slot->rq)) {
		clear_bit_unlock(0, &conn->aer_busy);
		nvme_complete_async_event(&conn->ctrl->nvme, response.status,
					  &response.result);
		return;
	}

	if (slot->reg.mr && slot->reg.mr == slot->pi_mr) {
		u16 status = nq_pi_status(slot->pi_mr);

		if (status)
			response.status = cpu_to_le16(status << 1);
	}

	rq = nqh_slot_release(conn, slot);
	if (!nvme_try_complete_req(rq, response.status, response.result))
		nvme_complete_rq(rq);
}

static void nqh_local_inv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	if (!nqh_wc_failed(wc, "invalidating a key"))
		nqh_slot_complete(wc->qp->qp_context,
				  container_of(wc->wr_cqe, struct nqh_slot, invalidated));
}

static void nqh_slot_advance(struct nqh_conn *conn, struct nqh_slot *slot,
			     enum nqh_step step)
{
	int err = 0;

	if (step == NQH_COMPLETE) {
		nqh_slot_complete(conn, slot);
	} else if (step == NQH_INVALIDATE) {
		struct ib_send_wr wr = {
			.opcode = IB_WR_LOCAL_INV,
			.ex.invalidate_rkey = slot->progress.rkey,
			.send_flags = IB_SEND_SIGNALED,
			.wr_cqe = &slot->invalidated,
		};

		/* nqh_assoc_stop() waits for this section before it drains the QP. */
		rcu_read_lock();
		if (READ_ONCE(conn->state) != NQH_CONN_STOPPED)
			err = ib_post_send(conn->qp, &wr, NULL);
		rcu_read_unlock();
	}
	if (unlikely(err))
		nqh_conn_fail(conn, "cannot post an invalidation: %d", err);
}

static void nqh_send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nqh_slot *slot = container_of(wc->wr_cqe, struct nqh_slot, sent);
	struct nqh_conn *conn = wc->qp->qp_context;

	if (nqh_wc_failed(wc, "sending"))
		return;

	while (slot) {
		/* Read this first, because a completed slot can be reused in another batch. */
		struct nqh_slot *prev = slot->prev;

		nqh_slot_advance(conn, slot, nqh_progress_sent(&slot->progress));
		slot = prev;
	}
}

/* Posts the chain of NQ_HOST_RECV_BATCH receives that starts at index @first. */
static int nqh_post_recv_batch(struct nqh_conn *conn, unsigned int first)
{
	struct nqh_receive *receive = &conn->receives[first];

	ib_dma_sync_single_for_device(conn->device, receive->sge.addr,
				      NQ_HOST_RECV_BATCH * NQ_CQE_BYTES, DMA_FROM_DEVICE);
	return ib_post_recv(conn->qp, &receive->wr, NULL);
}

static void nqh_handle_response(struct nqh_conn *conn,
				const struct nvme_completion *response,
				const u32 *invalidated)
{
	unsigned int tag = nvme_tag_from_cid(response->command_id);
	enum nqh_step step = NQH_BAD_COMMAND_ID;

	if (likely(tag < conn->nr_slots))
		step = nqh_progress_response(&conn->slots[tag].progress,
					     response->command_id, invalidated);

	if (unlikely(step == NQH_BAD_COMMAND_ID)) {
		nqh_conn_fail(conn, "response to command %#x, which is not outstanding",
			      response->command_id);
	} else if (unlikely(step == NQH_BAD_KEY)) {
		nqh_conn_fail(conn, "command %#x had key %#x invalidated, which is not its own",
			      response->command_id, *invalidated);
	} else {
		conn->slots[tag].response = *response;
		nqh_slot_advance(conn, &conn->slots[tag], step);
	}
}

static void nqh_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nqh_receive *receive = container_of(wc->wr_cqe, struct nqh_receive, done);
	struct nqh_conn *conn = wc->qp->qp_context;
	unsigned int index = receive - conn->receives;
	struct nvme_completion response;

	if (nqh_wc_failed(wc, "receiving"))
		return;
	if (unlikely(wc->byte_len < sizeof(response))) {
		nqh_conn_fail(conn, "response of only %u bytes", wc->byte_len);
		return;
	}

	ib_dma_sync_single_for_cpu(conn->device, receive->sge.addr, sizeof(response),
				   DMA_FROM_DEVICE);
	response = ((struct nvme_completion *)conn->responses.cpu)[index];

	/* Receives complete in order, so after the last of a batch all of it can be reposted. */
	if (!receive->wr.next) {
		int err = 0;

		rcu_read_lock();
		if (READ_ONCE(conn->state) != NQH_CONN_STOPPED)
			err = nqh_post_recv_batch(conn, index + 1 - NQ_HOST_RECV_BATCH);
		rcu_read_unlock();
		if (unlikely(err))
			nqh_conn_fail(conn, "cannot post receives: %d", err);
	}

	nqh_handle_response(conn, &response, wc->wc_flags & IB_WC_WITH_INVALIDATE ?
			    &wc->ex.invalidate_rkey : NULL);
}

/*
 * Maps @cmd, with the data of @rq if there is one, and adds it to the batch for the
 * next nqh_io_post(). The caller must have found the connection running, and still be
 * in that RCU read-side section.
 */
int nqh_io_add_cmd(struct nqh_conn *conn, unsigned int tag,
		   const struct nvme_command *cmd, struct request *rq)
{
	struct nvme_command *capsule = (struct nvme_command *)conn->commands.cpu + tag;
	struct nqh_slot *slot = &conn->slots[tag];
	int err;

	if (unlikely(conn->sq_limited) && atomic_dec_if_positive(&conn->sq_credits) < 0)
		return -EAGAIN;

	ib_dma_sync_single_for_cpu(conn->device, slot->sge[0].addr, sizeof(*capsule),
				   DMA_TO_DEVICE);
	*capsule = *cmd;
	err = nqh_map(conn, slot, rq, capsule);
	ib_dma_sync_single_for_device(conn->device, slot->sge[0].addr, sizeof(*capsule),
				      DMA_TO_DEVICE);
	if (unlikely(err)) {
		if (conn->sq_limited)
			atomic_inc(&conn->sq_credits);
		return err;
	}

	if (rq) {
		nvme_start_request(rq);
		if (conn->pi)
			nqh_sync_metadata(conn, rq);
		if (unlikely(IOPRIO_PRIO_CLASS(req_get_ioprio(rq)) == IOPRIO_CLASS_IDLE))
			nqh_count_idle(conn, slot);
	}
	trace_nqh_submit(&conn->info, capsule);

	slot->rq = rq;
	slot->progress.command_id = cmd->common.command_id;
	slot->progress.key_valid = slot->reg.mr;
	slot->progress.rkey = slot->reg.key;
	/* Pairs with nqh_progress_response(): a target may answer at any time. */
	smp_store_release(&slot->progress.awaited, NQH_AWAIT_SEND | NQH_AWAIT_RESPONSE);

	spin_lock(&conn->send_lock);
	slot->prev = conn->batch;
	conn->batch = slot;
	spin_unlock(&conn->send_lock);
	return 0;
}

void nqh_io_post(struct nqh_conn *conn)
{
	struct ib_send_wr *chain = NULL;
	int err = 0;

	spin_lock(&conn->send_lock);
	for (struct nqh_slot *slot = conn->batch; slot; slot = slot->prev) {
		slot->send.send_flags = chain ? 0 : IB_SEND_SIGNALED;
		slot->send.next = chain;
		chain = slot->reg.mr ? &slot->reg.wr : &slot->send;
	}
	conn->batch = NULL;
	if (chain)
		err = ib_post_send(conn->qp, chain, NULL);
	spin_unlock(&conn->send_lock);

	if (unlikely(err))
		nqh_conn_fail(conn, "cannot post commands: %d", err);
}

/* Cancels the requests of a drained connection. The core then retries or fails them. */
void nqh_io_cancel(struct nqh_conn *conn)
{
	for (unsigned int tag = 0; tag < conn->nr_slots; tag++)
		if (conn->slots[tag].rq)
			nvme_cancel_request(nqh_slot_release(conn, &conn->slots[tag]),
					    &conn->ctrl->nvme);
}

/* Allocates the capsule buffers, and fills in the constant parts of the work requests. */
int nqh_io_init(struct nqh_conn *conn)
{
	unsigned int receives = conn->size.receives;
	u32 lkey = conn->pd->local_dma_lkey;
	unsigned int i;
	int err;

	conn->receives = kvcalloc(receives, sizeof(*conn->receives), GFP_KERNEL);
	if (!conn->receives)
		return -ENOMEM;
	err = nq_dma_area_alloc(conn->device, &conn->commands,
				conn->nr_slots * NQ_SQE_BYTES, DMA_TO_DEVICE) ?:
	      nq_dma_area_alloc(conn->device, &conn->responses,
				receives * NQ_CQE_BYTES, DMA_FROM_DEVICE);
	if (err)
		return err;

	for (i = 0; i < conn->nr_slots; i++) {
		struct nqh_slot *slot = &conn->slots[i];

		/* siw continues to serve an RDMA READ after the target has invalidated its key. */
		slot->progress.force_local_inv = conn->siw;
		slot->sent.done = nqh_send_done;
		slot->invalidated.done = nqh_local_inv_done;
		slot->sge[0] = (struct ib_sge) {
			conn->commands.dma + i * NQ_SQE_BYTES, NQ_SQE_BYTES, lkey
		};
		slot->send.opcode = IB_WR_SEND;
		slot->send.sg_list = slot->sge;
		slot->send.wr_cqe = &slot->sent;
		/* The registration is unsignalled, so it reaches nqh_send_done() only on error. */
		slot->reg.wr.wr_cqe = &slot->sent;
		slot->reg.wr.next = &slot->send;
	}

	for (i = 0; i < receives; i++) {
		struct nqh_receive *receive = &conn->receives[i];

		receive->done.done = nqh_recv_done;
		receive->sge = (struct ib_sge) {
			conn->responses.dma + i * NQ_CQE_BYTES, NQ_CQE_BYTES, lkey
		};
		receive->wr.wr_cqe = &receive->done;
		receive->wr.sg_list = &receive->sge;
		receive->wr.num_sge = 1;
		if ((i + 1) % NQ_HOST_RECV_BATCH)
			receive->wr.next = &receive[1].wr;
	}
	return 0;
}

/* Posts the initial receives. From now on the connection must be drained before it is freed. */
int nqh_io_post_recvs(struct nqh_conn *conn)
{
	int err = 0;

	for (unsigned int i = 0; i < conn->size.receives && !err; i += NQ_HOST_RECV_BATCH)
		err = nqh_post_recv_batch(conn, i);
	return err;
}
