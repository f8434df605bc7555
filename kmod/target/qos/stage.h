/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stage is a place where commands can wait: one ceiling of one tenant, a pool, or one
 * direction of a link. Commands wait in a fair queueing tree, and the stage's
 * operations decide when the first one is released.
 */
#ifndef NVMEQOS_QOS_STAGE_H
#define NVMEQOS_QOS_STAGE_H

#include <linux/hrtimer.h>
#include <linux/spinlock.h>

#include "fair.h"
#include "index.h"

/* The most commands that are released before the stage's lock is dropped. */
#define NQOS_RELEASE_BATCH	(2 * NQOS_BATCH)

/**
 * struct nqos_stage_ops - a stage's operations, all called under its lock
 * @enqueued: optional. Called when a command has been added, and again while it waits,
 *	because its class's settings may have changed.
 * @release: moves the commands that may proceed to a list. Returns when it should be
 *	called again if nothing else happens, or U64_MAX.
 */
struct nqos_stage_ops {
	void (*enqueued)(struct nqos_stage *stage, struct nqos_ticket *ticket, u64 now);
	u64 (*release)(struct nqos_stage *stage, struct list_head *released, u64 now);
};

struct nqos_stage {
	/*
	 * Protects the stage, the ceiling or pool that contains it, its tree and its
	 * tickets. It is taken with softirqs disabled, and never together with another
	 * stage's lock.
	 */
	spinlock_t lock;
	const struct nqos_stage_ops *ops;
	struct nqos_node root;
	u64 credit;			/* see nqos_fair_add() */
	u64 lock_count;
	struct hrtimer timer;
	u64 timer_due;			/* U64_MAX while it is not set */
};

/* A reference-counted node of a stage's tree. It exists while a binding uses a leaf below it. */
struct nqos_branch {
	struct nqos_node node;
	struct nqos_entry entry;
	struct nqos_stage *stage;

	/* These are used only for a tenant's node in a pool; see minimum.h. */
	struct rb_node minimum_node;
	s64 minimum_due[2];
	bool has_minimum;
};

static inline struct nqos_branch *to_branch(const struct nqos_node *node)
{
	return container_of(node, struct nqos_branch, node);
}

/* In a pool or a link, the tenants are the children of the root. */
static inline struct nqos_branch *nqos_tenant_branch(const struct nqos_ticket *ticket)
{
	struct nqos_node *node = ticket->leaf;

	while (node->parent->parent)
		node = node->parent;
	return to_branch(node);
}

/* These need nqos_lock. */
void nqos_stage_init(struct nqos_stage *stage, const struct nqos_stage_ops *ops);
void nqos_stage_exit(struct nqos_stage *stage);
struct nqos_node *nqos_branch_get(struct nqos_stage *stage, struct nqos_node *parent,
				  const void *object, u32 weight);
void nqos_branch_put(struct nqos_node *node);

void nqos_stage_lock(struct nqos_stage *stage);
void nqos_stage_run(struct nqos_stage *stage, struct list_head *released, u64 now);
void nqos_stage_unlock(struct nqos_stage *stage, struct list_head *released);
u32 nqos_stage_pass(struct nqos_stage *stage, struct nqos_ticket **tickets, u32 mask, u64 now);
void nqos_ticket_end_wait(struct nqos_ticket *ticket, u64 now);

#endif /* NVMEQOS_QOS_STAGE_H */
