// SPDX-License-Identifier: GPL-2.0
/*
 * Finds queues by their nvmet_sq or controller ID. It uses trees because all hosts may
 * reconnect at once. Only removing a port or disconnecting a host walks every queue.
 */
#include "target.h"

/*
 * Protects both trees, and an installed queue's info.cntlid. It is taken in CM
 * handlers, and inside nvmet's locks.
 */
static DEFINE_MUTEX(queues_lock);
static struct rb_root queues_by_sq = RB_ROOT;
static struct rb_root queues_by_cntlid = RB_ROOT;	/* ties are sorted by queue ID */

static int nqt_sq_find(const void *sq, const struct rb_node *node)
{
	const void *own = &rb_entry(node, struct nqt_queue, by_sq)->nvme_sq;

	return (sq > own) - (sq < own);
}

static bool nqt_sq_is_before(struct rb_node *new, const struct rb_node *node)
{
	return nqt_sq_find(&rb_entry(new, struct nqt_queue, by_sq)->nvme_sq, node) < 0;
}

static int nqt_cntlid_find(const void *cntlid, const struct rb_node *node)
{
	return *(const u16 *)cntlid - rb_entry(node, struct nqt_queue, by_cntlid)->info.cntlid;
}

static bool nqt_cntlid_is_before(struct rb_node *new, const struct rb_node *node)
{
	const struct nq_queue_info *a = &rb_entry(new, struct nqt_queue, by_cntlid)->info;
	const struct nq_queue_info *b = &rb_entry(node, struct nqt_queue, by_cntlid)->info;

	return a->cntlid != b->cntlid ? a->cntlid < b->cntlid : a->qid < b->qid;
}

void nqt_registry_add(struct nqt_queue *queue)
{
	mutex_lock(&queues_lock);
	rb_add(&queue->by_sq, &queues_by_sq, nqt_sq_is_before);
	mutex_unlock(&queues_lock);
}

static void nqt_mark_installed(struct nqt_queue *queue, struct nvmet_ctrl *ctrl)
{
	if (queue->installed)
		rb_erase(&queue->by_cntlid, &queues_by_cntlid);
	WRITE_ONCE(queue->info.cntlid, ctrl->cntlid);
	rb_add(&queue->by_cntlid, &queues_by_cntlid, nqt_cntlid_is_before);
	nqt_pending_install(queue, ctrl->subsys->max_qid);
}

/*
 * Marks the queue of @sq as installed and returns it, or returns NULL. @sq may not be
 * ours: nvmet calls the controller's transport, whichever transport the queue belongs
 * to.
 */
struct nqt_queue *nqt_registry_install(struct nvmet_sq *sq)
{
	struct nqt_queue *queue = NULL;

	mutex_lock(&queues_lock);
	/*
	 * The mark policy and the queue's resources depend on the CM request's queue
	 * ID, so the Connect command's must match it.
	 */
	if (rb_find(sq, &queues_by_sq, nqt_sq_find) && to_nqt_queue(sq)->info.qid == sq->qid) {
		queue = to_nqt_queue(sq);
		nqt_mark_installed(queue, sq->ctrl);
	}
	mutex_unlock(&queues_lock);
	return queue;
}

/* Returns true if the controller's admin queue is one of ours. */
bool nqt_registry_has_controller(u16 cntlid)
{
	struct rb_node *node;
	bool found = false;

	mutex_lock(&queues_lock);
	rb_for_each(node, &cntlid, &queues_by_cntlid, nqt_cntlid_find) {
		struct nqt_queue *queue = rb_entry(node, struct nqt_queue, by_cntlid);

		if (queue->info.qid)
			break;
		found |= !!READ_ONCE(queue->nvme_sq.ctrl);
	}
	mutex_unlock(&queues_lock);
	return found;
}

void nqt_registry_remove(struct nqt_queue *queue)
{
	mutex_lock(&queues_lock);
	rb_erase(&queue->by_sq, &queues_by_sq);
	if (queue->installed)
		rb_erase(&queue->by_cntlid, &queues_by_cntlid);
	mutex_unlock(&queues_lock);
}

static void nqt_await_closing(struct work_struct *work)
{
	flush_workqueue(nqt_close_wq);
}

/*
 * Closes a port's queues, and makes a flush of nvmet_wq wait until they are freed. The
 * closing itself cannot run on nvmet_wq: the queues could fill it while they wait for
 * commands that nvmet runs there.
 */
void nqt_close_port_queues(struct nvmet_port *port)
{
	static DECLARE_WORK(await_work, nqt_await_closing);
	struct nqt_queue *queue, *next;

	mutex_lock(&queues_lock);
	rbtree_postorder_for_each_entry_safe(queue, next, &queues_by_sq, by_sq)
		if (queue->port == port)
			nqt_queue_close(queue, false);
	mutex_unlock(&queues_lock);
	queue_work(nvmet_wq, &await_work);
}

void nqt_close_ctrl_queues(struct nvmet_ctrl *ctrl)
{
	struct rb_node *node;

	mutex_lock(&queues_lock);
	rb_for_each(node, &ctrl->cntlid, &queues_by_cntlid, nqt_cntlid_find) {
		struct nqt_queue *queue = rb_entry(node, struct nqt_queue, by_cntlid);

		if (READ_ONCE(queue->nvme_sq.ctrl) == ctrl)
			nqt_queue_close(queue, false);
	}
	mutex_unlock(&queues_lock);
}

/* Returns true if the host had any queues. */
bool nqt_close_host_queues(const char *hostnqn)
{
	struct nqt_queue *queue, *next;
	bool found = false;

	mutex_lock(&queues_lock);
	rbtree_postorder_for_each_entry_safe(queue, next, &queues_by_cntlid, by_cntlid) {
		if (strcmp(queue->hostnqn, hostnqn))
			continue;
		nqt_queue_close(queue, false);
		found = true;
	}
	mutex_unlock(&queues_lock);
	return found;
}
