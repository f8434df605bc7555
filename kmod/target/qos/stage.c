// SPDX-License-Identifier: GPL-2.0
/* The code common to all stages: holding and releasing commands, the timer, and tree nodes. */
#include <linux/bitops.h>
#include <linux/ktime.h>
#include <linux/slab.h>

#include "../../common/compat.h"
#include "stage.h"
#include "stats.h"

void nqos_stage_lock(struct nqos_stage *stage)
	__acquires(&stage->lock)
{
	spin_lock_bh(&stage->lock);
	stage->lock_count++;
}

/* Also dispatches the commands on @released to their queues, which may free them at once. */
void nqos_stage_unlock(struct nqos_stage *stage, struct list_head *released)
	__releases(&stage->lock)
{
	struct nqos_ticket *ticket, *next;

	spin_unlock_bh(&stage->lock);
	list_for_each_entry_safe(ticket, next, released, entry)
		ticket->cmd->queue->ops->dispatch(ticket->cmd);
}

static void nqos_ticket_hold(struct nqos_ticket *ticket)
{
	struct nqos_cmd *cmd = ticket->cmd;

	if (!cmd->held)
		nqos_count(cmd, NQOS_HELD_IOS, 1);
	nqos_count(cmd, NQOS_QUEUED, 1);
	cmd->held = true;
	WRITE_ONCE(ticket->waiting, true);
}

/* Called for each command that has left the tree, whether or not it was held. */
void nqos_ticket_end_wait(struct nqos_ticket *ticket, u64 now)
{
	u64 waited = now - min(now, ticket->since);
	struct nqos_cmd *cmd = ticket->cmd;

	WRITE_ONCE(ticket->since, now);
	if (!ticket->waiting)
		return;

	WRITE_ONCE(ticket->waiting, false);
	*(ticket == &cmd->ceiling ? &cmd->ceiling_ns : &cmd->turn_ns) += waited;
	nqos_count(cmd, NQOS_HELD_NS, waited);
	nqos_count(cmd, NQOS_QUEUED, -1);
}

/* Adds the commands that may proceed to @released, and sets the timer for the rest. */
void nqos_stage_run(struct nqos_stage *stage, struct list_head *released, u64 now)
{
	struct nqos_ticket *ticket;
	LIST_HEAD(passed);
	u64 due;

	if (!stage->root.waiting)
		return;

	due = stage->ops->release(stage, &passed, now);
	list_for_each_entry(ticket, &passed, entry) {
		nqos_ticket_end_wait(ticket, now);
		ticket->cmd->step++;
	}
	list_splice_tail(&passed, released);

	if (due < stage->timer_due) {
		stage->timer_due = due;
		hrtimer_start(&stage->timer, due, HRTIMER_MODE_ABS_SOFT);
	}
}

static enum hrtimer_restart nqos_stage_timer(struct hrtimer *timer)
{
	struct nqos_stage *stage = container_of(timer, struct nqos_stage, timer);
	LIST_HEAD(released);

	nqos_stage_lock(stage);
	stage->timer_due = U64_MAX;
	nqos_stage_run(stage, &released, ktime_get_ns());
	nqos_stage_unlock(stage, &released);
	return HRTIMER_NORESTART;
}

/*
 * Enqueues the tickets selected by @mask at @stage, and returns the bits of those that
 * pass at once. The caller no longer owns the others.
 */
u32 nqos_stage_pass(struct nqos_stage *stage, struct nqos_ticket **tickets, u32 mask, u64 now)
{
	u8 step = tickets[__ffs(mask)]->cmd->step;
	struct nqos_ticket *ticket;
	LIST_HEAD(released);
	u32 passed = 0;

	nqos_stage_lock(stage);
	for (u32 left = mask; left; left &= left - 1) {
		ticket = tickets[__ffs(left)];
		WRITE_ONCE(ticket->since, now);
		ticket->stalled = false;
		WRITE_ONCE(ticket->stage, stage);
		nqos_fair_add(ticket, stage->credit);
		if (stage->ops->enqueued)
			stage->ops->enqueued(stage, ticket, now);
	}

	nqos_stage_run(stage, &released, now);

	for (u32 left = mask; left; left &= left - 1) {
		ticket = tickets[__ffs(left)];
		if (ticket->cmd->step == step) {
			nqos_ticket_hold(ticket);
		} else {
			list_del(&ticket->entry);
			passed |= BIT(__ffs(left));
		}
	}
	nqos_stage_unlock(stage, &released);
	return passed;
}

void nqos_stage_init(struct nqos_stage *stage, const struct nqos_stage_ops *ops)
{
	spin_lock_init(&stage->lock);
	stage->ops = ops;
	stage->timer_due = U64_MAX;
	nqos_fair_init(&stage->root, NULL, 1, 0);
	hrtimer_setup(&stage->timer, nqos_stage_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}

/* The stage must have no branches left. */
void nqos_stage_exit(struct nqos_stage *stage)
{
	hrtimer_cancel(&stage->timer);
}

/*
 * Finds or creates the child of @parent for @object, and consumes the caller's
 * reference to @parent. Returns NULL if @parent is NULL, or if out of memory.
 */
struct nqos_node *nqos_branch_get(struct nqos_stage *stage, struct nqos_node *parent,
				  const void *object, u32 weight)
{
	const struct nqos_key key = { .kind = NQOS_BRANCH, .owner = parent, .object = object };
	struct nqos_branch *branch;
	struct nqos_entry *entry;

	if (!parent)
		return NULL;

	entry = nqos_index_find(&key);
	if (entry) {
		entry->users++;
		nqos_branch_put(parent);
		return &container_of(entry, struct nqos_branch, entry)->node;
	}

	branch = kzalloc(sizeof(*branch), GFP_NOIO);
	if (!branch) {
		nqos_branch_put(parent);
		return NULL;
	}
	branch->stage = stage;
	branch->entry.users = 1;
	nqos_index_add(&branch->entry, &key);

	spin_lock_bh(&stage->lock);
	nqos_fair_init(&branch->node, parent, weight, stage->credit);
	spin_unlock_bh(&stage->lock);
	return &branch->node;
}

void nqos_branch_put(struct nqos_node *node)
{
	while (node && node->parent && !--to_branch(node)->entry.users) {
		struct nqos_branch *branch = to_branch(node);

		spin_lock_bh(&branch->stage->lock);
		nqos_fair_exit(node);
		spin_unlock_bh(&branch->stage->lock);

		node = node->parent;
		nqos_index_remove(&branch->entry);
		kfree(branch);
	}
}
