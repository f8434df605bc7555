/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool is a stage with a window. It stands for disks that compete for the same media,
 * or for a link: one direction of an RDMA device's port. It releases commands in their
 * fair order as long as the window has room.
 */
#ifndef NVMEQOS_QOS_POOL_H
#define NVMEQOS_QOS_POOL_H

#include "cost.h"
#include "latency.h"
#include "minimum.h"
#include "stage.h"
#include "window.h"

struct nqos_pool {
	/* Under the stage's lock. */
	struct nqos_stage stage;
	struct nqos_window window;
	struct nqos_minimums minimums;
	struct nqos_latency_cap cap;
	u64 commands;
	u64 last_done;
	u64 max_latency;		/* the highest recent latency */
	u64 max_latency_at;
	u64 shared_at;			/* when two flows last had commands here */
	struct nqos_load since_idle;	/* all that was released since the pool was idle */
	u64 no_extra_until;		/* when the window's extra room may be used again */
	u32 drained;			/* the number of drained leaves */
	bool exceeded;			/* the last release exceeded the window */

	/* Read by each command, without a lock. */
	u32 costs[NQOS_COST_TERMS] ____cacheline_aligned;
	const struct nqos_pool *last_pool;	/* links only; never dereferenced */
	u64 last_pool_at;
	u64 shared_until;			/* links only: several pools use it */

	/* Under nqos_lock. */
	struct nqos_entry entry;
	u32 id;				/* its index in a netlink dump */
	char name[NQOS_NAME_SIZE];
};

static inline struct nqos_pool *to_pool(struct nqos_stage *stage)
{
	return container_of(stage, struct nqos_pool, stage);
}

void nqos_pool_init(struct nqos_pool *pool);

/* Hold the stage's lock for these, and call nqos_stage_run() afterwards. */
void nqos_pool_done(struct nqos_ticket *ticket, bool served, u64 now);
void nqos_pool_cancel(struct nqos_ticket *ticket);
void nqos_pool_expedite(struct nqos_ticket *ticket, u64 now);

/* These need the stage's lock. */
bool nqos_pool_is_stalled(struct nqos_ticket *ticket, u64 progress_at, u64 now);
bool nqos_pool_has_served(struct nqos_pool *pool, u64 since);

#endif /* NVMEQOS_QOS_POOL_H */
