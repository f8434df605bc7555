/* SPDX-License-Identifier: GPL-2.0 */
/* Which pool a disk is in, and which links there are. */
#ifndef NVMEQOS_QOS_TOPOLOGY_H
#define NVMEQOS_QOS_TOPOLOGY_H

#include <linux/xarray.h>

#include "pool.h"

/* All pools except the links, by id. */
extern struct xarray nqos_pools;

/* These need nqos_lock. Those that return a pool take a reference for the caller. */
struct nqos_pool *nqos_pool_new(const char *name);
struct nqos_pool *nqos_pool_of_disk(const char *name);
struct nqos_pool *nqos_link_get(const char *name, u32 port, enum nqos_direction direction);
void nqos_pool_hide(struct nqos_pool *pool);
void nqos_pool_put(struct nqos_pool *pool);

bool nqos_link_is_shared(struct nqos_pool *link, const struct nqos_pool *pool, u64 now);

#endif /* NVMEQOS_QOS_TOPOLOGY_H */
