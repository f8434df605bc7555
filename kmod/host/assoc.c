// SPDX-License-Identifier: GPL-2.0
/* Sets up and tears down an association: all of a controller's connections together. */
#include <linux/crash_dump.h>

#include "host.h"

#define NQH_SGLS_KEYED		BIT(2)

/* The core's workqueues cannot be used: they can be full of resets that wait for this work. */
struct workqueue_struct *nqh_connect_wq;

/* Opens the connection for @qid and sends its Connect command. */
static int nqh_queue_up(struct nqh_ctrl *ctrl, unsigned int qid,
			enum nvmeqos_queue_kind kind)
{
	struct nqh_conn *conn = nqh_conn_open(ctrl, qid, kind);
	struct nvme_ctrl *nvme = &ctrl->nvme;
	int err;

	if (IS_ERR(conn))
		return PTR_ERR(conn);

	/* From here on, nqh_assoc_down() frees the connection. */
	mutex_lock(&ctrl->conns_lock);
	err = nqh_io_post_recvs(conn);
	rcu_assign_pointer(ctrl->queues[qid].conn, conn);
	mutex_unlock(&ctrl->conns_lock);
	if (err)
		return err;

	/* If abort_work ran before the connection was added, it has not stopped it. */
	if (test_bit(NQH_FAILED, &ctrl->flags))
		return -ECONNRESET;

	if (!nvme->admin_tagset) {
		nvme->numa_node = ibdev_to_node(conn->device);
		err = nvme_alloc_admin_tag_set(nvme, &ctrl->admin_tags,
					       &nqh_admin_mq_ops,
					       sizeof(struct nqh_request));
		if (err)
			return err;
	}

	err = qid ? nvmf_connect_io_queue(nvme, qid) : nvmf_connect_admin_queue(nvme);
	if (err == -EXDEV)
		dev_err(nvme->device,
			"queue %u: all its CPUs are isolated or offline; lower nr_io_queues\n",
			qid);
	else if (err)
		dev_info(nvme->device, "queue %u: Connect failed: %d\n", qid, err);
	if (err)
		return err;
	conn->info.cntlid = nvme->cntlid;
	return nq_info_publish(&conn->info);
}

/* Allows all commands on the connections that have been established so far. */
static int nqh_assoc_make_ready(struct nqh_ctrl *ctrl)
{
	mutex_lock(&ctrl->conns_lock);
	for (unsigned int qid = 0; qid < ctrl->max_queues; qid++) {
		struct nqh_conn *conn = nqh_ctrl_conn(ctrl, qid);

		if (conn && conn->state == NQH_CONN_OPEN)
			WRITE_ONCE(conn->state, NQH_CONN_READY);
	}
	mutex_unlock(&ctrl->conns_lock);
	return test_bit(NQH_FAILED, &ctrl->flags) ? -ECONNRESET : 0;
}

static int nqh_admin_up(struct nqh_ctrl *ctrl)
{
	struct nvme_ctrl *nvme = &ctrl->nvme;
	struct ib_device *device;
	unsigned int segments;
	int err;

	err = nqh_queue_up(ctrl, 0, NVMEQOS_QUEUE_ADMIN) ?:
	      nvme_enable_ctrl(nvme) ?:
	      nqh_assoc_make_ready(ctrl);
	if (err)
		return err;

	/* A buffer that is not page-aligned spans one more page. */
	device = nqh_ctrl_conn(ctrl, 0)->device;
	segments = nqh_max_mr_pages(device) - 1;
	nvme->max_segments = segments;
	nvme->max_integrity_segments = nq_device_has_pi(device) ? segments : 0;
	nvme->max_hw_sectors = segments * (NVME_CTRL_PAGE_SIZE / SECTOR_SIZE);
	assign_bit(NQH_P2P_DMA, &ctrl->flags, ib_dma_pci_p2p_dma_supported(device));

	return nvme_init_ctrl_finish(nvme, false);
}

