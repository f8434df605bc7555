/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who goes next: start-time fair queueing over a tree.
 *
 * Commands wait in the leaves. A node's tag grows by cost over weight with each
 * command that leaves through it, and among siblings the lowest tag goes first.
 * The caller does the locking.
 */
#ifndef NVMEQOS_QOS_FAIR_H
#define NVMEQOS_QOS_FAIR_H

#include <linux/list.h>
#include <linux/rbtree.h>

#include "qos.h"

/**
 * struct nqos_node - a tenant, a group of its commands or a flow, in one tree
 * @parent: NULL for the root
 * @sibling: in the parent's @backlog, while @waiting is not 0
 * @backlog: the children that have commands waiting, by tag
 * @tickets: the commands that wait in a leaf, oldest first
 * @tag: when its next command is due, in the parent's virtual time. It wraps.
 * @vtime: the highest tag with which a child has gone in its turn
 * @inflight_cost: the cost of @inflight
 * @last_full_child: the last child to fill the window by itself
 * @last_full_at: when it did
 * @weight: its share against its siblings'
 * @waiting: commands that wait in it or below
 * @inflight: commands that have gone from there, and have not ended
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
