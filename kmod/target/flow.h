/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flow is one class's account at one gate. Its start tag grows by cost over
 * weight with every command that sets out, so the lowest tag is the most owed.
 */
#ifndef NVMEQOS_TARGET_FLOW_H
#define NVMEQOS_TARGET_FLOW_H

#include <linux/list.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/rbtree.h>

#include "window.h"

#define NQT_TAG_SHIFT	16	/* keeps cost / weight exact enough */

struct nqt_flow {
	struct hlist_node hash;
	struct rb_node node;		/* in the backlog, while it has waiters */
	struct list_head waiters;
	u64 class_id;
	u64 start;			/* tags wrap, so compare by difference */
	u64 level;			/* its part of the gate's */
	u32 weight;
	u32 present;			/* tickets waiting or in flight */
	u64 last_seen;
	struct nqt_round recent;	/* sums, which fade with each sweep */
};

static inline struct nqt_flow *to_flow(const struct rb_node *node)
{
	return rb_entry(node, struct nqt_flow, node);
}

static inline bool nqt_flow_precedes(const struct nqt_flow *a, const struct nqt_flow *b)
{
	return (s64)(a->start - b->start) < 0;
}

static inline bool nqt_flow_before(struct rb_node *a, const struct rb_node *b)
{
	return nqt_flow_precedes(to_flow(a), to_flow(b));
}

static inline u64 nqt_span(const struct nqt_flow *flow, u64 cost)
{
	return div_u64(cost << NQT_TAG_SHIFT, flow->weight);
}

/* For a flow outside the backlog. What it owes is owed at the new weight. */
static inline void nqt_flow_reweigh(struct nqt_flow *flow, u32 weight, u64 virtual_time)
{
	s64 lead = flow->start - virtual_time;

	if (weight != flow->weight)
		flow->start = virtual_time + div_u64(max_t(s64, lead, 0) * flow->weight, weight);
	flow->weight = weight;
}

/* Fades the flow's sums, and puts its means in @quickest if they beat those. */
static inline void nqt_flow_fade(struct nqt_flow *flow, struct nqt_round *quickest)
{
	struct nqt_round *recent = &flow->recent;
	u64 latency, cost;

	if (!recent->count)
		return;

	latency = div_u64(recent->latency, recent->count);
	cost = div_u64(recent->cost, recent->count);
	if (!quickest->count || latency < quickest->latency)
		*quickest = (struct nqt_round) { .latency = latency, .cost = cost, .count = 1 };

	recent->count = recent->count * 3 / 4;
	recent->latency = latency * recent->count;
	recent->cost = cost * recent->count;
}

#endif /* NVMEQOS_TARGET_FLOW_H */
