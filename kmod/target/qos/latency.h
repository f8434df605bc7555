/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Latency targets are met by capping a pool's window, under the pool's lock.
 *
 * Only commands of a tenant that is below its share count. The cap falls with each one
 * that misses its target, and rises with each one that meets it. The steps balance when
 * 1 in 400 misses, which leaves a margin for the 99th percentile.
 */
#ifndef NVMEQOS_QOS_LATENCY_H
#define NVMEQOS_QOS_LATENCY_H

#include "window.h"

struct nqos_latency_cap {
	u64 cost;		/* the most cost allowed in the window; 0 for no cap */
	u64 used_at;		/* when a command with a target last counted */
	u64 latency;		/* moving average over the commands in the window, in ns */
};

void nqos_cap_update(struct nqos_latency_cap *cap, const struct nqos_window *window,
		     const struct nqos_ticket *ticket, u64 now);

#endif /* NVMEQOS_QOS_LATENCY_H */
