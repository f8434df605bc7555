// SPDX-License-Identifier: GPL-2.0
/* A queue's worker: it takes commands from their capsules to nvmet's backends. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/blkdev.h>

#include "target.h"
#include "trace.h"

/* This is a quarter of the workers that each of our workqueues may have on one CPU. */
#define NQT_MAX_LOCK_WAITERS	128

const struct nvmet_fabrics_ops *nqt_transport;

/* nvmet would attach one of our I/O queues to a controller of any other transport. */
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
 * Runs a command that can block on one of nvmet's locks. A thread that disables a
 * namespace holds the configuration lock until the namespace's commands have completed.
 * Those commands and keep-alives need workers, so the number of workers that block here
 * is limited.
 */
static void nqt_run_blocking_cmd(struct nqt_cmd *cmd)
{
	static atomic_t waiters;

	/*
	 * An earlier Connect has succeeded meanwhile, so I/O commands that the lock's
	 * holder waits for may need this worker. Do not block it.
	 */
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
	nqt_run_blocking_cmd(container_of(work, struct nqt_cmd, reservation_work));
}

/*
 * Preempt and Abort holds the namespace's reservation lock until the preempted host's
 * commands have completed. Those need their queue's worker, which therefore must not
 * block on that lock, as it would when two hosts fence each other. So reservation
 * commands run in a separate work item.
 */
static void nqt_run_reservation(struct nqt_cmd *cmd)
{
	INIT_WORK(&cmd->reservation_work, nqt_reservation_work);
	queue_work(nqt_disk_wq, &cmd->reservation_work);
}

static void nqt_start(struct nqt_cmd *cmd);

/*
 * A busy siw host answers a zero-length RDMA READ incorrectly. So on iWARP, a command
 * with a keyed SGL checks liveness by fetching its data again.
 */
static void nqt_check_liveness(struct nqt_cmd *cmd)
{
	cmd->liveness_checks++;
	if (nqt_on_iwarp(cmd->queue) && nqt_cmd_fetches(cmd)) {
		nqt_rw_release(cmd);
		nqt_start(cmd);
	} else if (nqt_liveness_begin(cmd)) {
		nqt_send(cmd, NQT_CHECK_LIVENESS);
	}
}

