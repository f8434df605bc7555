/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The minimums of the tenants in one pool, protected by the pool's lock.
 *
 * A tenant with a minimum is due again once its last command has been paid for at the
 * minimum rate. The tenant that has been due longest is served ahead of the weights. If
 * the pool cannot keep up, the clock slows down equally for all tenants, which reduces
 * their minimums in proportion.
 */
#ifndef NVMEQOS_QOS_MINIMUM_H
#define NVMEQOS_QOS_MINIMUM_H

#include "stage.h"

struct nqos_minimums {
	struct rb_root_cached tenants;	/* those with commands waiting, by due time */
	u64 lag_ns;			/* how far the clock is behind real time */
};

void nqos_minimums_add(struct nqos_minimums *minimums, struct nqos_ticket *ticket, u64 now);
void nqos_minimums_dequeued(struct nqos_minimums *minimums, struct nqos_ticket *ticket);
struct nqos_ticket *nqos_minimums_first(struct nqos_minimums *minimums, u64 now, u64 *due);
void nqos_minimums_charge(struct nqos_minimums *minimums, struct nqos_ticket *ticket, u64 now);
bool nqos_minimums_need_depth(const struct nqos_minimums *minimums,
			      const struct nqos_ticket *ticket, u64 now);

#endif /* NVMEQOS_QOS_MINIMUM_H */
