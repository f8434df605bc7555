// SPDX-License-Identifier: GPL-2.0
/* Finds, makes and frees pools and links. */
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "topology.h"

/*
 * A link counts as shared for this long. It is longer than the pauses of a bursty
 * tenant, so that the window still applies when the tenant resumes.
 */
#define NQOS_LINK_SHARED_NS	(2 * NSEC_PER_SEC)

DEFINE_XARRAY_ALLOC1(nqos_pools);

static struct nqos_pool *nqos_pool_alloc(const char *name, const u32 *costs)
{
	struct nqos_pool *pool = kzalloc(sizeof(*pool), GFP_NOIO);

	if (!pool)
		return NULL;
	nqos_pool_init(pool);
	memcpy(pool->costs, costs, sizeof(pool->costs));
	strscpy(pool->name, name, sizeof(pool->name));
	pool->entry.users = 1;
	return pool;
}

struct nqos_pool *nqos_pool_new(const char *name)
{
	static const u32 costs[] = NQOS_DISK_COSTS;
	struct nqos_pool *pool = nqos_pool_alloc(name, costs);

	if (pool && xa_alloc(&nqos_pools, &pool->id, pool, xa_limit_31b, GFP_NOIO)) {
		kfree(pool);
		return NULL;
	}
	return pool;
}

static struct nqos_pool *nqos_pool_find(const struct nqos_key *key)
{
	struct nqos_entry *entry = nqos_index_find(key);

	if (!entry)
		return NULL;
	entry->users++;
	return container_of(entry, struct nqos_pool, entry);
}

static struct nqos_pool *nqos_pool_index(struct nqos_pool *pool, struct nqos_key *key)
{
	if (pool) {
		key->name = pool->name;
		nqos_index_add(&pool->entry, key);
	}
	return pool;
}

/* A disk in no pool is a pool by itself. */
struct nqos_pool *nqos_pool_of_disk(const char *name)
{
	struct nqos_pool *pool = nqos_listed_in(NQOS_LISTED_DISK, name, 0);
	struct nqos_key key = { .kind = NQOS_DISK_POOL, .name = name };

	if (pool) {
		pool->entry.users++;
		return pool;
	}
	return nqos_pool_find(&key) ?: nqos_pool_index(nqos_pool_new(name), &key);
}

struct nqos_pool *nqos_link_get(const char *name, u32 port, enum nqos_direction direction)
{
	struct nqos_key key = { .kind = NQOS_LINK, .name = name, .id = 2 * port + direction };
	static const u32 costs[] = NQOS_LINK_COSTS;

	return nqos_pool_find(&key) ?: nqos_pool_index(nqos_pool_alloc(name, costs), &key);
}

/* Stops reporting a pool. Idle flows can keep a reference to it for any time. */
void nqos_pool_hide(struct nqos_pool *pool)
{
	if (pool->id)
		xa_erase(&nqos_pools, pool->id);
	pool->id = 0;
}

void nqos_pool_put(struct nqos_pool *pool)
{
	if (!pool || --pool->entry.users)
		return;

	/* A pool from configfs is not in the index; it is found through its disks. */
	if (pool->entry.key.name)
		nqos_index_remove(&pool->entry);
	nqos_pool_hide(pool);
	nqos_stage_exit(&pool->stage);
	kfree(pool);
}

/*
 * Records that a command of @pool uses @link, and returns true if another pool has used
 * it recently. A command stays in its pool's window until its data has been
 * transferred, so a link needs its own window only when pools share it. This takes no
 * lock, and writes to the link about once a second.
 */
bool nqos_link_is_shared(struct nqos_pool *link, const struct nqos_pool *pool, u64 now)
{
	u64 until = READ_ONCE(link->shared_until), seen = READ_ONCE(link->last_pool_at);

	if (now + NQOS_LINK_SHARED_NS / 2 < until)
		return true;

	if (READ_ONCE(link->last_pool) != pool) {
		if (seen && now < seen + NQOS_LINK_SHARED_NS) {
			until = now + NQOS_LINK_SHARED_NS;
			WRITE_ONCE(link->shared_until, until);
		}
		WRITE_ONCE(link->last_pool, pool);
		WRITE_ONCE(link->last_pool_at, now);
	} else if (now > seen + NQOS_LINK_SHARED_NS / 2) {
		WRITE_ONCE(link->last_pool_at, now);
	}
	return now < until;
}
