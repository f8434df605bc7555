// SPDX-License-Identifier: GPL-2.0
/* The list of all queues, and the bound on those that no host has claimed yet. */
#include <linux/module.h>

#include "target.h"
#include "../common/address.h"

#define NQT_PENDING_PEERS	8

static unsigned int max_pending = 256;
module_param(max_pending, uint, 0644);
MODULE_PARM_DESC(max_pending,
		 "Connections from one address that may be waiting for a Connect command; all addresses together get 8 times as many (default: 256)");

/* Protects the list, and the claims. CM handlers take it, and nvmet under its locks. */
static DEFINE_MUTEX(queues_lock);
static LIST_HEAD(queues);

/*
 * A pending connection pins memory before anyone has said who they are. Hosts
 * open all of a controller's I/O queues before they send Connect on any, so each
 * controller makes room for those that it has yet to get. Admin queues count apart.
 */
bool nqt_registry_has_room(const struct sockaddr_storage *peer, u16 qid)
{
	unsigned int limit = READ_ONCE(max_pending);
	int all = 0, own = 0;
	struct nqt_queue *queue;

	mutex_lock(&queues_lock);
	list_for_each_entry(queue, &queues, entry) {
		int count;

		if (!qid)
			count = !queue->info.qid && !queue->claimed;
		else
			count = queue->info.qid ? 1 : -queue->max_io_queues;
		all += count;
		if (nq_address_matches(&queue->peer, peer))
			own += count;
	}
	mutex_unlock(&queues_lock);
	return max(own, 0) < limit && max(all, 0) / NQT_PENDING_PEERS < limit;
}

void nqt_registry_add(struct nqt_queue *queue)
{
	mutex_lock(&queues_lock);
	list_add_tail(&queue->entry, &queues);
	mutex_unlock(&queues_lock);
}

/*
 * The queue of @sq, which is no longer pending, or NULL. nvmet asks the
 * controller's transport to install a queue, whichever transport it came by.
 */
struct nqt_queue *nqt_registry_claim(struct nvmet_sq *sq)
{
	struct nqt_queue *queue, *found = NULL;

	mutex_lock(&queues_lock);
	list_for_each_entry(queue, &queues, entry)
		if (&queue->nvme_sq == sq)
			found = queue;
	/* The mark policy, and much else, went by what the CM request said. */
	if (found && found->info.qid != sq->qid)
		found = NULL;
	if (found) {
		WRITE_ONCE(found->claimed, true);
		found->max_io_queues = sq->ctrl->subsys->max_qid;
	}
	mutex_unlock(&queues_lock);
	return found;
}

/* Whether the controller's admin queue is one of ours. */
bool nqt_registry_has_controller(u16 cntlid)
{
	struct nqt_queue *queue;
	bool found = false;

	mutex_lock(&queues_lock);
	list_for_each_entry(queue, &queues, entry)
		found |= !queue->info.qid && READ_ONCE(queue->nvme_sq.ctrl) &&
			 READ_ONCE(queue->info.cntlid) == cntlid;
	mutex_unlock(&queues_lock);
	return found;
}

void nqt_registry_remove(struct nqt_queue *queue)
{
	mutex_lock(&queues_lock);
	list_del(&queue->entry);
	mutex_unlock(&queues_lock);
}

static void nqt_close_queues(struct nvmet_port *port, struct nvmet_ctrl *ctrl)
{
	struct nqt_queue *queue;

	mutex_lock(&queues_lock);
	list_for_each_entry(queue, &queues, entry)
		if (ctrl ? READ_ONCE(queue->nvme_sq.ctrl) == ctrl : queue->port == port)
			nqt_queue_close(queue, false);
	mutex_unlock(&queues_lock);
}

static void nqt_await_closing(struct work_struct *work)
{
	flush_workqueue(nqt_close_wq);
}

/*
 * A flush of nvmet_wq then waits until they are gone. They do not close there:
 * they could fill it, while they wait for commands that nvmet runs on it.
 */
void nqt_close_port_queues(struct nvmet_port *port)
{
	static DECLARE_WORK(await_work, nqt_await_closing);

	nqt_close_queues(port, NULL);
	queue_work(nvmet_wq, &await_work);
}

void nqt_close_ctrl_queues(struct nvmet_ctrl *ctrl)
{
	nqt_close_queues(NULL, ctrl);
}