/* Checks that we support what the controller reported in Identify, and limits the queue size. */
static int nqh_check_controller(struct nqh_ctrl *ctrl)
{
	struct nvme_ctrl *nvme = &ctrl->nvme;
	unsigned int depth = nvme->sqsize + 1;
	const char *fault = NULL;

	depth = min_t(unsigned int, depth, NVME_RDMA_MAX_QUEUE_SIZE);
	depth = min_not_zero(depth, (unsigned int)nvme->maxcmd);
	if (nvme->max_integrity_segments)
		depth = min_t(unsigned int, depth, NVME_RDMA_MAX_METADATA_QUEUE_SIZE);

	if (!(nvme->sgls & NQH_SGLS_KEYED))
		fault = "does not take keyed SGLs";
	else if (nvme->icdoff)
		fault = "wants in-capsule data at an offset";
	else if (nvme->queue_count > 1 && depth < 3)
		fault = "has no room for commands in its I/O queues";
	if (fault) {
		dev_err(nvme->device, "the controller %s\n", fault);
		return -EOPNOTSUPP;
	}

	if (depth < nvme->opts->queue_size && nvme->queue_count > 1)
		dev_info(nvme->device, "queue_size %zu reduced to %u\n",
			 nvme->opts->queue_size, depth);
	nvme->sqsize = depth - 1;
	return 0;
}

static enum nvmeqos_queue_kind nqh_queue_kind(const u32 *io_queues, unsigned int qid)
{
	if (qid <= io_queues[HCTX_TYPE_DEFAULT])
		return NVMEQOS_QUEUE_IO;
	if (qid <= io_queues[HCTX_TYPE_DEFAULT] + io_queues[HCTX_TYPE_READ])
		return NVMEQOS_QUEUE_READ;
	return NVMEQOS_QUEUE_POLL;
}

void nqh_io_queue_connect_work(struct work_struct *work)
{
	struct nqh_queue *queue = container_of(work, struct nqh_queue, connect_work);
	struct nqh_ctrl *ctrl = queue->ctrl;
	unsigned int qid = queue - ctrl->queues;

	if (!READ_ONCE(ctrl->connect_error)) {
		int err = nqh_queue_up(ctrl, qid, nqh_queue_kind(ctrl->io_queues, qid));

		cmpxchg(&ctrl->connect_error, 0, err);
	}
	if (atomic_dec_and_test(&ctrl->connecting))
		wake_up_all(&ctrl->nvme.state_wq);
}

/* Connects in parallel the I/O queues that are granted, mapped to an online CPU and not yet up. */
static int nqh_io_queues_up(struct nqh_ctrl *ctrl, unsigned int granted)
{
	unsigned int last = min(granted, ctrl->io_tags.nr_hw_queues);
	unsigned int qid;
	int err;

	for (qid = 1; qid <= last; qid++) {
		struct nqh_conn *conn = nqh_ctrl_conn(ctrl, qid);

		/* If the queue has changed its type, nqh_ctrl_connect() starts again. */
		if (conn && conn->info.kind != nqh_queue_kind(ctrl->io_queues, qid))
			return -ERESTART;
	}

	ctrl->connect_error = 0;
	for (qid = 1; qid <= last; qid++) {
		if (nqh_ctrl_conn(ctrl, qid) || !nqh_queue_has_online_cpu(ctrl, qid))
			continue;
		atomic_inc(&ctrl->connecting);
		queue_work(nqh_connect_wq, &ctrl->queues[qid].connect_work);
	}

	/* The work items receive no signals, so we must cancel them if we receive one. */
	err = wait_event_interruptible(ctrl->nvme.state_wq, !atomic_read(&ctrl->connecting));
	if (err)
		nqh_ctrl_fail(ctrl);
	for (qid = 1; qid <= last; qid++)
		flush_work(&ctrl->queues[qid].connect_work);

	return err ?: ctrl->connect_error ?: nqh_assoc_make_ready(ctrl);
}

static bool nqh_all_io_queues_are_up(struct nqh_ctrl *ctrl)
{
	for (unsigned int qid = 1; qid < ctrl->nvme.queue_count; qid++)
		if (!nqh_ctrl_conn(ctrl, qid))
			return false;
	return true;
}

static bool nqh_has_surplus_queue(struct nqh_ctrl *ctrl)
{
	for (unsigned int qid = ctrl->nvme.queue_count; qid < ctrl->max_queues; qid++)
		if (nqh_ctrl_conn(ctrl, qid))
			return true;
	return false;
}

