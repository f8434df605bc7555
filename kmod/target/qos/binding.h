/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A binding caches, for one queue and one flow, everything that a command would
 * otherwise have to look up under nqos_lock. It belongs to its queue, and changes under
 * the queue's lock. An outstanding command pins its binding, and the binding pins the
 * flow, the tenant, the class, the stages and the leaves.
 */
#ifndef NVMEQOS_QOS_BINDING_H
#define NVMEQOS_QOS_BINDING_H

#include "tenant.h"

/*
 * The stages in the order that a command passes them. The ceilings come first, numbered
 * as in enum nqos_setting.
 */
enum nqos_step {
	NQOS_STEP_POOL = NQOS_CEILINGS,
	NQOS_STEP_LINK,
	NQOS_STEP_DONE
};

struct nqos_binding {
	struct hlist_node hash;
	u32 nsid;
	u32 disk_id;
	unsigned long generation;	/* nqos_generation when it was last validated */
	bool obsolete;			/* new commands need a new binding */
	bool ionice;

	struct nqos_class *class;
	struct nqos_flow *flow;
	struct nqos_pool *pool;
	struct nqos_pool *links[NQOS_NO_DATA];
	/* Created on first use. The link step has one set of leaves for each direction. */
	struct nqos_node *leaves[NQOS_STEP_LINK + NQOS_NO_DATA][NQOS_HINTS];

	unsigned int started;		/* @started and @ended count commands, and wrap */
	atomic_t ended;
	unsigned int ended_seen;	/* @ended at the queue's last check */
	u64 progress_at;		/* when a check last saw @ended change */
	bool stalled;

	struct nqos_account account;
	struct list_head flow_entry;	/* under nqos_lock */
	char disk_name[NQOS_NAME_SIZE];
};

static inline struct nqos_binding *nqos_cmd_binding(const struct nqos_cmd *cmd)
{
	return container_of(cmd->account, struct nqos_binding, account);
}

/* These need the queue's lock, and may take nqos_lock. */
struct nqos_binding *nqos_binding_find(struct nqos_cmd *cmd);
struct nqos_node *nqos_binding_leaf(struct nqos_binding *binding, const struct nqos_cmd *cmd);
bool nqos_binding_is_obsolete(struct nqos_binding *binding, const struct nqos_queue *queue);
void nqos_binding_free(struct nqos_binding *binding);

void nqos_flow_stats(const struct nqos_flow *flow, struct nqos_stats *sum);

#endif /* NVMEQOS_QOS_BINDING_H */
