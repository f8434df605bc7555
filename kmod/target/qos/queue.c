// SPDX-License-Identifier: GPL-2.0
/*
 * Starts and stops a queue in the scheduler, and runs its periodic check.
 *
 * The check handles everything that is not triggered by an arrival or a completion.
 * Each queue examines its own commands, taking a stage's lock for one at a time. So
 * neither a configuration change nor nvmet has to find the commands that it affects.
 */
#include <linux/ktime.h>
#include <linux/module.h>

#include "binding.h"
#include "match.h"
#include "queue.h"

/* The period of the check. A held command sees a change within two periods. */
#define NQOS_CHECK_MS		50

/*
 * An idle binding is freed after this. It is longer than the pauses of a bursty flow,
 * which would otherwise lose its position in the fair tree.
 */
#define NQOS_BINDING_IDLE_NS	(2 * NSEC_PER_SEC)

static unsigned int max_hold_ms = 20000;
module_param(max_hold_ms, uint, 0644);
MODULE_PARM_DESC(max_hold_ms,
		 "The longest that a command waits for its turn; only a ceiling holds it longer (default: 20000)");

static struct workqueue_struct *check_workqueue;

void nqos_queue_check_soon(struct nqos_queue *queue)
{
	if (queue->checking)
		return;
	queue->checking = true;
	queue_delayed_work(check_workqueue, &queue->check_work, msecs_to_jiffies(NQOS_CHECK_MS));
}

static bool nqos_binding_is_idle(const struct nqos_binding *binding)
{
	/* Pairs with nqos_cmd_unbind(). */
	return atomic_read_acquire(&binding->ended) == binding->started;
}

static void nqos_check_binding(struct nqos_binding *binding, struct nqos_queue *queue, u64 now)
{
	unsigned int ended = atomic_read(&binding->ended);

	if (ended != binding->ended_seen) {
		binding->ended_seen = ended;
		binding->progress_at = now;
		binding->stalled = false;
	}
	if ((nqos_binding_is_obsolete(binding, queue) ||
	     now > binding->progress_at + NQOS_BINDING_IDLE_NS) && nqos_binding_is_idle(binding))
		nqos_binding_free(binding);
}

/* Allows for two check periods, so that no command is held beyond max_hold_ms. */
static bool nqos_is_overdue(const struct nqos_ticket *ticket, u64 now)
{
	u64 waited = ticket->cmd->turn_ns + now - min(now, ticket->since);

	return div_u64(waited, NSEC_PER_MSEC) + 2 * NQOS_CHECK_MS >= READ_ONCE(max_hold_ms);
}

static bool nqos_must_leave(struct nqos_cmd *cmd)
{
	return cmd->queue->cancelled || cmd->queue->ops->is_stale(cmd) ||
	       (cmd->step <= NQOS_STEP_POOL && nqos_cmd_binding(cmd)->obsolete);
}

static void nqos_check_waiting(struct nqos_stage *stage, struct nqos_ticket *ticket,
			       struct list_head *released, u64 now)
{
	struct nqos_binding *binding = nqos_cmd_binding(ticket->cmd);
	struct nqos_cmd *cmd = ticket->cmd;
	bool at_ceiling = ticket == &cmd->ceiling;

	if (nqos_must_leave(cmd)) {
		if (at_ceiling)
			nqos_fair_remove(ticket);
		else
			nqos_pool_cancel(ticket);
		WRITE_ONCE(ticket->stage, NULL);
	} else if (at_ceiling) {
		return;
	} else if (nqos_is_overdue(ticket, now)) {
		nqos_count(cmd, NQOS_OVERDUE_IOS, 1);
		nqos_pool_expedite(ticket, now);
		cmd->step++;
	} else {
		/*
		 * If the pool serves others, this command would stall too, so keep it
		 * out of the window.
		 */
		ticket->stalled = binding->stalled &&
				  nqos_pool_has_served(to_pool(stage), binding->progress_at);
		stage->ops->enqueued(stage, ticket, now);
		return;
	}
	nqos_ticket_end_wait(ticket, now);
	list_add_tail(&ticket->entry, released);
}

/*
 * If none of a binding's commands has completed for a long time, they are waiting for a
 * dead host or a hung disk, not in the device queue that the window limits. Remove them
 * from the window, so that they do not block the pool's other users.
 */
