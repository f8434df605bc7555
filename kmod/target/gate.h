/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A gate shares one disk, or one direction of one link, between classes: it
 * decides who goes next, and when. The caller does the locking and tells the
 * time, in nanoseconds.
 */
#ifndef NVMEQOS_TARGET_GATE_H
#define NVMEQOS_TARGET_GATE_H

#include <linux/hashtable.h>
#include <linux/rbtree.h>
#include <linux/time64.h>

#include "window.h"

/* How often nqt_gate_sweep() is due. */
#define NQT_SWEEP_NS	(50 * NSEC_PER_MSEC)

struct nqt_flow;

/* A command's place at a gate. The caller fills in the first five fields. */
struct nqt_ticket {
	u64 class_id;
	u32 weight;
	u32 cost;
	const void *disk;
	u64 deadline;		/* when it goes, whatever the weights say */

	struct nqt_flow *flow;	/* NULL unless it is waiting or in flight */
	struct list_head entry;
	u64 set_out;
	u64 level;
	u32 round_id;
	bool counted;		/* it takes up room in the window */
};

/* Notices that two different things were seen close together. */
struct nqt_variety {
	u64 last;
	u64 last_seen;
	u64 until;
};

struct nqt_gate {
	DECLARE_HASHTABLE(flows, 6);	/* the classes that were here lately */
	struct rb_root_cached backlog;	/* those with waiters, next one first */
	struct list_head counted;	/* tickets in the window, oldest first */
	unsigned int nr_flows;
	unsigned int nr_busy;		/* flows with anything waiting or in flight */
	u64 virtual_time;
	u64 level;			/* the cost of the counted tickets */
	struct nqt_flow *leader;	/* the last to have half the window */
	u64 leads_until;
	struct nqt_flow *awaited;	/* the most owed of those that ran out of waiters */
	u64 awaited_until;

	bool limiting;			/* else it lets everything through */
	bool is_link;
	struct nqt_variety classes;
	struct nqt_variety disks;
	struct nqt_window window;

	/* The mean command of the class that is served the quickest. */
	u64 quick_latency;
	u32 quick_cost;
	u64 last_progress;
};

enum nqt_verdict {
	NQT_STAY,
	NQT_EVICT,
};

struct nqt_sweep {
	/* May also bring the ticket's weight up to date. */
	enum nqt_verdict (*judge)(struct nqt_ticket *ticket);
	/* @passed: it is now in flight. If not, it has left the gate. */
	void (*release)(struct nqt_sweep *sweep, struct nqt_ticket *ticket, bool passed);
};

void nqt_gate_init(struct nqt_gate *gate, bool is_link);
int nqt_gate_add(struct nqt_gate *gate, struct nqt_ticket *ticket, u64 now);
struct nqt_ticket *nqt_gate_next(struct nqt_gate *gate, u64 now);
void nqt_gate_done(struct nqt_gate *gate, struct nqt_ticket *ticket, bool served, u64 now);
bool nqt_gate_sweep(struct nqt_gate *gate, struct nqt_sweep *sweep, u64 now);
void nqt_gate_destroy(struct nqt_gate *gate);

#endif /* NVMEQOS_TARGET_GATE_H */