static int nqh_io_up(struct nqh_ctrl *ctrl)
{
	struct nvme_ctrl *nvme = &ctrl->nvme;
	u32 io_queues[HCTX_MAX_TYPES] = {};
	int wanted, granted, err;

	/* A kdump kernel has little memory, and blk-mq may allow it only one queue. */
	wanted = is_kdump_kernel() ? 1 : nvmf_nr_io_queues(nvme->opts);

	/* Requests may be waiting on any of the old queues, even if we now want fewer. */
	granted = max_t(int, wanted, ctrl->io_tags.nr_hw_queues);
	err = nvme_set_queue_count(nvme, &granted);
	if (err)
		return err;
	if (!granted) {
		dev_err(nvme->device, "the controller grants no I/O queue\n");
		return -ENOSPC;
	}
	nvmf_set_io_queues(nvme->opts, min(wanted, granted), io_queues);
	/* In older kernels that goes by the CPUs that were online at the first connect. */
	for (int type = 0; type < HCTX_MAX_TYPES; type++)
		io_queues[type] = min(io_queues[type], num_online_cpus());
	nvme->queue_count = 1 + io_queues[HCTX_TYPE_DEFAULT] + io_queues[HCTX_TYPE_READ] +
			    io_queues[HCTX_TYPE_POLL];

	if (!nvme->tagset) {
		memcpy(ctrl->io_queues, io_queues, sizeof(io_queues));
		err = nvme_alloc_io_tag_set(nvme, &ctrl->io_tags, &nqh_io_mq_ops,
					    nvme->opts->nr_poll_queues ?
					    HCTX_MAX_TYPES : HCTX_TYPE_POLL,
					    sizeof(struct nqh_request));
		if (err)
			return err;
	}

	err = nqh_io_queues_up(ctrl, granted);
	if (err)
		return err;
	if (nqh_all_io_queues_are_up(ctrl) &&
	    !memcmp(io_queues, ctrl->io_queues, sizeof(io_queues)))
		return 0;

	err = nqh_change_io_queues(ctrl, io_queues);
	if (err)
		return err;
	if (nqh_has_surplus_queue(ctrl))
		return -ERESTART;

	err = nqh_io_queues_up(ctrl, granted);
	if (!err && !nqh_all_io_queues_are_up(ctrl)) {
		dev_err(nvme->device, "a CPU went offline while its I/O queue was connecting\n");
		err = -EXDEV;
	}
	return err;
}

/* After a failure, the caller must call nqh_assoc_down(). */
int nqh_assoc_up(struct nqh_ctrl *ctrl)
{
	struct nqh_marks marks;
	int err;

	clear_bit(NQH_DEVICE_GONE, &ctrl->flags);
	nqh_rules_lookup(ctrl->nvme.opts->subsysnqn, &ctrl->target_addr, &marks);
	nqh_marks_resolve(&marks, ctrl->requested_tos);
	ctrl->marks = marks;

	err = nqh_admin_up(ctrl) ?: nqh_check_controller(ctrl);
	if (!err && ctrl->nvme.queue_count > 1)
		err = nqh_io_up(ctrl);
	return err;
}

void nqh_assoc_down(struct nqh_ctrl *ctrl)
{
	struct nvme_ctrl *nvme = &ctrl->nvme;
	struct blk_mq_tag_set *sets[] = { nvme->admin_tagset, nvme->tagset };
	struct nqh_conn *conn, *next;
	LIST_HEAD(removed);
	int i;

	mutex_lock(&ctrl->conns_lock);
	nqh_assoc_stop(ctrl, 0);
	for (i = 0; i < ARRAY_SIZE(sets) && sets[i]; i++)
		blk_mq_tagset_busy_iter(sets[i], nqh_cancel_dropped, nvme);
	mutex_unlock(&ctrl->conns_lock);

	/*
	 * Wait without the lock: a flush request cannot complete while its timeout
	 * handler is waiting for it.
	 */
	for (i = 0; i < ARRAY_SIZE(sets) && sets[i]; i++)
		blk_mq_tagset_wait_completed_request(sets[i]);

	mutex_lock(&ctrl->conns_lock);
	for (unsigned int qid = 0; qid < ctrl->max_queues; qid++) {
		conn = nqh_ctrl_conn(ctrl, qid);
		RCU_INIT_POINTER(ctrl->queues[qid].conn, NULL);
		if (conn)
			list_add(&conn->removed, &removed);
	}
	mutex_unlock(&ctrl->conns_lock);

	if (!list_empty(&removed))
		synchronize_rcu_expedited();
	list_for_each_entry_safe(conn, next, &removed, removed)
		nqh_conn_free(conn);

	/* With no connection left, nothing can queue abort_work or rearm the keep-alive. */
	nvme_stop_keep_alive(nvme);
	cancel_work_sync(&ctrl->abort_work);
	clear_bit(NQH_FAILED, &ctrl->flags);
}
