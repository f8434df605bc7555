// SPDX-License-Identifier: GPL-2.0
/*
 * The gates of the disks and links in use, and the periodic sweep. A gate is
 * made by the first command that needs it, and freed by the sweep once idle.
 */
#include "class.h"
#include "sched.h"
#include "trace.h"

struct nqt_share {
	struct hlist_node hash;
	const void *resource;		/* only ever compared */
	u32 lane;			/* 0 for a disk */
	spinlock_t lock;		/* @gate, its tickets, and @gone */
	bool gone;
	struct nqt_gate gate;
	struct rcu_head rcu;
};

struct nqt_share_sweep {
	struct nqt_sweep sweep;
	struct list_head *released;
};

/* Protects changes to the table, which is read under RCU, and to the count. */
static DEFINE_SPINLOCK(shares_lock);
static DEFINE_HASHTABLE(shares, 8);
static unsigned int nr_disks;

static void nqt_sweep_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(sweep_work, nqt_sweep_work);

void nqt_sweep_soon(void)
{
	/*
	 * No barrier is needed to look first: the sweep takes the lock that our
	 * caller holds, so it either sees the caller's work, or is seen to be over.
	 */
	if (!delayed_work_pending(&sweep_work))
		queue_delayed_work(nqt_quick_wq, &sweep_work, nsecs_to_jiffies(NQT_SWEEP_NS));
}

static struct nqt_share *nqt_share_find(const void *resource, u32 lane)
{
	struct nqt_share *share;

	hash_for_each_possible_rcu(shares, share, hash, (uintptr_t)resource)
		if (share->resource == resource && share->lane == lane && !READ_ONCE(share->gone))
			return share;
	return NULL;
}

static struct nqt_share *nqt_share_make(const void *resource, u32 lane)
{
	struct nqt_share *share;
	unsigned long flags;

	spin_lock_irqsave(&shares_lock, flags);
	share = nqt_share_find(resource, lane);
	if (!share) {
		share = kzalloc(sizeof(*share), GFP_ATOMIC | __GFP_NOWARN);
		if (share) {
			share->resource = resource;
			share->lane = lane;
			spin_lock_init(&share->lock);
			nqt_gate_init(&share->gate, lane);
			hash_add_rcu(shares, &share->hash, (uintptr_t)resource);
			WRITE_ONCE(nr_disks, nr_disks + !lane);
			queue_delayed_work(nqt_quick_wq, &sweep_work,
					   nsecs_to_jiffies(NQT_SWEEP_NS));
		}
	}
	spin_unlock_irqrestore(&shares_lock, flags);
	return share;
}

/* A link's gate has work only between disks, so with one disk it can be left out. */
bool nqt_links_are_shared(void)
{
	return READ_ONCE(nr_disks) > 1;
}

static struct nqt_turn *to_turn(struct nqt_ticket *ticket)
{
	return container_of(ticket, struct nqt_turn, ticket);
}

/* Moves the commands that may go to @released, all but @own. True if that may. */
static bool nqt_share_run(struct nqt_share *share, struct nqt_turn *own, u64 now,
			  struct list_head *released)
{
	struct nqt_ticket *ticket;
	bool passed = false;

	while ((ticket = nqt_gate_next(&share->gate, now))) {
		struct nqt_turn *turn = to_turn(ticket);

		turn->cmd->qos.stage++;
		if (turn == own)
			passed = true;
		else
			list_add_tail(&turn->cmd->entry, released);
	}
	return passed;
}

/*
 * False if @cmd is held. It then comes back through nqt_sched_deliver(). With
 * no memory for a gate, or with one that has just gone idle, it goes unshared.
 */
