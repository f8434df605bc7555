// SPDX-License-Identifier: GPL-2.0
/* Takes commands through the stages: their ceilings, their pool and their link. */
#include <linux/bitops.h>
#include <linux/ktime.h>

#include "binding.h"
#include "match.h"
#include "queue.h"
#include "topology.h"

static void nqos_cmd_unbind(struct nqos_cmd *cmd)
{
	struct nqos_binding *binding = nqos_cmd_binding(cmd);

	if (!cmd->responded)
		nqos_count(cmd, NQOS_IN_FLIGHT, -1);
	cmd->account = NULL;

	/* Pairs with nqos_binding_is_idle(), after which the binding may be freed. */
	smp_mb__before_atomic();
	atomic_inc(&binding->ended);
}

/*
 * Binds a new command to its flow. A command that has not passed its pool yet is bound
 * again, and restarts at the first stage, if its class or pool has changed.
 */
static void nqos_cmd_bind(struct nqos_cmd *cmd)
{
	struct nqos_binding *binding;

	if (!cmd->account) {
		cmd->held = false;
		cmd->responded = false;
		cmd->ceiling_ns = 0;
		cmd->turn_ns = 0;
	} else if (cmd->step <= NQOS_STEP_POOL &&
		   nqos_binding_is_obsolete(nqos_cmd_binding(cmd), cmd->queue)) {
		nqos_cmd_unbind(cmd);
	} else {
		return;
	}

	/* If out of memory, the command skips all stages, which is better than failing it. */
	cmd->step = NQOS_STEP_DONE;
	cmd->link.leaf = NULL;
	binding = nqos_binding_find(cmd);
	if (unlikely(!binding))
		return;

	binding->started++;
	cmd->account = &binding->account;
	cmd->cost = nqos_cost(binding->pool->costs, cmd);
	if (READ_ONCE(nqos_scheduling) && !cmd->never_waits)
		cmd->step = 0;
	nqos_count(cmd, NQOS_IN_FLIGHT, 1);
}

/* Returns the command's ticket for its current step, or NULL if that stage does not apply. */
static struct nqos_ticket *nqos_cmd_ticket(struct nqos_cmd *cmd, u64 now)
{
	struct nqos_binding *binding = nqos_cmd_binding(cmd);
	struct nqos_ticket *ticket;

	if (cmd->step < NQOS_CEILINGS) {
		if (!nqos_setting(binding->class, cmd->step))
			return NULL;
		ticket = &cmd->ceiling;
		ticket->cost = nqos_ceiling_charge(cmd->step, cmd);
	} else if (cmd->step == NQOS_STEP_POOL) {
		ticket = &cmd->pool;
		ticket->cost = cmd->cost;
	} else {
		if (!cmd->uses_link ||
		    !nqos_link_is_shared(binding->links[cmd->direction], binding->pool, now))
			return NULL;
		ticket = &cmd->link;
		ticket->cost = nqos_cost(binding->links[cmd->direction]->costs, cmd);
	}

	ticket->class = binding->class;
	ticket->leaf = ticket->cost ? nqos_binding_leaf(binding, cmd) : NULL;
	return ticket->leaf ? ticket : NULL;
}

/* Returns the bits of @mask whose tickets are for the same stage as the first ticket. */
static u32 nqos_same_stage(struct nqos_ticket **tickets, u32 mask, struct nqos_stage **stage)
{
	u32 same = 0;

	*stage = to_branch(tickets[__ffs(mask)]->leaf)->stage;
	for (; mask; mask &= mask - 1)
		if (to_branch(tickets[__ffs(mask)]->leaf)->stage == *stage)
			same |= BIT(__ffs(mask));
	return same;
}

/* Returns the bits of @mask whose commands are now held. */
static u32 nqos_pass(struct nqos_ticket **tickets, u32 mask, u64 now)
{
	u32 held = 0;

	while (mask) {
		struct nqos_stage *stage;
		u32 same = nqos_same_stage(tickets, mask, &stage);

		held |= same & ~nqos_stage_pass(stage, tickets, same, now);
		mask &= ~same;
	}
	return held;
}

/* Removes the tickets of @mask from their windows, and releases waiting commands. */
static void nqos_leave_windows(struct nqos_ticket **tickets, u32 mask, u32 served)
{
	u64 now = mask ? ktime_get_ns() : 0;

	while (mask) {
		struct nqos_stage *stage;
		u32 same = nqos_same_stage(tickets, mask, &stage);
		LIST_HEAD(released);

		mask &= ~same;
		nqos_stage_lock(stage);
		/* The queue's periodic check may have removed any of them as stalled. */
		for (u32 left = same & served; left; left &= left - 1) {
			unsigned int i = __ffs(left);

			if (tickets[i]->stage)
				nqos_window_count(&to_pool(stage)->window, tickets[i], now);
		}
		for (; same; same &= same - 1) {
			unsigned int i = __ffs(same);

			if (tickets[i]->stage)
				nqos_pool_done(tickets[i], served & BIT(i), now);
		}
		nqos_stage_run(stage, &released, now);
		nqos_stage_unlock(stage, &released);
	}
}