static void nqt_execute(struct nqt_cmd *cmd)
{
	if (unlikely(nqt_needs_liveness_check(cmd))) {
		nqt_check_liveness(cmd);
		return;
	}
	if (nqt_cmd_has_waited(cmd) && !nqt_recheck(cmd))
		return;
	if (unlikely(!cmd->queue->info.qid) && nqt_ns_list_defer(cmd))
		return;

	if (unlikely(nqt_joins_foreign_controller(cmd))) {
		cmd->req.cqe->result.u32 = IPO_IATTR_CONNECT_DATA(cntlid);
		nvmet_req_complete(&cmd->req, NVME_SC_CONNECT_INVALID_PARAM | NVME_STATUS_DNR);
	} else if (unlikely(cmd->passthru && !nvmet_is_passthru_req(&cmd->req))) {
		/* nvmet releases a passthru controller without waiting for its commands. */
		nvmet_req_complete(&cmd->req, NVME_SC_INTERNAL_PATH_ERROR);
	} else if (unlikely(nqt_takes_config_lock(cmd))) {
		nqt_run_blocking_cmd(cmd);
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

/* Parses the capsule and calls nvmet_req_init(). Returns false if the command was answered. */
static bool nqt_init_request(struct nqt_cmd *cmd)
{
	struct nqt_queue *queue = cmd->queue;
	u16 status;

	cmd->held = false;
	cmd->liveness_checks = 0;
	cmd->ns_list_retries = 0;
	cmd->host_seen_at = cmd->capsule->arrived;
	nqt_capsule_read(cmd->capsule, &cmd->sqe);
	status = nqt_parse_data(&cmd->sqe, cmd->capsule->data_bytes, &cmd->data);
	trace_nqt_receive(&queue->info, &cmd->sqe, cmd->data.length);

	/* nvmet has sent the response itself if this fails. */
	if (!nq_req_init(&cmd->req, &queue->nvme_cq, &queue->nvme_sq, nqt_transport))
		return false;
	cmd->has_nvmet_refs = true;
	cmd->passthru = !nvme_is_fabrics(&cmd->sqe) && nvmet_is_passthru_req(&cmd->req);

	if (unlikely(status)) {
		cmd->req.error_loc = offsetof(struct nvme_common_command, dptr);
		nvmet_req_complete(&cmd->req, status);
	}
	return !status;
}

/* A held command can only be dispatched to this worker, so it is still safe to access. */
static void nqt_submit(struct nqos_cmd **batch, unsigned int count, struct list_head *runnable)
{
	u32 passed = count ? nqos_submit(batch, count) : 0;

	for (unsigned int i = 0; i < count; i++) {
		struct nqt_cmd *cmd = nqt_cmd_of(batch[i]);

		if (passed & BIT(i)) {
			cmd->step = NQT_START;
			list_add_tail(&cmd->entry, runnable);
		} else {
			cmd->held = true;
			trace_nqt_hold(&cmd->queue->info, &cmd->sqe, cmd->data.length);
		}
	}
}

/*
 * Passes a batch of @cmds through nvmet_req_init() and the scheduler, and moves those
 * that may proceed to @runnable. An admin or fabrics command ends the batch, because it
 * can block on nvmet's lock, whose holder waits for the commands that are already
 * initialised.
 */
static void nqt_schedule(struct list_head *cmds, struct list_head *runnable)
{
	struct nqos_cmd *batch[NQOS_BATCH];
	struct nqt_cmd *cmd, *last = NULL;
	unsigned int count = 0;

	while (!list_empty(cmds) && count < NQOS_BATCH && !last) {
		cmd = list_first_entry(cmds, struct nqt_cmd, entry);
		list_del(&cmd->entry);

		if (cmd->step == NQT_RESUME) {
			if (!nqt_end_if_stale(cmd))
				batch[count++] = &cmd->qos;
		} else if (cmd->step != NQT_INIT) {
			list_add_tail(&cmd->entry, runnable);
		} else if (!nqt_init_request(cmd)) {
			continue;
		} else if (cmd->queue->info.qid && !nvme_is_fabrics(&cmd->sqe)) {
			nqt_fill_qos_cmd(cmd);
			batch[count++] = &cmd->qos;
		} else {
			last = cmd;
		}
	}

	nqt_submit(batch, count, runnable);
	if (last) {
		last->step = NQT_START;
		list_add_tail(&last->entry, runnable);
	}
}

static void nqt_run_step(struct nqt_cmd *cmd)
{
	if (cmd->step == NQT_START)
		nqt_start(cmd);
	else if (cmd->step == NQT_EXECUTE)
		nqt_execute(cmd);
	else
		nvmet_req_complete(&cmd->req, cmd->status);
}

/*
 * Collects the worker's next commands. A host may send a command before we have seen
 * the previous response complete, so there may be no free command for a capsule. It
 * then stays on recv_list.
 *
 * Commands that the scheduler has released go last. They may have to wait for the
 * disk's tags, and a new command that passes the scheduler at once should overtake
 * them. Those that the previous run left go first, so none is overtaken for ever.
 */
static void nqt_collect_cmds(struct nqt_queue *queue, struct list_head *batch)
{
	struct nqt_cmd *cmd, *next;
	LIST_HEAD(arrived);

	spin_lock_irq(&queue->lock);
	list_splice_init(&queue->ready, batch);
	while (!list_empty(&queue->recv_list) && queue->nr_free) {
		cmd = list_first_entry(&queue->free_cmds, struct nqt_cmd, entry);
		cmd->capsule = list_first_entry(&queue->recv_list, struct nqt_capsule, entry);
		cmd->step = NQT_INIT;
		list_del(&cmd->capsule->entry);
		list_move_tail(&cmd->entry, &arrived);
		queue->nr_free--;
	}
	spin_unlock_irq(&queue->lock);

	list_for_each_entry_safe(cmd, next, batch, entry)
		if (cmd->step == NQT_RESUME)
			list_move_tail(&cmd->entry, &arrived);
	list_splice_tail(&arrived, batch);
	list_splice_init(&queue->unfinished, batch);
}

static void nqt_requeue_cmds(struct nqt_queue *queue, struct list_head *batch)
{
	list_splice_init(batch, &queue->unfinished);
	spin_lock_irq(&queue->lock);
	nqt_exec_wake(queue);
	spin_unlock_irq(&queue->lock);
}

/*
 * The worker requeues itself when jiffies changes. If it had to wait for a disk's tags,
 * other workers were woken with it, and by continuing it would take all the tags.
 */
void nqt_exec_work(struct work_struct *work)
{
	struct nqt_queue *queue = container_of(work, struct nqt_queue, exec_work);
	unsigned long began = jiffies;
	struct blk_plug plug;
	LIST_HEAD(runnable);
	LIST_HEAD(cmds);

	nqt_collect_cmds(queue, &cmds);

	blk_start_plug(&plug);
	while (!READ_ONCE(queue->closing)) {
		struct nqt_cmd *cmd = list_first_entry_or_null(&runnable, struct nqt_cmd, entry);

		if (!cmd && list_empty(&cmds))
			break;
		if (!cmd) {
			nqt_schedule(&cmds, &runnable);
			continue;
		}

		list_del(&cmd->entry);
		nqt_run_step(cmd);
		if (unlikely(time_is_before_jiffies(began)))
			break;
	}
	blk_finish_plug(&plug);

	list_splice(&runnable, &cmds);
	if (READ_ONCE(queue->closing))
		nqt_cmds_free(queue, &cmds);
	else if (!list_empty(&cmds))
		nqt_requeue_cmds(queue, &cmds);
}
