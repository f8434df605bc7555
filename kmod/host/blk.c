// SPDX-License-Identifier: GPL-2.0
/* What blk-mq and the NVMe core call to submit, poll and time out commands. */
#include <linux/ioprio.h>
#include <linux/module.h>

#include "host.h"

/*
 * Returns the queue's connection if it accepts commands. It is not drained before the
 * caller leaves its RCU read-side section.
 */
static struct nqh_conn *nqh_running_conn(struct nqh_queue *queue)
{
	struct nqh_conn *conn = rcu_dereference(queue->conn);

	return conn && READ_ONCE(conn->state) != NQH_CONN_STOPPED ? conn : NULL;
}

static blk_status_t nqh_fail_nonready(struct nqh_ctrl *ctrl, struct request *rq)
{
	/*
	 * The association failed while the core had the controller paused, when no
	 * reset could start.
	 */
	if (nvme_ctrl_state(&ctrl->nvme) == NVME_CTRL_LIVE && test_bit(NQH_FAILED, &ctrl->flags))
		nvme_reset_ctrl(&ctrl->nvme);

	/*
	 * A fabrics command is only valid on its own connection. Requeueing it would
	 * block the reconnect that it would be waiting for.
	 */
	if (blk_rq_is_passthrough(rq) && nvme_is_fabrics(nvme_req(rq)->cmd))
		return nvme_host_path_error(rq);
	return nvme_fail_nonready_command(&ctrl->nvme, rq);
}

static bool ionice_hints = true;
module_param(ionice_hints, bool, 0644);
MODULE_PARM_DESC(ionice_hints,
		 "Send a request's I/O priority class as its Access Latency hint (default: yes)");

/* Preserves the bits that the core sets in dword 13. Passthrough commands are not changed. */
static void nqh_set_latency_hint(struct request *rq, struct nvme_command *cmd)
{
	unsigned int class = IOPRIO_PRIO_CLASS(req_get_ioprio(rq));

	if (likely(class != IOPRIO_CLASS_RT && class != IOPRIO_CLASS_IDLE) ||
	    (req_op(rq) != REQ_OP_READ && req_op(rq) != REQ_OP_WRITE) || !READ_ONCE(ionice_hints))
		return;
	cmd->rw.dsmgmt |= cpu_to_le32(class == IOPRIO_CLASS_RT ? NVME_RW_DSM_LATENCY_LOW :
								 NVME_RW_DSM_LATENCY_IDLE);
}

static blk_status_t nqh_submit(struct nqh_conn *conn, struct request *rq)
{
	struct nvme_ctrl *nvme = &conn->ctrl->nvme;
	blk_status_t status;
	bool ready;
	int err;

	ready = READ_ONCE(conn->state) == NQH_CONN_READY || rq->q == nvme->fabrics_q;
	if (!nvme_check_ready(nvme, rq, ready))
		return nvme_fail_nonready_command(nvme, rq);

	status = nvme_setup_cmd(rq->q->queuedata, rq);
	if (unlikely(status))
		return status;

	nqh_set_latency_hint(rq, nvme_req(rq)->cmd);
	err = nqh_io_add_cmd(conn, rq->tag, nvme_req(rq)->cmd, rq);
	if (likely(!err))
		return BLK_STS_OK;

	if (err == -ENOMEM || err == -EAGAIN) {
		nvme_cleanup_cmd(rq);
		return BLK_STS_RESOURCE;
	}
	dev_err_ratelimited(nvme->device, "queue %u: cannot map %u bytes: %d\n",
			    conn->info.qid, blk_rq_payload_bytes(rq), err);

	/* The DMA mapping failed, but it might succeed on another path. */
	if (err == -EIO)
		return nvme_host_path_error(rq);

	/* No MR can map this buffer. As a path error, multipath would retry it for ever. */
	nvme_cleanup_cmd(rq);
	return BLK_STS_IOERR;
}

static blk_status_t nqh_queue_rq(struct blk_mq_hw_ctx *hctx,
				 const struct blk_mq_queue_data *bd)
{
	struct nqh_queue *queue = hctx->driver_data;
	struct nqh_conn *conn;
	blk_status_t status;

	rcu_read_lock();
	conn = nqh_running_conn(queue);
	if (likely(conn)) {
		status = nqh_submit(conn, bd->rq);
		if (bd->last)
			nqh_io_post(conn);
	} else {
		status = nqh_fail_nonready(queue->ctrl, bd->rq);
	}
	rcu_read_unlock();
	return status;
}

