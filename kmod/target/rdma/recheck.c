// SPDX-License-Identifier: GPL-2.0
/*
 * nvmet checks whether a command may run only once, in nvmet_req_init(). This file
 * repeats those checks for a command that has waited since then.
 *
 * A waiting command keeps its reservation reference. Preempt and Abort kills that
 * reference and waits for it, which tells us that the command is aborted. If the
 * command dropped the reference, it could still run if the reservation were released,
 * or its host registered again, before its turn came.
 */
#include "target.h"

/*
 * Returns the status with which @cmd must fail at once, or 0. May be called in any
 * context. We poll for these conditions because nvmet does not notify us of them, and
 * some of them wait for the command to complete.
 */
u16 nqt_stale_status(struct nqt_cmd *cmd)
{
	struct nvmet_req *req = &cmd->req;
	u32 csts = READ_ONCE(req->sq->ctrl->csts);
	enum nvme_ana_state ana;

	/* Set DNR for a write, because a retry by the host would undo the abort. */
	if (nq_req_is_preempted(req))
		return NVME_SC_ABORTED_PREEMPT_ABORT |
		       (nqt_cmd_may_write(cmd) ? NVME_STATUS_DNR : 0);

	/* In the remaining cases the host may retry, on this path or another. */
	if ((csts & (NVME_CSTS_RDY | NVME_CSTS_CFS)) != NVME_CSTS_RDY)
		return NVME_SC_INTERNAL_PATH_ERROR;
	if (!req->ns)
		return 0;

	ana = READ_ONCE(req->port->ana_state[READ_ONCE(req->ns->anagrpid)]);
	if (percpu_ref_is_dying(&req->ns->ref) ||
	    (READ_ONCE(req->ns->readonly) && nqt_cmd_may_write(cmd)) ||
	    (ana != NVME_ANA_OPTIMIZED && ana != NVME_ANA_NONOPTIMIZED))
		return NVME_SC_INTERNAL_PATH_ERROR;
	return 0;
}

static void nqt_count_as_dropped(struct nqt_cmd *cmd)
{
	struct nqos_cmd *qos = &cmd->qos;

	nqos_wire_done(&qos, 1);
}

/* Fails @cmd if it is stale. If this returns true, the caller no longer owns it. */
bool nqt_end_if_stale(struct nqt_cmd *cmd)
{
	u16 status = nqt_stale_status(cmd);

	if (likely(!status))
		return false;

	nqt_count_as_dropped(cmd);
	nvmet_req_complete(&cmd->req, status);
	return true;
}

/* If the recheck fails, the response must wait until the buffers are restored, to free them. */
static void nqt_defer_response(struct nvmet_req *req)
{
}

static const struct nvmet_fabrics_ops nqt_recheck_ops = {
	.queue_response = nqt_defer_response,
};

/* nvmet_req_init() clears the buffer pointers, but by now the buffers may hold the data. */
static bool nqt_init_again(struct nqt_cmd *cmd)
{
	struct nvmet_req *req = &cmd->req;
	struct scatterlist *sg = req->sg, *metadata_sg = req->metadata_sg;
	int sg_cnt = req->sg_cnt, metadata_sg_cnt = req->metadata_sg_cnt;
	size_t transfer_len = req->transfer_len, metadata_len = req->metadata_len;
	const struct nvmet_fabrics_ops *ops = req->ops;
	bool accepted;

	nvmet_req_uninit(req);
	accepted = nq_req_init(req, &cmd->queue->nvme_cq, &cmd->queue->nvme_sq, &nqt_recheck_ops);

	req->ops = ops;
	req->sg = sg;
	req->sg_cnt = sg_cnt;
	req->metadata_sg = metadata_sg;
	req->metadata_sg_cnt = metadata_sg_cnt;
	req->transfer_len = transfer_len;
	req->metadata_len = metadata_len;
	return accepted;
}

/*
 * Called by the queue's worker just before it executes an I/O command. If this returns
 * false, the command has been answered and the caller no longer owns it.
 */
bool nqt_recheck(struct nqt_cmd *cmd)
{
	struct nvmet_ns *ns = cmd->req.ns;
	bool accepted;

	if (nqt_end_if_stale(cmd))
		return false;
	/* A passthru controller makes its own checks, when it gets the command. */
	if (!ns)
		return true;

	/*
	 * The buffers were set up for this namespace, so keep it from being disabled
	 * and re-enabled.
	 */
	percpu_ref_get(&ns->ref);
	accepted = nqt_init_again(cmd);
	percpu_ref_put(&ns->ref);

	if (unlikely(!accepted)) {
		nqt_count_as_dropped(cmd);
		nqt_send_response(&cmd->req);
	}
	return accepted;
}
