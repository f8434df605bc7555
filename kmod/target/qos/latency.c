// SPDX-License-Identifier: GPL-2.0
/* Adjusts the cap that latency.h describes. */
#include <linux/minmax.h>
#include <linux/time64.h>

#include "class.h"
#include "latency.h"

#define NQOS_CAP_DIVISOR	6	/* a miss lowers the cap by 1/6 */
#define NQOS_HITS_PER_MISS	400

/* The cap expires after this, if the tenant with the target has gone idle or uses its share. */
#define NQOS_CAP_EXPIRY_NS	(2 * NSEC_PER_SEC)

/* Called for each command that leaves the window after being served. */
void nqos_cap_update(struct nqos_latency_cap *cap, const struct nqos_window *window,
		     const struct nqos_ticket *ticket, u64 now)
{
	u64 min_cost;

	/* DECLARE_EWMA() is not used: on 32-bit machines it would overflow at about 0.5 s. */
	if (!ticket->bypass)
		cap->latency = (7 * cap->latency + now - min(now, ticket->since)) / 8;

	if (!ticket->below_share || !nqos_setting(ticket->class, NQOS_LATENCY_US)) {
		if (now > cap->used_at + NQOS_CAP_EXPIRY_NS)
			cap->cost = 0;
		return;
	}
	cap->used_at = now;

	/* Start no cap while the window is still growing: the pool's throughput is unknown. */
	if (ticket->cmd->responded && ticket->cmd->late && (cap->cost || window->saturated)) {
		cap->cost = cap->cost ?: window->size.cost;
		cap->cost -= div_u64(cap->cost, NQOS_CAP_DIVISOR);
	} else if (cap->cost) {
		cap->cost += div_u64(cap->cost, NQOS_CAP_DIVISOR * NQOS_HITS_PER_MISS) + 1;
	} else {
		return;
	}

	/* By Little's law, this cost in flight gives half the throughput of the whole window. */
	min_cost = mul_u64_u64_div_u64(window->rate, cap->latency, 2 * NSEC_PER_SEC) + 1;
	cap->cost = max(cap->cost, min_cost);
	if (cap->cost >= window->size.cost)
		cap->cost = 0;
}
