// SPDX-License-Identifier: GPL-2.0
/* A queue's life cycle, from the CM connect request until it is freed. */
#include "target.h"
#include "trace.h"

/* Soft RoCE in Linux 6.1 never raises IB_EVENT_QP_LAST_WQE_REACHED, so the wait needs a limit. */
#define NQT_LAST_RECEIVE_WAIT	HZ

static void nqt_connect_timeout(struct work_struct *work)
{
	struct nqt_queue *queue =
		container_of(to_delayed_work(work), struct nqt_queue, connect_timeout);
	unsigned long extension;

	/* Test both, because either one alone can be set while a Connect is being failed. */
	if (READ_ONCE(queue->installed) && READ_ONCE(queue->nvme_sq.ctrl))
		return;

	extension = nqt_pending_extension(queue);
	if (extension)
		queue_delayed_work(nqt_quick_wq, &queue->connect_timeout, extension);
	else
		nqt_queue_fail(queue, "no Connect command came");
}

static void nqt_queue_start_qos(struct nqt_queue *queue)
{
	queue->qos.hostnqn = queue->hostnqn;
	queue->qos.subsysnqn = queue->subsysnqn;
	queue->qos.link_name = queue->id->device->name;
	queue->qos.link_port = queue->id->port_num;
	queue->qos.dscp = nq_tos_dscp(queue->info.tos_asked);
	nqos_queue_start(&queue->qos);
}

/* Called when nvmet has accepted a Connect command, which identifies the host and subsystem. */
u16 nqt_queue_install(struct nvmet_sq *sq)
{
	struct nqt_queue *queue = nqt_registry_install(sq);

	if (!queue)
		return NVME_SC_CONNECT_INVALID_PARAM | NVME_STATUS_DNR;

	/*
	 * nvmet can still fail a Connect after this and accept another, so undo any
	 * earlier call.
	 */
	nq_info_unpublish(&queue->info);
	if (sq->qid)
		nqos_queue_stop(&queue->qos);
	strscpy(queue->subsysnqn, sq->ctrl->subsys->subsysnqn, sizeof(queue->subsysnqn));
	strscpy(queue->hostnqn, sq->ctrl->hostnqn, sizeof(queue->hostnqn));
	if (sq->qid)
		nqt_queue_start_qos(queue);
	return nq_info_publish(&queue->info) ? NVME_SC_INTERNAL : NVME_SC_SUCCESS;
}

/* After this returns, the device has finished with the queue and no completion handler runs. */
static void nqt_queue_disconnect(struct nqt_queue *queue)
{
	struct ib_qp_attr failed = { .qp_state = IB_QPS_ERR };

	/* A QP that never left the reset state has had nothing posted. */
	if (!queue->qp_started)
		return;

	ib_modify_qp(queue->qp, &failed, IB_QP_STATE);
	rdma_disconnect(queue->id);

	/* Sends and receives share a CQ, so draining the send queue last covers all receives. */
	if (queue->srq)
		wait_for_completion_timeout(&queue->last_receive, NQT_LAST_RECEIVE_WAIT);
	else
		ib_drain_rq(queue->qp);
	ib_drain_sq(queue->qp);
}

/*
 * Drains the QP and returns its commands to the worker, so that they drop their
 * namespace references. This cannot run on nqt_close_wq, which can be full of queues
 * that wait for a disk, or for the lock of a thread that is disabling one of those
 * namespaces.
 */
static void nqt_stop_work(struct work_struct *work)
{
	struct nqt_queue *queue = container_of(work, struct nqt_queue, stop_work);
	struct nqt_capsule *capsule, *next;

	/* The handler of the connect request may still be building the queue. */
	rdma_lock_handler(queue->id);
	rdma_unlock_handler(queue->id);

	trace_nqt_close(&queue->info, queue->fatal);
	nqos_queue_cancel(&queue->qos);
	nqt_queue_disconnect(queue);

	spin_lock_irq(&queue->lock);
	list_for_each_entry_safe(capsule, next, &queue->recv_list, entry)
		nqt_capsule_repost(queue, capsule);
	INIT_LIST_HEAD(&queue->recv_list);
	list_splice_tail_init(&queue->posted, &queue->ready);
	list_splice_tail_init(&queue->unposted, &queue->ready);
	list_splice_tail_init(&queue->liveness_waiters, &queue->ready);
	nqt_exec_wake(queue);
	spin_unlock_irq(&queue->lock);
}

