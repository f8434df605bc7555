/* SPDX-License-Identifier: GPL-2.0 */
/* Classes: who belongs to which, their ceilings and their counters. */
#ifndef NVMEQOS_TARGET_CLASS_H
#define NVMEQOS_TARGET_CLASS_H

#include <linux/hrtimer.h>
#include <linux/percpu-refcount.h>

#include "../common/config.h"
#include "ceiling.h"
#include "target.h"

#define NQT_WEIGHT_DEFAULT	100
#define NQT_WEIGHT_MAX		10000

/* Bucket n has latencies up to 16 << n microseconds, and the last one the rest. */
#define NQT_LATENCY_BUCKETS	23
#define NQT_LATENCY_FIRST_US	16

enum nqt_counter {
	NQT_READ_IOS,
	NQT_WRITE_IOS,
	NQT_OTHER_IOS,
	NQT_READ_BYTES,
	NQT_WRITE_BYTES,
	NQT_HELD_IOS,
	NQT_HELD_NS,
	NQT_DROPPED_IOS,
	NQT_QUEUED,		/* these two go down as well as up */
	NQT_IN_FLIGHT,
	NQT_COST,
	NQT_LATENCY_NS,
	NQT_LATENCY_HISTOGRAM,
	NQT_COUNTERS = NQT_LATENCY_HISTOGRAM + NQT_LATENCY_BUCKETS
};

struct nqt_counters {
	u64 value[NQT_COUNTERS];
};

/* It lives until its directory is gone and its last command has ended. */
struct nqt_class {
	struct percpu_ref ref;
	struct nqt_counters __percpu *counters;
	u64 id;				/* never used again */
	int weight;
	bool limited;			/* it has a ceiling */

	spinlock_t lock;		/* @ceiling and @held */
	struct nqt_ceiling ceiling;
	struct list_head held[NQT_DIRECTIONS];
	struct hrtimer timer;

	/* Under classes_lock. */
	struct list_head entry;
	int dscp;
	unsigned int nr_hosts;

	struct work_struct free_work;
	char name[NQ_NAME_MAX + 1];
};

struct nqt_host {
	struct hlist_node hash;
	struct nqt_class *class;
	char nqn[NVMF_NQN_SIZE + 1];
};

static inline void nqt_count(struct nqt_class *class, enum nqt_counter counter, u64 amount)
{
	this_cpu_add(class->counters->value[counter], amount);
}

/* class.c */
extern struct nqt_class *nqt_default_class;
extern bool nqt_classes_compete;	/* there is one besides the default */

struct nqt_class *nqt_class_new(const char *name);
void nqt_class_retire(struct nqt_class *class);
int nqt_class_set_dscp(struct nqt_class *class, int dscp);
int nqt_class_add_host(struct nqt_class *class, struct nqt_host *host);
void nqt_class_remove_host(struct nqt_host *host);
void nqt_class_join(struct nqt_queue *queue);
void nqt_class_leave(struct nqt_queue *queue);
bool nqt_classes_sweep(struct list_head *released);
int nqt_classes_init(void);
void nqt_classes_exit(void);

/* throttle.c */
void nqt_throttle_init(struct nqt_class *class);
void nqt_throttle_set(struct nqt_class *class, enum nqt_limit limit, u64 rate);
bool nqt_throttle_pass(struct nqt_cmd *cmd, u64 now);
bool nqt_throttle_sweep(struct nqt_class *class, struct list_head *released);

/* class_config.c */
void nqt_classes_config_init(struct config_group *parent);

#endif /* NVMEQOS_TARGET_CLASS_H */
