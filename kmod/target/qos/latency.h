/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Latency targets: a cap on a pool's window, under the pool's lock.
 *
 * The cap falls with each command that misses its target though its tenant is
 * below its share, and rises with each that meets it. The steps are such that it
 * stands still when one in 200 misses, which leaves the 99th percentile a margin.
 */
#ifndef NVMEQOS_QOS_LATENCY_H
#define NVMEQOS_QOS_LATENCY_H

#include "window.h"

struct nqos_latency_cap {
	u64 cost;		/* that may be in the window; 0 for no cap */
	u64 used_at;		/* when a command last had a say in it */
	u64 latency;		/* a moving average over the commands in the window */
};

void nqos_cap_update(struct nqos_latency_cap *cap, const struct nqos_window *window,
		     const struct nqos_ticket *ticket, u64 now);

#endif /* NVMEQOS_QOS_LATENCY_H */
