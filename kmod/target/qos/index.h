/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table of the scheduler's objects, by name or by owner, with their reference counts. */
#ifndef NVMEQOS_QOS_INDEX_H
#define NVMEQOS_QOS_INDEX_H

#include "qos.h"

/*
 * Protects the index and its reference counts, and serialises configuration changes. It
 * nests inside a queue's lock and outside a stage's lock. The I/O path takes it only
 * for a queue's first command to a volume, and for the first after a configuration
 * change.
 */
extern struct mutex nqos_lock;

/* Incremented by each change that can give a command another class, tenant or pool. */
extern unsigned long nqos_generation;

enum nqos_kind {
	NQOS_LISTED_HOST,
	NQOS_LISTED_SUBSYSTEM,
	NQOS_LISTED_NAMESPACE,
	NQOS_LISTED_DISK,
	NQOS_DISK_POOL,
	NQOS_LINK,
	NQOS_TENANT,
	NQOS_FLOW,
	NQOS_BRANCH,
};

/* Fields that a kind of object does not need are 0. */
struct nqos_key {
	enum nqos_kind kind;
	u32 id;
	const void *owner;
	const void *object;
	const char *name;
	const char *subsysnqn;
};

struct nqos_entry {
	struct hlist_node hash;
	struct nqos_key key;		/* its strings live as long as the entry */
	unsigned int users;
};

/*
 * A listing is a configfs directory that puts a host, subsystem or namespace in a
 * class, or a disk in a pool. Another of the same name may replace it only while
 * @leaving is set.
 */
struct nqos_listing {
	struct nqos_entry entry;
	void *owner;			/* the class or pool; NULL once it is replaced */
	bool leaving;
	char name[NQOS_NQN_SIZE];
};

struct nqos_entry *nqos_index_find(const struct nqos_key *key);
void nqos_index_add(struct nqos_entry *entry, const struct nqos_key *key);
void nqos_index_remove(struct nqos_entry *entry);
void nqos_config_changed(void);

void *nqos_listed_in(enum nqos_kind kind, const char *name, u32 id);
int nqos_listing_add(struct nqos_listing *listing, void *owner, enum nqos_kind kind,
		     const char *name, u32 id);
void nqos_listing_remove(struct nqos_listing *listing);

#endif /* NVMEQOS_QOS_INDEX_H */