bool nqt_share_pass(struct nqt_cmd *cmd, struct nqt_turn *turn, const void *resource,
		    u32 lane, u64 now)
{
	struct nqt_share *share;
	unsigned long flags;
	LIST_HEAD(released);
	bool passed = true;

	rcu_read_lock();
	share = nqt_share_find(resource, lane) ?: nqt_share_make(resource, lane);
	if (likely(share)) {
		spin_lock_irqsave(&share->lock, flags);
		if (likely(!share->gone && !nqt_gate_add(&share->gate, &turn->ticket, now))) {
			turn->cmd = cmd;
			turn->share = share;
			passed = nqt_share_run(share, turn, now, &released);
		}
		if (!passed)
			nqt_sched_hold(cmd, now);
		spin_unlock_irqrestore(&share->lock, flags);
	}
	rcu_read_unlock();

	nqt_sched_deliver(&released);
	return passed;
}

/* Ends the turn, if the command has one. Its ticket keeps the gate in being. */
void nqt_share_done(struct nqt_turn *turn, bool served)
{
	struct nqt_share *share = turn->share;
	unsigned long flags;
	LIST_HEAD(released);
	u32 round_id;
	u64 now;

	if (!share)
		return;
	turn->share = NULL;
	now = ktime_get_ns();

	spin_lock_irqsave(&share->lock, flags);
	round_id = share->gate.window.round_id;
	nqt_gate_done(&share->gate, &turn->ticket, served, now);
	if (share->gate.window.round_id != round_id)
		trace_nqt_window(share->resource, share->lane, &share->gate.window);
	nqt_share_run(share, NULL, now, &released);
	spin_unlock_irqrestore(&share->lock, flags);

	nqt_sched_deliver(&released);
}

static enum nqt_verdict nqt_share_judge(struct nqt_ticket *ticket)
{
	struct nqt_cmd *cmd = to_turn(ticket)->cmd;

	ticket->weight = READ_ONCE(cmd->qos.class->weight);
	return nqt_sched_must_leave(cmd) ? NQT_EVICT : NQT_STAY;
}

static void nqt_share_release(struct nqt_sweep *sweep, struct nqt_ticket *ticket, bool passed)
{
	struct nqt_turn *turn = to_turn(ticket);

	if (passed)
		turn->cmd->qos.stage++;
	else
		turn->share = NULL;
	list_add_tail(&turn->cmd->entry,
		      container_of(sweep, struct nqt_share_sweep, sweep)->released);
}

static void nqt_share_free(struct nqt_share *share)
{
	spin_lock_irq(&shares_lock);
	hash_del_rcu(&share->hash);
	WRITE_ONCE(nr_disks, nr_disks - !share->lane);
	spin_unlock_irq(&shares_lock);

	nqt_gate_destroy(&share->gate);
	kfree_rcu(share, rcu);
}

/* Returns whether the gate is still in use. */
static bool nqt_share_sweep(struct nqt_share *share, struct list_head *released)
{
	struct nqt_share_sweep sweep = { { nqt_share_judge, nqt_share_release }, released };
	u64 now = ktime_get_ns();
	bool used;

	spin_lock_irq(&share->lock);
	used = nqt_gate_sweep(&share->gate, &sweep.sweep, now);
	nqt_share_run(share, NULL, now, released);
	WRITE_ONCE(share->gone, !used);
	spin_unlock_irq(&share->lock);

	if (!used)
		nqt_share_free(share);
	return used;
}

/*
 * This is how held commands learn of a closed queue, a disabled namespace or a
 * new class, so none of those has to find them.
 */
static void nqt_sweep_work(struct work_struct *work)
{
	struct nqt_share *share;
	LIST_HEAD(released);
	bool again;
	int bucket;

	again = nqt_classes_sweep(&released);

	rcu_read_lock();
	hash_for_each_rcu(shares, bucket, share, hash)
		again |= nqt_share_sweep(share, &released);
	rcu_read_unlock();

	nqt_sched_deliver(&released);
	if (again)
		nqt_sweep_soon();
}

/* All queues are gone. */
void nqt_shares_exit(void)
{
	struct hlist_node *next;
	struct nqt_share *share;
	int bucket;

	cancel_delayed_work_sync(&sweep_work);
	hash_for_each_safe(shares, bucket, next, share, hash)
		nqt_share_free(share);
}
