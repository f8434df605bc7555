// SPDX-License-Identifier: GPL-2.0
/* The list of all queues, and the bound on those that no host has claimed yet. */
#include <linux/module.h>

#include "target.h"

#define NQT_PENDING_PEERS	8

static unsigned int max_pending = 256;
module_param(max_pending, uint, 0644);
MODULE_PARM_DESC(max_pending,
		 "Connections from one address that may be waiting for a Connect command; all addresses together get 8 times as many (default: 256)");

/* Protects both lists. CM handlers take it, and nvmet under its own locks. */
static DEFINE_MUTEX(queues_lock);
static LIST_HEAD(queues);
static LIST_HEAD(pending);

static bool nqt_same_host(const struct sockaddr_storage *a, const struct sockaddr_storage *b)
{
	if (a->ss_family != b->ss_family)
		return false;
	if (a->ss_family == AF_INET6)
		return ipv6_addr_equal(&((const struct sockaddr_in6 *)a)->sin6_addr,
				       &((const struct sockaddr_in6 *)b)->sin6_addr);
	return ((const struct sockaddr_in *)a)->sin_addr.s_addr ==
	       ((const struct sockaddr_in *)b)->sin_addr.s_addr;
}

/* Such a connection pins memory before anyone has been authenticated. */
bool nqt_registry_has_room(const struct sockaddr_storage *peer)
{
	unsigned int limit = READ_ONCE(max_pending), all = 0, own = 0;
	struct nqt_queue *queue;

	mutex_lock(&queues_lock);
	list_for_each_entry(queue, &pending, pending_entry) {
		all++;
		own += nqt_same_host(&queue->peer, peer);
	}
	mutex_unlock(&queues_lock);
	return own < limit && all / NQT_PENDING_PEERS < limit;
}

void nqt_registry_add(struct nqt_queue *queue)
{
	mutex_lock(&queues_lock);
	list_add_tail(&queue->entry, &queues);
	list_add_tail(&queue->pending_entry, &pending);
	mutex_unlock(&queues_lock);
}

void nqt_registry_connected(struct nqt_queue *queue)
{
	mutex_lock(&queues_lock);
	list_del_init(&queue->pending_entry);
	mutex_unlock(&queues_lock);
}

void nqt_registry_remove(struct nqt_queue *queue)
{
	mutex_lock(&queues_lock);
	list_del(&queue->entry);
	list_del(&queue->pending_entry);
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

void nqt_close_port_queues(struct nvmet_port *port)
{
	nqt_close_queues(port, NULL);
}

void nqt_close_ctrl_queues(struct nvmet_ctrl *ctrl)
{
	nqt_close_queues(NULL, ctrl);
}
