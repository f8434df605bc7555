// SPDX-License-Identifier: GPL-2.0
/* One hash table for all kinds of object. */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/string.h>

#include "index.h"

DEFINE_MUTEX(nqos_lock);	/* see index.h */
unsigned long nqos_generation;

/* 10,000 volumes with a listing, a pool, a tenant and a flow each give chains of five. */
static DEFINE_HASHTABLE(entries, 13);

static u32 nqos_key_hash(const struct nqos_key *key)
{
	const uintptr_t words[] = {
		key->kind, key->id, (uintptr_t)key->owner, (uintptr_t)key->object
	};
	u32 hash = jhash(words, sizeof(words), 0);

	if (key->name)
		hash = jhash(key->name, strlen(key->name), hash);
	if (key->subsysnqn)
		hash = jhash(key->subsysnqn, strlen(key->subsysnqn), hash);
	return hash;
}

static bool nqos_key_equal(const struct nqos_key *a, const struct nqos_key *b)
{
	return a->kind == b->kind && a->id == b->id && a->owner == b->owner &&
	       a->object == b->object && !strcmp(a->name ?: "", b->name ?: "") &&
	       !strcmp(a->subsysnqn ?: "", b->subsysnqn ?: "");
}

struct nqos_entry *nqos_index_find(const struct nqos_key *key)
{
	u32 hash = nqos_key_hash(key);
	struct nqos_entry *entry;

	lockdep_assert_held(&nqos_lock);
	hash_for_each_possible(entries, entry, hash, hash)
		if (nqos_key_equal(&entry->key, key))
			return entry;
	return NULL;
}

void nqos_index_add(struct nqos_entry *entry, const struct nqos_key *key)
{
	u32 hash = nqos_key_hash(key);

	lockdep_assert_held(&nqos_lock);
	entry->key = *key;
	hash_add(entries, &entry->hash, hash);
}

void nqos_index_remove(struct nqos_entry *entry)
{
	lockdep_assert_held(&nqos_lock);
	hash_del(&entry->hash);
}

void nqos_config_changed(void)
{
	lockdep_assert_held(&nqos_lock);
	WRITE_ONCE(nqos_generation, nqos_generation + 1);
}

static struct nqos_listing *nqos_listing_find(enum nqos_kind kind, const char *name, u32 id)
{
	const struct nqos_key key = { .kind = kind, .name = name, .id = id };
	struct nqos_entry *entry = nqos_index_find(&key);

	return entry ? container_of(entry, struct nqos_listing, entry) : NULL;
}

/* Returns the class or pool that lists @name, or NULL. */
void *nqos_listed_in(enum nqos_kind kind, const char *name, u32 id)
{
	struct nqos_listing *listing = nqos_listing_find(kind, name, id);

	return listing ? listing->owner : NULL;
}

int nqos_listing_add(struct nqos_listing *listing, void *owner, enum nqos_kind kind,
		     const char *name, u32 id)
{
	const struct nqos_key key = { .kind = kind, .name = listing->name, .id = id };
	struct nqos_listing *old = nqos_listing_find(kind, name, id);

	if (strscpy(listing->name, name, sizeof(listing->name)) < 0)
		return -ENAMETOOLONG;
	if (old && !old->leaving)
		return -EEXIST;
	if (old)
		nqos_listing_remove(old);

	listing->owner = owner;
	nqos_index_add(&listing->entry, &key);
	nqos_config_changed();
	return 0;
}

void nqos_listing_remove(struct nqos_listing *listing)
{
	if (!listing->owner)
		return;
	listing->owner = NULL;
	nqos_index_remove(&listing->entry);
	nqos_config_changed();
}
