/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses the next command, by hierarchical start-time fair queueing.
 *
 * Commands wait in the leaves. Each command that is dequeued adds cost / weight to the
 * tag of its leaf and of every ancestor. Among siblings, the lowest tag goes first. A
 * node whose tag is behind its parent's virtual time is "below its share". The caller
 * does the locking.
 */
#ifndef NVMEQOS_QOS_FAIR_H
#define NVMEQOS_QOS_FAIR_H

#include <linux/list.h>
#include <linux/rbtree.h>

#include "qos.h"

/**
 * struct nqos_node - a tenant, a hint group or a flow in one stage's tree
 * @parent: NULL for the root
 * @sibling: in the parent's @backlog, while @waiting is not 0
 * @backlog: the children that have commands waiting, sorted by tag
 * @tickets: the commands that wait in a leaf, oldest first
 * @tag: the start tag of its next command, in the parent's virtual time. It wraps.
 * @vtime: the virtual time: the highest tag of a child that was dequeued in turn
 * @inflight_cost: the total cost of the @inflight commands
 * @last_full_child: the last child whose own commands filled the window
 * @last_full_at: when that happened
 * @weight: its share relative to its siblings
 * @waiting: the number of commands that wait in or below it
 * @inflight: the number that were dequeued from there and have not completed
 * @drained: set by a pool for a leaf that has commands in flight and none waiting
 */
struct nqos_node {
	struct nqos_node *parent;
	struct rb_node sibling;
	struct rb_root_cached backlog;
	struct list_head tickets;
	u64 tag;
	u64 vtime;
	u64 inflight_cost;
	struct nqos_node *last_full_child;
	u64 last_full_at;
	u32 weight;
	u32 waiting;
	u32 inflight;
	bool drained;
};

void nqos_fair_init(struct nqos_node *node, struct nqos_node *parent, u32 weight, u64 credit);
void nqos_fair_exit(struct nqos_node *node);
void nqos_fair_set_weight(struct nqos_node *node, u32 weight);

void nqos_fair_add(struct nqos_ticket *ticket, u64 credit);
struct nqos_ticket *nqos_fair_first(struct nqos_node *node);
void nqos_fair_remove(struct nqos_ticket *ticket);
void nqos_fair_take(struct nqos_ticket *ticket);
void nqos_fair_take_early(struct nqos_ticket *ticket, u64 credit);

void nqos_fair_add_inflight(struct nqos_ticket *ticket, u64 full_cost, u64 now);
void nqos_fair_sub_inflight(struct nqos_ticket *ticket);
bool nqos_fair_is_below_share(const struct nqos_node *leaf, u32 max_inflight);
u64 nqos_fair_last_full_at(const struct nqos_node *leaf);

#endif /* NVMEQOS_QOS_FAIR_H */