static void nqh_commit_rqs(struct blk_mq_hw_ctx *hctx)
{
	struct nqh_conn *conn;

	rcu_read_lock();
	conn = nqh_running_conn(hctx->driver_data);
	if (conn)
		nqh_io_post(conn);
	rcu_read_unlock();
}

static int nqh_poll_conn(struct nqh_conn *conn)
{
	int found;

	if (!spin_trylock(&conn->poll_lock))
		return 0;
	found = ib_process_cq_direct(conn->cq, conn->size.cqes);
	spin_unlock(&conn->poll_lock);
	return found;
}

static int nqh_poll(struct blk_mq_hw_ctx *hctx, struct io_comp_batch *iob)
{
	struct nqh_conn *conn;
	int found = 0;

	rcu_read_lock();
	conn = nqh_running_conn(hctx->driver_data);
	if (conn && conn->info.kind == NVMEQOS_QUEUE_POLL)
		found = nqh_poll_conn(conn);
	rcu_read_unlock();
	return found;
}

/* The AER has no request and no timeout. It uses the slot after the last tag. */
void nqh_submit_async_event(struct nvme_ctrl *nvme)
{
	const struct nvme_command aer = {
		.common.opcode = nvme_admin_async_event,
		.common.command_id = NVME_AQ_BLK_MQ_DEPTH,
	};
	struct nqh_conn *conn;

	rcu_read_lock();
	conn = nqh_running_conn(&to_nqh_ctrl(nvme)->queues[0]);
	if (conn && !test_and_set_bit_lock(0, &conn->aer_busy)) {
		nqh_io_add_cmd(conn, NVME_AQ_BLK_MQ_DEPTH, &aer, NULL);
		nqh_io_post(conn);
	}
	rcu_read_unlock();
}

/*
 * A command cannot be cancelled while the target has a valid key to its buffer, so a
 * timeout always tears down the association.
 */
static enum blk_eh_timer_return nqh_timeout(struct request *rq)
{
	struct nqh_queue *queue = rq->mq_hctx->driver_data;
	struct nqh_ctrl *ctrl = queue->ctrl;

	dev_warn_ratelimited(ctrl->nvme.device, "queue %td: command %#x, opcode %#x, timed out\n",
			     queue - ctrl->queues, nvme_cid(rq),
			     nvme_req(rq)->cmd->common.opcode);

	/*
	 * If the request is still in flight under the lock, its association has not
	 * been torn down yet. So we cannot fail a later association by mistake.
	 */
	mutex_lock(&ctrl->conns_lock);
	if (blk_mq_rq_state(rq) == MQ_RQ_IN_FLIGHT) {
		nqh_ctrl_fail(ctrl);
		nqh_assoc_stop(ctrl, 0);
		nqh_cancel_dropped(rq, &ctrl->nvme);
	}
	mutex_unlock(&ctrl->conns_lock);
	return BLK_EH_DONE;
}

static int nqh_init_request(struct blk_mq_tag_set *set, struct request *rq,
			    unsigned int hctx_index, nq_node_t node)
{
	struct nqh_request *req = blk_mq_rq_to_pdu(rq);

	*req = (struct nqh_request) {
		.nvme.ctrl = set->driver_data,
		.nvme.cmd = &req->cmd,
	};
	return 0;
}

static int nqh_init_admin_hctx(struct blk_mq_hw_ctx *hctx, void *nvme,
			       unsigned int index)
{
	hctx->driver_data = &to_nqh_ctrl(nvme)->queues[0];
	return 0;
}

static int nqh_init_io_hctx(struct blk_mq_hw_ctx *hctx, void *nvme,
			    unsigned int index)
{
	hctx->driver_data = &to_nqh_ctrl(nvme)->queues[1 + index];
	/* Older kernels leave this set when they reuse the hctx of an offline CPU. */
	clear_bit(BLK_MQ_S_INACTIVE, &hctx->state);
	return 0;
}

const struct blk_mq_ops nqh_admin_mq_ops = {
	.init_hctx	= nqh_init_admin_hctx,
	.init_request	= nqh_init_request,
	.queue_rq	= nqh_queue_rq,
	.commit_rqs	= nqh_commit_rqs,
	.timeout	= nqh_timeout,
	.complete	= nvme_complete_rq,
};

const struct blk_mq_ops nqh_io_mq_ops = {
	.map_queues	= nqh_map_queues,
	.init_hctx	= nqh_init_io_hctx,
	.init_request	= nqh_init_request,
	.queue_rq	= nqh_queue_rq,
	.commit_rqs	= nqh_commit_rqs,
	.poll		= nqh_poll,
	.timeout	= nqh_timeout,
	.complete	= nvme_complete_rq,
};
