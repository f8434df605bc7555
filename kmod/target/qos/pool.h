/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stage with a window: disks that compete for the same media, or one direction
 * of a link. It lets commands go in their fair order as long as the window has room.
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
	u64 max_latency;		/* the highest latency of late */
	u64 max_latency_at;
	u64 shared_at;			/* when two flows last had commands here */
	struct nqos_load since_idle;	/* all that has gone since it last had none */
	bool exceeded;			/* the last release went beyond the window */

	/* Read by each command, without a lock. */
	u32 costs[NQOS_COST_TERMS] ____cacheline_aligned;
	const struct nqos_pool *last_pool;	/* of a link; only ever compared */
	u64 last_pool_at;
	u64 shared_until;			/* of a link: it carries several pools */

	/* Under nqos_lock. */
	struct nqos_entry entry;
	u32 id;				/* its place in a dump */
	char name[NQOS_NAME_SIZE];
};

static inline struct nqos_pool *to_pool(struct nqos_stage *stage)
{
	return container_of(stage, struct nqos_pool, stage);
}

void nqos_pool_init(struct nqos_pool *pool);

/* These need the stage's lock, and an nqos_stage_run() afterwards. */
void nqos_pool_done(struct nqos_ticket *ticket, bool served, u64 now);
void nqos_pool_cancel(struct nqos_ticket *ticket);
void nqos_pool_expedite(struct nqos_ticket *ticket, u64 now);

/* These need the stage's lock. */
bool nqos_pool_is_stalled(struct nqos_ticket *ticket, u64 progress_at, u64 now);
bool nqos_pool_has_served(struct nqos_pool *pool, u64 since);

#endif /* NVMEQOS_QOS_POOL_H */
