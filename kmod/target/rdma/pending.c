// SPDX-License-Identifier: GPL-2.0
/*
 * Limits the number and the lifetime of pending connections: those that a Connect
 * command has not yet installed in a controller.
 *
 * A pending connection pins memory before the host has identified itself. But hosts
 * open all of a controller's I/O queues before they send Connect on any. So each
 * controller raises the limit by the I/O queues that it may still open, and those
 * queues may wait for each other. Admin queues are counted separately.
 */
#include <linux/module.h>

#include "target.h"
#include "../../common/address.h"

#define NQT_PENDING_PEERS	8

static unsigned int max_pending = 256;
module_param(max_pending, uint, 0644);
MODULE_PARM_DESC(max_pending,
		 "Connections from one address that may be waiting for a Connect command; all addresses together get 8 times as many (default: 256)");

static unsigned int connect_timeout = 30;
module_param(connect_timeout, uint, 0644);
MODULE_PARM_DESC(connect_timeout,
		 "Seconds that a new connection has to send its Connect command (default: 30)");

struct nqt_queue_counts {
	int admin_pending;
	int io;			/* I/O queues, installed or not, until they are freed */
	int io_granted;		/* I/O queues that the controllers may have */
};

/* A host address that has queues. */
struct nqt_peer {
	struct rb_node node;
	struct sockaddr_storage addr;
	struct nqt_queue_counts counts;
	unsigned int queues;
};

/* Protects what follows, and each queue's @installed and @max_io_queues. */
static DEFINE_SPINLOCK(pending_lock);
static struct rb_root peers = RB_ROOT;
static struct nqt_queue_counts totals;
static u64 last_progress;	/* jiffies when an I/O queue was last added or installed */

static struct nqt_peer *to_nqt_peer(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct nqt_peer, node);
}

static int nqt_peer_find(const void *addr, const struct rb_node *node)
{
	return nq_address_compare(addr, &to_nqt_peer(node)->addr);
}

static int nqt_peer_order(struct rb_node *new, const struct rb_node *node)
{
	return nqt_peer_find(&to_nqt_peer(new)->addr, node);
}

/* Adds the queue to its peer's counts and to the totals, or with a @sign of -1 takes it out. */
static void nqt_pending_count(struct nqt_queue *queue, int sign)
{
	struct nqt_queue_counts *both[] = { &queue->peer_counts->counts, &totals };

	lockdep_assert_held(&pending_lock);
	for (int i = 0; i < ARRAY_SIZE(both); i++) {
		if (queue->info.qid)
			both[i]->io += sign;
		else if (queue->installed)
			both[i]->io_granted += sign * queue->max_io_queues;
		else
			both[i]->admin_pending += sign;
	}
	if (queue->info.qid && sign > 0)
		last_progress = get_jiffies_64();
}

static unsigned int nqt_nr_pending(const struct nqt_queue_counts *counts, u16 qid)
{
	return qid ? max(counts->io - counts->io_granted, 0) : counts->admin_pending;
}

bool nqt_pending_has_room(const struct sockaddr_storage *addr, u16 qid)
{
	unsigned int limit = READ_ONCE(max_pending), own, all;
	struct nqt_peer *peer;

	spin_lock(&pending_lock);
	peer = to_nqt_peer(rb_find(addr, &peers, nqt_peer_find));
	own = peer ? nqt_nr_pending(&peer->counts, qid) : 0;
	all = nqt_nr_pending(&totals, qid);
	spin_unlock(&pending_lock);
	return own < limit && all / NQT_PENDING_PEERS < limit;
}

int nqt_pending_add(struct nqt_queue *queue)
{
	struct nqt_peer *new = kzalloc(sizeof(*new), GFP_KERNEL), *known;

	if (!new)
		return -ENOMEM;
	new->addr = queue->peer;

	spin_lock(&pending_lock);
	known = to_nqt_peer(rb_find_add(&new->node, &peers, nqt_peer_order));
	queue->peer_counts = known ?: new;
	queue->peer_counts->queues++;
	nqt_pending_count(queue, 1);
	spin_unlock(&pending_lock);

	if (known)
		kfree(new);
	return 0;
}

/* nvmet can still fail the Connect after this, so a queue may be installed more than once. */
void nqt_pending_install(struct nqt_queue *queue, u16 max_io_queues)
{
	spin_lock(&pending_lock);
	nqt_pending_count(queue, -1);
	WRITE_ONCE(queue->installed, true);
	queue->max_io_queues = max_io_queues;
	nqt_pending_count(queue, 1);
	spin_unlock(&pending_lock);
}

void nqt_pending_remove(struct nqt_queue *queue)
{
	struct nqt_peer *peer = queue->peer_counts;

	spin_lock(&pending_lock);
	nqt_pending_count(queue, -1);
	if (!--peer->queues) {
		rb_erase(&peer->node, &peers);
		kfree(peer);
	}
	spin_unlock(&pending_lock);
}

/* In jiffies. */
unsigned long nqt_pending_timeout(void)
{
	return clamp(READ_ONCE(connect_timeout), 1U, 3600U) * HZ;
}

/*
 * Returns how many more jiffies a queue may wait after its timeout has expired. A NIC
 * can take 0.2 s to create a queue, and a port creates them one at a time for all its
 * hosts. So if the address has a controller, the timeout counts from the latest I/O
 * queue of any host.
 */
unsigned long nqt_pending_extension(struct nqt_queue *queue)
{
	u64 now = get_jiffies_64(), deadline = now;

	spin_lock(&pending_lock);
	if (queue->info.qid && !queue->installed && queue->peer_counts->counts.io_granted)
		deadline = last_progress + nqt_pending_timeout();
	spin_unlock(&pending_lock);
	return time_after64(deadline, now) ? deadline - now : 0;
}
