// SPDX-License-Identifier: GPL-2.0
/*
 * The proof of life, which keeps a write from landing after its host has given up.
 *
 * While a command waited, its host may have left this path and written newer data
 * through another. So a write that has waited runs only soon after the host's QP
 * has answered. One answer serves all the commands of a queue.
 */
#include "target.h"

/*
 * How long a sign of life lasts. For a command that the scheduler held, it is less
 * than a host takes to notice a dead path, drain it and write again. One that was
 * behind a busy disk would have been in that disk's queue with the stock target.
 */
#define NQT_LIVENESS_HELD_NS	(10 * NSEC_PER_MSEC)
#define NQT_LIVENESS_BUSY_NS	(100 * NSEC_PER_MSEC)

/* Each proof lasts twice as long as the one before, so a command gets there in the end. */
bool nqt_needs_liveness_check(struct nqt_cmd *cmd)
{
	u64 seen, valid_ns;

	if (!cmd->queue->info.qid || !nqt_cmd_may_write(cmd))
		return false;

	seen = max(cmd->host_seen_at, READ_ONCE(cmd->queue->host_alive_at));
	valid_ns = cmd->held && !nqt_cmd_fetches(cmd) ? NQT_LIVENESS_HELD_NS : NQT_LIVENESS_BUSY_NS;
	return ktime_get_ns() > seen + (valid_ns << cmd->liveness_checks);
}

/* True if @cmd is to ask. Otherwise another is asking, and @cmd is no longer the caller's. */
bool nqt_liveness_begin(struct nqt_cmd *cmd)
{
	struct nqt_queue *queue = cmd->queue;
	bool first;

	spin_lock_irq(&queue->lock);
	first = !queue->checking_liveness || queue->closing;
	queue->checking_liveness = true;
	if (!first) {
		cmd->step = NQT_EXECUTE;
		list_add_tail(&cmd->entry, &queue->liveness_waiters);
	}
	spin_unlock_irq(&queue->lock);
	return first;
}

/* The host has answered @cmd's question. */
void nqt_liveness_end(struct nqt_cmd *cmd)
{
	struct nqt_queue *queue = cmd->queue;
	unsigned long flags;

	cmd->step = NQT_EXECUTE;
	spin_lock_irqsave(&queue->lock, flags);
	WRITE_ONCE(queue->host_alive_at, cmd->host_seen_at);
	queue->checking_liveness = false;
	list_add_tail(&cmd->entry, &queue->ready);
	list_splice_tail_init(&queue->liveness_waiters, &queue->ready);
	nqt_exec_wake(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}