/* Calls nqos_leave_windows() for those of the commands that are in a pool's window. */
static void nqos_leave_pools(struct nqos_cmd **cmds, u32 mask, u32 served)
{
	struct nqos_ticket *tickets[NQOS_BATCH];

	for (u32 left = mask; left; left &= left - 1) {
		tickets[__ffs(left)] = &cmds[__ffs(left)]->pool;
		if (!READ_ONCE(tickets[__ffs(left)]->stage))
			mask &= ~BIT(__ffs(left));
	}
	nqos_leave_windows(tickets, mask, served);
}

/* Takes 1 to NQOS_BATCH commands of one queue. May sleep. */
u32 nqos_submit(struct nqos_cmd **cmds, unsigned int count)
{
	struct nqos_queue *queue = cmds[0]->queue;
	struct nqos_ticket *tickets[NQOS_BATCH];
	u32 passed = GENMASK(count - 1, 0);
	u8 first_step = NQOS_STEP_DONE;
	u64 now = 0;

	mutex_lock(&queue->lock);
	for (unsigned int i = 0; i < count; i++) {
		nqos_cmd_bind(cmds[i]);
		first_step = min(first_step, cmds[i]->step);
	}
	if (first_step < NQOS_STEP_DONE)
		now = ktime_get_ns();

	for (u8 step = first_step; step < NQOS_STEP_DONE; step++) {
		u32 stopping = 0;

		for (u32 left = passed; left; left &= left - 1) {
			unsigned int i = __ffs(left);
			struct nqos_cmd *cmd = cmds[i];

			if (cmd->step != step)
				continue;
			/* A read enters the link's stage later, in nqos_device_done(). */
			tickets[i] = nqos_cmd_ticket(cmd, now);
			if (tickets[i] &&
			    (step != NQOS_STEP_LINK || cmd->direction == NQOS_FROM_HOST))
				stopping |= BIT(i);
			else
				cmd->step++;
		}
		stopping = nqos_pass(tickets, stopping, now);
		passed &= ~stopping;
		/*
		 * A write that waits for the link frees its room in the pool's window.
		 * It can only be dispatched to our caller, so it is still safe to
		 * access.
		 */
		if (step == NQOS_STEP_LINK)
			nqos_leave_pools(cmds, stopping, stopping);
	}
	nqos_queue_check_soon(queue);
	mutex_unlock(&queue->lock);
	return passed;
}

/* The command must have been executed, and have data for the host. */
bool nqos_needs_link(struct nqos_cmd *cmd)
{
	return cmd->account && cmd->link.leaf;
}

u32 nqos_device_done(struct nqos_cmd **cmds, unsigned int count)
{
	struct nqos_ticket *tickets[NQOS_BATCH];
	u32 all = GENMASK(count - 1, 0);

	nqos_leave_pools(cmds, all, all);
	for (unsigned int i = 0; i < count; i++) {
		cmds[i]->step = NQOS_STEP_LINK;
		tickets[i] = &cmds[i]->link;
	}
	return all & ~nqos_pass(tickets, all, ktime_get_ns());
}

void nqos_fetched(struct nqos_cmd *cmd)
{
	struct nqos_ticket *ticket = &cmd->link;

	nqos_leave_windows(&ticket, !!READ_ONCE(ticket->stage), 1);
}

/* The caller must serialise the calls for one queue. */
void nqos_responded(struct nqos_cmd *cmd, bool succeeded)
{
	u64 latency, target;

	if (!cmd->account)
		return;

	latency = ktime_get_ns() - cmd->arrived;
	target = nqos_setting(nqos_cmd_binding(cmd)->class, NQOS_LATENCY_US) * NSEC_PER_USEC;
	cmd->late = target && latency > target;
	nqos_count_response(cmd, succeeded, latency);
	cmd->responded = true;
}

/*
 * Takes up to NQOS_BATCH commands, which need not have been submitted. A command
 * without a response is counted as dropped.
 */
void nqos_wire_done(struct nqos_cmd **cmds, unsigned int count)
{
	struct nqos_ticket *links[NQOS_BATCH];
	u32 in_link = 0, served = 0;

	for (unsigned int i = 0; i < count; i++) {
		links[i] = &cmds[i]->link;
		if (READ_ONCE(links[i]->stage))
			in_link |= BIT(i);
		if (cmds[i]->responded)
			served |= BIT(i);
	}
	nqos_leave_windows(links, in_link, served);
	nqos_leave_pools(cmds, BIT_ULL(count) - 1, served);

	for (unsigned int i = 0; i < count; i++) {
		if (!cmds[i]->account)
			continue;
		if (unlikely(!cmds[i]->responded))
			nqos_count(cmds[i], NQOS_DROPPED_IOS, 1);
		nqos_cmd_unbind(cmds[i]);
	}
}
