/* SPDX-License-Identifier: GPL-2.0 */
/* Tenants and their flows. All of this needs nqos_lock. */
#ifndef NVMEQOS_QOS_TENANT_H
#define NVMEQOS_QOS_TENANT_H

#include <linux/xarray.h>

#include "limit.h"
#include "pool.h"

/* A tenant receives a class's weight and limits. It exists as long as it has flows. */
struct nqos_tenant {
	struct nqos_entry entry;
	struct nqos_class *class;
	enum nqos_per per;
	struct nqos_ceiling *ceilings[NQOS_CEILINGS];	/* made when first needed */
	char nqn[NQOS_NQN_SIZE];			/* of its host or subsystem */
};

/*
 * A flow is one host's use of one volume in one class, over all its paths and queues.
 * An idle flow is kept to preserve its counters, and its tenant's credit and debt.
 */
struct nqos_flow {
	struct nqos_entry entry;	/* each binding holds a reference */
	struct list_head bindings;
	struct list_head idle_entry;
	struct nqos_tenant *tenant;
	struct nqos_pool *pool;		/* the last that it used */
	u64 serial;
	u32 id;				/* its index in a netlink dump */
	struct nqos_stats stats;	/* the sum of the bindings that were freed */
	/* The key's strings. With NQNs of usual length, the flow fits in 2 KiB. */
	char nqns[];
};

extern struct xarray nqos_flows;

struct nqos_flow *nqos_flow_get(struct nqos_class *class, const struct nqos_queue *queue, u32 nsid);
void nqos_flow_put(struct nqos_flow *flow);
bool nqos_flow_is_in(const struct nqos_flow *flow, const struct nqos_class *class);
void nqos_flows_prune(void);

#endif /* NVMEQOS_QOS_TENANT_H */
