// SPDX-License-Identifier: GPL-2.0
/* The set of classes, and which one each I/O queue is in. */
#include <linux/hashtable.h>
#include <linux/jhash.h>

#include "class.h"

/*
 * Protects the tables below, the classes' DSCPs and hosts, and each queue's
 * class against other writers. Workers read a queue's class under RCU.
 */
static DEFINE_MUTEX(classes_lock);
static LIST_HEAD(classes);
static LIST_HEAD(members);
static DEFINE_HASHTABLE(hosts, 8);
static struct nqt_class *by_dscp[NQ_DSCP_MAX + 1];
static u64 last_id;

struct nqt_class *nqt_default_class;
bool nqt_classes_compete;

static u32 nqt_nqn_hash(const char *nqn)
{
	return jhash(nqn, strlen(nqn), 0);
}

static struct nqt_host *nqt_host_find(const char *nqn)
{
	struct nqt_host *host;

	hash_for_each_possible(hosts, host, hash, nqt_nqn_hash(nqn))
		if (!strcmp(host->nqn, nqn))
			return host;
	return NULL;
}

static void nqt_class_assign(struct nqt_queue *queue)
{
	struct nqt_class *class = by_dscp[nq_tos_dscp(queue->info.tos_asked)];
	struct nqt_host *host = nqt_host_find(queue->hostnqn);

	if (host)
		class = host->class;
	else if (!class || class->nr_hosts)
		class = nqt_default_class;

	if (class != rcu_access_pointer(queue->class)) {
		rcu_assign_pointer(queue->class, class);
		nq_info_set_class(&queue->info, class->name);
	}
}

/* Commands that a queue's old class holds move at the next sweep. */
static void nqt_class_assign_all(void)
{
	struct nqt_queue *queue;

	lockdep_assert_held(&classes_lock);
	list_for_each_entry(queue, &members, class_entry)
		nqt_class_assign(queue);
	WRITE_ONCE(nqt_classes_compete, !list_is_singular(&classes));
}

void nqt_class_join(struct nqt_queue *queue)
{
	mutex_lock(&classes_lock);
	list_add(&queue->class_entry, &members);
	nqt_class_assign(queue);
	mutex_unlock(&classes_lock);
}

/* For a queue with no command under way, member or not. */
void nqt_class_leave(struct nqt_queue *queue)
{
	mutex_lock(&classes_lock);
	list_del_init(&queue->class_entry);
	RCU_INIT_POINTER(queue->class, NULL);
	nq_info_set_class(&queue->info, NULL);
	mutex_unlock(&classes_lock);
}

static void nqt_class_move_dscp(struct nqt_class *class, int dscp)
{
	if (class->dscp >= 0)
		by_dscp[class->dscp] = NULL;
	if (dscp >= 0)
		by_dscp[dscp] = class;
	WRITE_ONCE(class->dscp, dscp);
	nqt_class_assign_all();
}

int nqt_class_set_dscp(struct nqt_class *class, int dscp)
{
	int err = 0;

	mutex_lock(&classes_lock);
	if (list_empty(&class->entry))
		err = -ENOENT;
	else if (dscp >= 0 && class == nqt_default_class)
		err = -EINVAL;
	else if (dscp >= 0 && by_dscp[dscp] && by_dscp[dscp] != class)
		err = -EEXIST;
	else
		nqt_class_move_dscp(class, dscp);
	mutex_unlock(&classes_lock);
	return err;
}

int nqt_class_add_host(struct nqt_class *class, struct nqt_host *host)
{
	int err = -EEXIST;

	/* It takes whoever is left over, so it cannot have a list. */
	if (class == nqt_default_class)
		return -EINVAL;

	mutex_lock(&classes_lock);
	if (!nqt_host_find(host->nqn)) {
		host->class = class;
		hash_add(hosts, &host->hash, nqt_nqn_hash(host->nqn));
		class->nr_hosts++;
		nqt_class_assign_all();
		err = 0;
	}
	mutex_unlock(&classes_lock);
	return err;
}

void nqt_class_remove_host(struct nqt_host *host)
{
	mutex_lock(&classes_lock);
	hash_del(&host->hash);
	host->class->nr_hosts--;
	nqt_class_assign_all();
	mutex_unlock(&classes_lock);
}

/* Returns whether any ceiling still holds a command. */
bool nqt_classes_sweep(struct list_head *released)
{
	struct nqt_class *class;
	bool holding = false;

	mutex_lock(&classes_lock);
	list_for_each_entry(class, &classes, entry)
		if (READ_ONCE(class->limited))
			holding |= nqt_throttle_sweep(class, released);
	mutex_unlock(&classes_lock);
	return holding;
}

static void nqt_class_free_work(struct work_struct *work)
{
	struct nqt_class *class = container_of(work, struct nqt_class, free_work);

	hrtimer_cancel(&class->timer);
	percpu_ref_exit(&class->ref);
	free_percpu(class->counters);
	kfree(class);
}

static void nqt_class_release(struct percpu_ref *ref)
{
	queue_work(nqt_quick_wq, &container_of(ref, struct nqt_class, ref)->free_work);
}

/* The caller ends it with nqt_class_retire(), and then kills the reference. */
struct nqt_class *nqt_class_new(const char *name)
{
	struct nqt_class *class = kzalloc(sizeof(*class), GFP_KERNEL);

	if (!class)
		return NULL;

	class->counters = alloc_percpu(struct nqt_counters);
	if (!class->counters || percpu_ref_init(&class->ref, nqt_class_release, 0, GFP_KERNEL)) {
		free_percpu(class->counters);
		kfree(class);
		return NULL;
	}
	strscpy(class->name, name, sizeof(class->name));
	class->weight = NQT_WEIGHT_DEFAULT;
	class->dscp = -1;
	INIT_WORK(&class->free_work, nqt_class_free_work);
	nqt_throttle_init(class);

	mutex_lock(&classes_lock);
	class->id = ++last_id;
	list_add_tail(&class->entry, &classes);
	nqt_class_assign_all();
	mutex_unlock(&classes_lock);
	return class;
}

/* For a class without hosts. Its queues and held commands move on. */
void nqt_class_retire(struct nqt_class *class)
{
	mutex_lock(&classes_lock);
	list_del_init(&class->entry);
	nqt_class_move_dscp(class, -1);
	mutex_unlock(&classes_lock);

	for (int limit = 0; limit < NQT_LIMITS; limit++)
		nqt_throttle_set(class, limit, 0);

	/* A worker that found it as its queue's class has its reference after this. */
	synchronize_rcu_expedited();
}

int nqt_classes_init(void)
{
	nqt_default_class = nqt_class_new("default");
	return nqt_default_class ? 0 : -ENOMEM;
}

/* Leaves the freeing of classes on nqt_quick_wq. */
void nqt_classes_exit(void)
{
	nqt_class_retire(nqt_default_class);
	percpu_ref_kill(&nqt_default_class->ref);
	rcu_barrier();
}
