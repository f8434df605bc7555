// SPDX-License-Identifier: GPL-2.0
/* A queue's worker: it takes commands from their capsules to nvmet's backends. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/blkdev.h>

#include "sched.h"
#include "trace.h"

#define NQT_PROOF_LASTS	(HZ / 10UL)

/* A quarter of the workers that one of our workqueues has for a CPU. */
#define NQT_MAX_LOCK_WAITERS	128

void nqt_exec_wake(struct nqt_queue *queue)
{
	lockdep_assert_held(&queue->lock);

	/* Keep-alives must get through however many workers a disk has stuck. */
	queue_work(queue->info.qid ? nqt_disk_wq : nqt_quick_wq, &queue->exec_work);
}

/* Hands @cmd to the worker, from any context. */
void nqt_cmd_ready(struct nqt_cmd *cmd, enum nqt_step step)
{
	struct nqt_queue *queue = cmd->queue;
	unsigned long flags;

	cmd->step = step;
	spin_lock_irqsave(&queue->lock, flags);
	list_add_tail(&cmd->entry, &queue->ready);
	nqt_exec_wake(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

/* Ends commands that the device is done with: answered ones, or dropped ones. */
void nqt_cmds_free(struct nqt_queue *queue, struct list_head *cmds)
{
	struct nqt_cmd *cmd;
	unsigned long flags;

	if (list_empty(cmds))
		return;

	list_for_each_entry(cmd, cmds, entry) {
		nqt_sched_release(cmd, !READ_ONCE(queue->closing));
		nqt_rw_release(cmd);
		if (unlikely(cmd->pins_nvmet))
			nvmet_req_uninit(&cmd->req);
		cmd->pins_nvmet = false;
	}

	spin_lock_irqsave(&queue->lock, flags);
	list_for_each_entry(cmd, cmds, entry) {
		if (unlikely(cmd->capsule))
			nqt_capsule_give_back(queue, cmd->capsule);
		cmd->capsule = NULL;
		queue->nr_idle++;
	}
	list_splice(cmds, &queue->idle);

	if (unlikely(queue->closing))
		wake_up(&queue->all_idle);
	else if (!list_empty(&queue->inbox))
		nqt_exec_wake(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

/*
 * While a command waited, its host may have given up on this path and written
 * newer data through another. So one that the scheduler held, or that was stuck
 * behind a disk in this worker, first asks whether the host is still there.
 * Each proof lasts twice as long as the one before, so it gets there in the end.
 */
static bool nqt_needs_proof(struct nqt_cmd *cmd)
{
	if (!cmd->queue->info.qid || !nqt_cmd_may_write(cmd))
		return false;
	if (cmd->qos.waited && !cmd->proofs && !nqt_cmd_fetches(cmd))
		return true;
	return time_after(jiffies, cmd->host_seen + (NQT_PROOF_LASTS << cmd->proofs));
}

/* nvmet would give an I/O queue of ours to a controller of any transport. */
static bool nqt_joins_foreign_controller(struct nqt_cmd *cmd)
{
	struct nvmet_req *req = &cmd->req;
	__le16 cntlid = 0;

	if (likely(req->sq->ctrl) || !cmd->sqe.connect.qid ||
	    req->transfer_len != sizeof(struct nvmf_connect_data))
		return false;

	sg_pcopy_to_buffer(req->sg, req->sg_cnt, &cntlid, sizeof(cntlid),
			   offsetof(struct nvmf_connect_data, cntlid));
	return !nqt_registry_has_controller(le16_to_cpu(cntlid));
}

static bool nqt_is_connect(struct nqt_cmd *cmd)
{
	return nvme_is_fabrics(&cmd->sqe) && cmd->sqe.fabrics.fctype == nvme_fabrics_type_connect;
}

static bool nqt_takes_config_lock(struct nqt_cmd *cmd)
{
	if (nvme_is_fabrics(&cmd->sqe))
		return nqt_is_connect(cmd) ||
		       cmd->sqe.fabrics.fctype == nvme_fabrics_type_auth_send;
	return !cmd->queue->info.qid && cmd->sqe.common.opcode == nvme_admin_get_log_page &&
	       nvmet_is_disc_subsys(cmd->req.sq->ctrl->subsys);
}

static void nqt_run(struct nqt_cmd *cmd)
{
	trace_nqt_execute(&cmd->queue->info, &cmd->sqe, cmd->data.length);
	cmd->req.execute(&cmd->req);
}

/*
 * Whoever disables a namespace holds nvmet's configuration lock until its
 * commands have ended. Those need workers, as keep-alives do, so commands that
 * wait for the lock must never have them all.
 */
static void nqt_run_if_it_may_wait(struct nqt_cmd *cmd)
{
	static atomic_t waiters;

	/* Another overtook it, so a namespace's commands may need this very worker. */
	if (nqt_is_connect(cmd) && cmd->req.sq->ctrl) {
		nvmet_req_complete(&cmd->req, NVME_SC_CONNECT_CTRL_BUSY | NVME_STATUS_DNR);
		return;
	}
	if (atomic_add_unless(&waiters, 1, NQT_MAX_LOCK_WAITERS)) {
		nqt_run(cmd);
		atomic_dec(&waiters);
		return;
	}
	pr_warn_ratelimited("told %pISc to try again: %d commands wait for nvmet's locks\n",
			    &cmd->queue->peer, NQT_MAX_LOCK_WAITERS);
	nvmet_req_complete(&cmd->req, nqt_is_connect(cmd) ? NVME_SC_CONNECT_CTRL_BUSY :
							    NVME_SC_CMD_INTERRUPTED);
}

static void nqt_reservation_work(struct work_struct *work)
{
	nqt_run_if_it_may_wait(container_of(work, struct nqt_cmd, reservation_work));
}

/*
 * Preempt and Abort holds the namespace's reservation lock until its victim's
 * commands have ended. Those need their queue's worker, so that must not be the
 * one to wait for the lock, as it would when two hosts fence each other.
 */
static void nqt_run_reservation(struct nqt_cmd *cmd)
{
	INIT_WORK(&cmd->reservation_work, nqt_reservation_work);
	queue_work(nqt_disk_wq, &cmd->reservation_work);
}

static void nqt_start(struct nqt_cmd *cmd);

/* A busy siw host gets an empty read wrong, so on iWARP data that has a key is read again. */
static void nqt_prove(struct nqt_cmd *cmd)
{
	cmd->proofs++;
	if (nqt_on_iwarp(cmd->queue) && nqt_cmd_fetches(cmd)) {
		nqt_rw_release(cmd);
		nqt_start(cmd);
	} else {
		nqt_send(cmd, NQT_PROVE);
	}
}

static void nqt_execute(struct nqt_cmd *cmd)
{
	if (unlikely(nqt_needs_proof(cmd))) {
		nqt_prove(cmd);
		return;
	}
	if ((cmd->qos.waited || cmd->proofs) && !nqt_recheck(cmd))
		return;

	if (unlikely(nqt_joins_foreign_controller(cmd))) {
		cmd->req.cqe->result.u32 = IPO_IATTR_CONNECT_DATA(cntlid);
		nvmet_req_complete(&cmd->req, NVME_SC_CONNECT_INVALID_PARAM | NVME_STATUS_DNR);
	} else if (unlikely(cmd->passthru && !nvmet_is_passthru_req(&cmd->req))) {
		/* nvmet waits for no command before it drops a passthru controller. */
		nvmet_req_complete(&cmd->req, NVME_SC_INTERNAL_PATH_ERROR);
	} else if (unlikely(nqt_takes_config_lock(cmd))) {
		nqt_run_if_it_may_wait(cmd);
	} else if (unlikely(nqt_cmd_is_reservation(cmd) && cmd->queue->info.qid)) {
		nqt_run_reservation(cmd);
	} else {
		nqt_run(cmd);
	}
}

static void nqt_start(struct nqt_cmd *cmd)
{
	u16 status = nqt_rw_prepare(cmd);

	if (unlikely(status))
		nvmet_req_complete(&cmd->req, status);
	else if (nqt_cmd_fetches(cmd))
		nqt_send(cmd, NQT_FETCH);
	else
		nqt_execute(cmd);
}

static void nqt_admit(struct nqt_cmd *cmd)
{
	struct nqt_queue *queue = cmd->queue;
	u16 status;

	cmd->proofs = 0;
	cmd->host_seen = cmd->capsule->arrived;
	nqt_capsule_read(cmd->capsule, &cmd->sqe);
	status = nqt_parse_data(&cmd->sqe, cmd->capsule->data_bytes, &cmd->data);
	trace_nqt_receive(&queue->info, &cmd->sqe, cmd->data.length);

	/* nvmet has sent the response itself if this fails. */
	if (!nq_req_init(&cmd->req, &queue->nvme_cq, &queue->nvme_sq, &nqt_fabrics_ops))
		return;
	cmd->pins_nvmet = true;
	cmd->passthru = !nvme_is_fabrics(&cmd->sqe) && nvmet_is_passthru_req(&cmd->req);

	if (unlikely(status)) {
		cmd->req.error_loc = offsetof(struct nvme_common_command, dptr);
		nvmet_req_complete(&cmd->req, status);
		return;
	}

	if (nqt_sched_admit(cmd))
		nqt_start(cmd);
}

static void nqt_take_step(struct nqt_cmd *cmd)
{
	switch (cmd->step) {
	case NQT_ADMIT:
		nqt_admit(cmd);
		break;
	case NQT_RESUME:
		if (nqt_sched_resume(cmd))
			nqt_start(cmd);
		break;
	case NQT_EXECUTE:
		nqt_execute(cmd);
		break;
	default:
		nvmet_req_complete(&cmd->req, cmd->status);
		break;
	}
}

/*
 * A host may send its next command before we have seen the last response
 * complete, so a capsule can find no free command. It stays in the inbox.
 */
static void nqt_collect(struct nqt_queue *queue, struct list_head *batch)
{
	spin_lock_irq(&queue->lock);
	list_splice_init(&queue->ready, batch);
	while (!list_empty(&queue->inbox) && queue->nr_idle) {
		struct nqt_cmd *cmd = list_first_entry(&queue->idle, struct nqt_cmd, entry);

		cmd->capsule = list_first_entry(&queue->inbox, struct nqt_capsule, entry);
		cmd->step = NQT_ADMIT;
		list_del(&cmd->capsule->entry);
		list_move_tail(&cmd->entry, batch);
		queue->nr_idle--;
	}
	spin_unlock_irq(&queue->lock);
}

static void nqt_put_back(struct nqt_queue *queue, struct list_head *batch)
{
	spin_lock_irq(&queue->lock);
	list_splice_init(batch, &queue->ready);
	nqt_exec_wake(queue);
	spin_unlock_irq(&queue->lock);
}

void nqt_exec_work(struct work_struct *work)
{
	struct nqt_queue *queue = container_of(work, struct nqt_queue, exec_work);
	unsigned long sleeps = current->nvcsw;
	struct blk_plug plug;
	LIST_HEAD(batch);

	nqt_collect(queue, &batch);

	blk_start_plug(&plug);
	while (!list_empty(&batch) && !READ_ONCE(queue->closing)) {
		struct nqt_cmd *cmd = list_first_entry(&batch, struct nqt_cmd, entry);

		list_del(&cmd->entry);
		nqt_take_step(cmd);

		/*
		 * We have had to wait for the disk's tags, and others may have
		 * been woken with us. Going on would take every tag from them.
		 */
		if (unlikely(current->nvcsw != sleeps) && !list_empty(&batch))
			nqt_put_back(queue, &batch);
	}
	blk_finish_plug(&plug);

	nqt_cmds_free(queue, &batch);
}
