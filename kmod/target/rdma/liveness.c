// SPDX-License-Identifier: GPL-2.0
/*
 * The liveness check keeps a write from executing after its host has given up on it.
 *
 * While a command waited, its host may have failed over and written newer data through
 * another path. So a write that has waited executes only shortly after the host's QP
 * has acknowledged an RDMA operation. One check serves all the commands of a queue.
 *
 * The answer can itself be delayed, in the network or in our CQ. So it proves only that
 * the host was alive when the operation was posted.
 */
#include "target.h"

/*
 * How long the host counts as alive after it was last seen. For a command that the
 * scheduler held, this is less than a host needs to detect a dead path, drain it and
 * write again. A command that waited for a busy disk gets longer, because with
 * nvmet-rdma it would have been in that disk's queue anyway.
 */
#define NQT_LIVENESS_HELD_NS	(10 * NSEC_PER_MSEC)
#define NQT_LIVENESS_BUSY_NS	(100 * NSEC_PER_MSEC)

/* Each check of a command is valid twice as long as the last, so the command runs eventually. */
bool nqt_needs_liveness_check(struct nqt_cmd *cmd)
{
	u64 seen, valid_ns;

	if (!cmd->queue->info.qid || !nqt_cmd_may_write(cmd))
		return false;

	seen = max(cmd->host_seen_at, READ_ONCE(cmd->queue->host_alive_at));
	valid_ns = cmd->held && !nqt_cmd_fetches(cmd) ? NQT_LIVENESS_HELD_NS : NQT_LIVENESS_BUSY_NS;
	return ktime_get_ns() > seen + (valid_ns << cmd->liveness_checks);
}

/*
 * Returns true if the caller must post the check for @cmd. Otherwise @cmd waits for a
 * check that is already in progress, and the caller no longer owns it.
 */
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

/* Called when the host has acknowledged @cmd's check. */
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
