// SPDX-License-Identifier: GPL-2.0
/* Passes commands to their queue's worker, and frees them. */
#include "target.h"

/* Hands @cmd to the worker, from any context. */
void nqt_cmd_ready(struct nqt_cmd *cmd, enum nqt_step step)
{
	struct nqt_queue *queue = cmd->queue;
	unsigned long flags;

	cmd->step = step;
	spin_lock_irqsave(&queue->lock, flags);
	list_add_tail(&cmd->entry, &queue->ready);
	nqt_exec_wake(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

/* Frees answered or dropped commands. The RDMA device must have finished with them. */
void nqt_cmds_free(struct nqt_queue *queue, struct list_head *cmds)
{
	struct nqos_cmd *batch[NQOS_BATCH];
	unsigned int count = 0;
	struct nqt_cmd *cmd;
	unsigned long flags;

	if (list_empty(cmds))
		return;

	list_for_each_entry(cmd, cmds, entry) {
		nqt_rw_release(cmd);
		if (unlikely(cmd->has_nvmet_refs))
			nvmet_req_uninit(&cmd->req);
		cmd->has_nvmet_refs = false;

		batch[count++] = &cmd->qos;
		if (count == NQOS_BATCH || list_is_last(&cmd->entry, cmds)) {
			nqos_wire_done(batch, count);
			count = 0;
		}
	}

	spin_lock_irqsave(&queue->lock, flags);
	list_for_each_entry(cmd, cmds, entry) {
		if (unlikely(cmd->capsule))
			nqt_capsule_repost(queue, cmd->capsule);
		cmd->capsule = NULL;
		queue->nr_free++;
	}
	list_splice(cmds, &queue->free_cmds);

	if (unlikely(queue->closing))
		wake_up(&queue->all_free);
	else if (!list_empty(&queue->recv_list))
		nqt_exec_wake(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}