/* Waits until every command of a stopped queue is free. */
static void nqt_queue_wait_for_cmds(struct nqt_queue *queue)
{
	/*
	 * From its next run on, the worker only frees the commands that it gets. That
	 * includes the held commands, which the scheduler dispatches to it.
	 */
	flush_work(&queue->exec_work);

	if (queue->fatal && queue->nvme_sq.ctrl)
		nvmet_ctrl_fatal_error(queue->nvme_sq.ctrl);
	nvmet_sq_destroy(&queue->nvme_sq);
	nvmet_cq_put(&queue->nvme_cq);

	spin_lock_irq(&queue->lock);
	wait_event_lock_irq(queue->all_free, queue->nr_free == queue->nr_cmds, queue->lock);
	spin_unlock_irq(&queue->lock);

	cancel_work_sync(&queue->exec_work);
	cancel_work_sync(&queue->post_work);
}

static void nqt_close_work(struct work_struct *work)
{
	struct nqt_queue *queue = container_of(work, struct nqt_queue, close_work);

	flush_work(&queue->stop_work);
	cancel_delayed_work_sync(&queue->connect_timeout);
	nqt_queue_wait_for_cmds(queue);
	nq_info_unpublish(&queue->info);
	nqos_queue_stop(&queue->qos);

	/* iWARP's CM has a reference to the QP for as long as the id lives. */
	rdma_destroy_id(queue->id);
	nqt_queue_free_resources(queue);
	nqt_registry_remove(queue);
	nqt_pending_remove(queue);
	kfree(queue);
}

/* On success the queue owns @id, and only nqt_queue_close() frees them. */
struct nqt_queue *nqt_queue_new(struct nvmet_port *port, struct rdma_cm_id *id,
				const struct nqt_queue_request *request)
{
	struct nqt_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL);

	if (!queue)
		return NULL;

	queue->id = id;
	queue->cpu = WORK_CPU_UNBOUND;
	queue->port = port;
	queue->peer = id->route.addr.dst_addr;
	queue->info = (struct nq_queue_info) {
		.id = id,
		.instance = -1,
		.portid = nqt_portid(port),
		.qid = request->qid,
		.kind = request->qid ? NVMEQOS_QUEUE_IO : NVMEQOS_QUEUE_ADMIN,
		.depth = request->depth,
		.subsysnqn = queue->subsysnqn,
		.hostnqn = queue->hostnqn,
		.size = &queue->size,
	};

	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->recv_list);
	INIT_LIST_HEAD(&queue->free_cmds);
	INIT_LIST_HEAD(&queue->ready);
	INIT_LIST_HEAD(&queue->unfinished);
	INIT_LIST_HEAD(&queue->unposted);
	INIT_LIST_HEAD(&queue->posted);
	INIT_LIST_HEAD(&queue->liveness_waiters);
	INIT_LIST_HEAD(&queue->link_reads);
	nqos_queue_init(&queue->qos, &nqt_qos_ops);
	INIT_WORK(&queue->exec_work, nqt_exec_work);
	INIT_WORK(&queue->post_work, nqt_send_work);
	INIT_WORK(&queue->event_work, nqt_event_work);
	INIT_WORK(&queue->stop_work, nqt_stop_work);
	INIT_WORK(&queue->close_work, nqt_close_work);
	INIT_DELAYED_WORK(&queue->connect_timeout, nqt_connect_timeout);
	init_waitqueue_head(&queue->all_free);
	init_completion(&queue->last_receive);

	if (nqt_pending_add(queue))
		goto not_counted;
	nvmet_cq_init(&queue->nvme_cq);
	if (nvmet_sq_init(&queue->nvme_sq, &queue->nvme_cq))
		goto no_sq;

	nqt_registry_add(queue);
	queue_delayed_work(nqt_quick_wq, &queue->connect_timeout, nqt_pending_timeout());
	return queue;

no_sq:
	nqt_pending_remove(queue);
not_counted:
	kfree(queue);
	return NULL;
}