static void nqos_check_in_flight(struct nqos_ticket *ticket, u64 now)
{
	struct nqos_binding *binding = nqos_cmd_binding(ticket->cmd);

	if (nqos_pool_is_stalled(ticket, binding->progress_at, now)) {
		binding->stalled = true;
		nqos_pool_done(ticket, false, now);
	}
}

/*
 * The command may complete concurrently, but its stage stays valid: bindings are freed
 * only under the queue's lock, which the caller holds.
 */
static void nqos_check_ticket(struct nqos_ticket *ticket, u64 now)
{
	struct nqos_stage *stage = READ_ONCE(ticket->stage);
	LIST_HEAD(released);

	/* Skip recent commands. On a fast device, most complete before the next check. */
	if (!stage || (now < READ_ONCE(ticket->since) + NQOS_CHECK_MS * NSEC_PER_MSEC &&
		       !ticket->cmd->queue->cancelled))
		return;

	nqos_stage_lock(stage);
	if (ticket->stage && ticket->waiting)
		nqos_check_waiting(stage, ticket, &released, now);
	else if (ticket->stage)
		nqos_check_in_flight(ticket, now);
	nqos_stage_run(stage, &released, now);
	nqos_stage_unlock(stage, &released);
}

static void nqos_check_work(struct work_struct *work)
{
	struct nqos_queue *queue =
		container_of(to_delayed_work(work), struct nqos_queue, check_work);
	struct nqos_binding *binding;
	struct hlist_node *next;
	struct nqos_cmd *cmd;
	int bucket;
	u64 now;

	mutex_lock(&queue->lock);
	now = ktime_get_ns();
	hash_for_each_safe(queue->bindings, bucket, next, binding, hash)
		nqos_check_binding(binding, queue, now);

	list_for_each_entry(cmd, &queue->cmds, queue_entry) {
		nqos_check_ticket(&cmd->ceiling, now);
		nqos_check_ticket(&cmd->pool, now);
		nqos_check_ticket(&cmd->link, now);
	}

	queue->checking = false;
	if (!hash_empty(queue->bindings))
		nqos_queue_check_soon(queue);
	mutex_unlock(&queue->lock);
}

void nqos_queue_init(struct nqos_queue *queue, const struct nqos_ops *ops)
{
	queue->ops = ops;
	mutex_init(&queue->lock);
	hash_init(queue->bindings);
	INIT_LIST_HEAD(&queue->cmds);
	INIT_LIST_HEAD(&queue->entry);
	INIT_DELAYED_WORK(&queue->check_work, nqos_check_work);
}

/* @cmd must be zeroed, and the queue must not have started yet. */
void nqos_cmd_init(struct nqos_cmd *cmd, struct nqos_queue *queue)
{
	cmd->queue = queue;
	cmd->ceiling.cmd = cmd;
	cmd->pool.cmd = cmd;
	cmd->link.cmd = cmd;
	list_add_tail(&cmd->queue_entry, &queue->cmds);
}

void nqos_queue_start(struct nqos_queue *queue)
{
	mutex_lock(&nqos_lock);
	nqos_match_add_queue(queue);
	mutex_unlock(&nqos_lock);
}

/* From now on, every held command is returned through the dispatch callback. */
void nqos_queue_cancel(struct nqos_queue *queue)
{
	mutex_lock(&queue->lock);
	queue->cancelled = true;
	if (queue->checking)
		mod_delayed_work(check_workqueue, &queue->check_work, 0);
	mutex_unlock(&queue->lock);
}

/*
 * The queue must have no outstanding commands, and need not have been started. It may
 * be started again.
 */
void nqos_queue_stop(struct nqos_queue *queue)
{
	struct nqos_binding *binding;
	struct hlist_node *next;
	int bucket;

	cancel_delayed_work_sync(&queue->check_work);
	queue->checking = false;
	hash_for_each_safe(queue->bindings, bucket, next, binding, hash)
		nqos_binding_free(binding);

	mutex_lock(&nqos_lock);
	nqos_match_remove_queue(queue);
	mutex_unlock(&nqos_lock);
}

int nqos_init(struct workqueue_struct *workqueue)
{
	check_workqueue = workqueue;
	nqos_default_class = nqos_class_new("default");
	return nqos_default_class ? 0 : -ENOMEM;
}

/* All queues must have stopped, and all pools and all other classes must have been removed. */
void nqos_exit(void)
{
	mutex_lock(&nqos_lock);
	nqos_default_class->removed = true;
	nqos_flows_prune();
	nqos_class_put(nqos_default_class);
	mutex_unlock(&nqos_lock);
}
