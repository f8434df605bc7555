// SPDX-License-Identifier: GPL-2.0
/* The rules that put a command in a class: its namespace, subsystem, host, then DSCP. */
#include <linux/string.h>

#include "match.h"

static struct nqos_class *by_dscp[NQOS_DSCP_MAX + 1];
static LIST_HEAD(queues);
static unsigned int nr_classes;

struct nqos_class *nqos_default_class;
bool nqos_scheduling;

/* No class can list nsid 0, so passing 0 returns the class of the queue itself. */
struct nqos_class *nqos_match(const struct nqos_queue *queue, u32 nsid)
{
	struct nqos_class *class = nqos_listed_in(NQOS_LISTED_NAMESPACE, queue->subsysnqn, nsid) ?:
				   nqos_listed_in(NQOS_LISTED_SUBSYSTEM, queue->subsysnqn, 0) ?:
				   nqos_listed_in(NQOS_LISTED_HOST, queue->hostnqn, 0);

	if (class)
		return class;
	class = by_dscp[queue->dscp];
	return class && !class->nr_listed ? class : nqos_default_class;
}

static void nqos_match_changed(void)
{
	struct nqos_queue *queue;

	nqos_config_changed();
	list_for_each_entry(queue, &queues, entry)
		queue->ops->class_changed(queue, nqos_match(queue, 0)->name);
}

void nqos_match_add_queue(struct nqos_queue *queue)
{
	list_add(&queue->entry, &queues);
	queue->ops->class_changed(queue, nqos_match(queue, 0)->name);
}

void nqos_match_remove_queue(struct nqos_queue *queue)
{
	list_del_init(&queue->entry);
	queue->ops->class_changed(queue, NULL);
}

/*
 * Turns scheduling on. Called when a class is created or written to, so the default
 * class counts only from the first write.
 */
void nqos_match_add_class(struct nqos_class *class)
{
	nr_classes += !class->in_use;
	class->in_use = true;
	WRITE_ONCE(nqos_scheduling, true);
}

static void nqos_match_move_dscp(struct nqos_class *class, int dscp)
{
	if (class->dscp >= 0)
		by_dscp[class->dscp] = NULL;
	if (dscp >= 0)
		by_dscp[dscp] = class;
	WRITE_ONCE(class->dscp, dscp);
	nqos_match_changed();
}

/* The class's lists must be empty. */
void nqos_match_remove_class(struct nqos_class *class)
{
	class->removed = true;
	nqos_match_move_dscp(class, -1);
	WRITE_ONCE(nqos_scheduling, --nr_classes);
}

int nqos_match_set_dscp(struct nqos_class *class, int dscp)
{
	if (class->removed)
		return -ENOENT;
	if (dscp >= 0 && class == nqos_default_class)
		return -EINVAL;
	if (dscp >= 0 && by_dscp[dscp] && by_dscp[dscp] != class)
		return -EEXIST;
	nqos_match_move_dscp(class, dscp);
	return 0;
}

/* @class has gained or lost a listing. A class with any listing is not matched by DSCP. */
void nqos_match_count_listing(struct nqos_class *class, enum nqos_kind kind, int change)
{
	class->nr_listed += change;

	/* Avoid walking all queues for each of thousands of namespaces that are being listed. */
	if (kind != NQOS_LISTED_NAMESPACE || class->nr_listed <= 1)
		nqos_match_changed();
}
