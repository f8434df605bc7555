// SPDX-License-Identifier: GPL-2.0
/* Implements fair.h. At each level, an operation is O(log n) in the siblings that wait. */
#include <linux/bits.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "cost.h"
#include "fair.h"

/* Keeps cost / weight accurate to 1 part in 10,000, for a cost of 512 and any weight. */
#define NQOS_TAG_SHIFT	18

/*
 * This exceeds the charge for any command. So, apart from credit, no tag can be further
 * ahead of the virtual time.
 */
#define NQOS_MAX_LEAD	BIT_ULL(34)

static bool nqos_tag_before(u64 a, u64 b)
{
	return (s64)(a - b) < 0;
}

static struct nqos_node *to_node(const struct rb_node *sibling)
{
	return rb_entry(sibling, struct nqos_node, sibling);
}

static bool nqos_sibling_before(struct rb_node *a, const struct rb_node *b)
{
	return nqos_tag_before(to_node(a)->tag, to_node(b)->tag);
}

static u64 nqos_tag_span(const struct nqos_node *node, u64 cost)
{
	return div_u64(cost << NQOS_TAG_SHIFT, node->weight);
}

static void nqos_fair_set_tag(struct nqos_node *node, u64 tag, u32 waiting)
{
	if (node->waiting)
		rb_erase_cached(&node->sibling, &node->parent->backlog);
	node->tag = tag;
	node->waiting = waiting;
	if (waiting)
		rb_add_cached(&node->sibling, &node->parent->backlog, nqos_sibling_before);
}

/* A new node starts with the same credit as one that was idle; see nqos_fair_add(). */
void nqos_fair_init(struct nqos_node *node, struct nqos_node *parent, u32 weight, u64 credit)
{
	*node = (struct nqos_node) { .parent = parent, .weight = weight };
	INIT_LIST_HEAD(&node->tickets);
	if (parent)
		node->tag = parent->vtime - nqos_tag_span(node, credit);
}

/* The node must have no commands waiting or in flight. */
void nqos_fair_exit(struct nqos_node *node)
{
	if (node->parent->last_full_child == node)
		node->parent->last_full_child = NULL;
}

/* If the node's tag is ahead of the virtual time, its lead is rescaled to the new weight. */
void nqos_fair_set_weight(struct nqos_node *node, u32 weight)
{
	u64 vtime = node->parent->vtime;
	u64 lead = max_t(s64, node->tag - vtime, 0);

	if (weight == node->weight)
		return;
	nqos_fair_set_tag(node, vtime + mul_u64_u64_div_u64(lead, node->weight, weight),
			  node->waiting);
	node->weight = weight;
}

/*
 * Queues a command. A node that had nothing waiting may keep up to @credit of unused
 * share, which makes up for the time that its commands spent in flight and at their
 * host. A node with nothing in flight gets no credit for a large command, because a run
 * of those would block all other nodes.
 */
void nqos_fair_add(struct nqos_ticket *ticket, u64 credit)
{
	struct nqos_node *node = ticket->leaf;

	list_add_tail(&ticket->entry, &node->tickets);
	for (; node->parent; node = node->parent) {
		u64 earliest;

		if (node->waiting) {
			node->waiting++;
			continue;
		}
		earliest = node->parent->vtime;
		if (node->inflight || ticket->cost < NQOS_LARGE_COST)
			earliest -= nqos_tag_span(node, credit);
		/*
		 * After terabytes of other traffic, an idle node's tag has wrapped and
		 * seems to be far ahead. This test resets such a tag too.
		 */
		if (node->tag - earliest > nqos_tag_span(node, 2 * credit + NQOS_MAX_LEAD))
			node->tag = earliest;
		nqos_fair_set_tag(node, node->tag, 1);
	}
	node->waiting++;
}

/* Returns the next command in or below @node, or NULL. */
struct nqos_ticket *nqos_fair_first(struct nqos_node *node)
{
	struct rb_node *first;

	while ((first = rb_first_cached(&node->backlog)))
		node = to_node(first);
	return list_first_entry_or_null(&node->tickets, struct nqos_ticket, entry);
}

/* Dequeues a command and charges @cost, but moves no tag more than @max_lead ahead. */
static void nqos_fair_charge(struct nqos_ticket *ticket, u64 cost, u64 max_lead)
{
	struct nqos_node *node = ticket->leaf;

	list_del(&ticket->entry);
	for (; node->parent; node = node->parent) {
		s64 room = node->parent->vtime + nqos_tag_span(node, max_lead) - node->tag;

		room = clamp_t(s64, room, 0, nqos_tag_span(node, cost));
		nqos_fair_set_tag(node, node->tag + room, node->waiting - 1);
	}
	node->waiting--;
}

void nqos_fair_remove(struct nqos_ticket *ticket)
{
	nqos_fair_charge(ticket, 0, 0);
}

/* Dequeues and charges the command that nqos_fair_first() returned for the root. */
void nqos_fair_take(struct nqos_ticket *ticket)
{
	struct nqos_node *node = ticket->leaf;

	list_del(&ticket->entry);
	for (; node->parent; node = node->parent) {
		if (nqos_tag_before(node->parent->vtime, node->tag))
			node->parent->vtime = node->tag;
		nqos_fair_set_tag(node, node->tag + nqos_tag_span(node, ticket->cost),
				  node->waiting - 1);
	}
	node->waiting--;
}

/*
 * Dequeues a command before its tenant's turn. It counts towards the tenant's share,
 * but any debt beyond @credit is dropped, because it might never be repaid.
 */
void nqos_fair_take_early(struct nqos_ticket *ticket, u64 credit)
{
	for (struct nqos_node *node = ticket->leaf; node->parent; node = node->parent) {
		struct nqos_node *parent = node->parent;

		/* Below the tenant it may be in turn, and then the virtual time advances. */
		if (parent->parent && rb_first_cached(&parent->backlog) == &node->sibling &&
		    nqos_tag_before(parent->vtime, node->tag))
			parent->vtime = node->tag;
	}
	nqos_fair_charge(ticket, ticket->cost, credit + ticket->cost);
}

/* Counts the command as in flight. A node with @full_cost in flight has filled the window. */
void nqos_fair_add_inflight(struct nqos_ticket *ticket, u64 full_cost, u64 now)
{
	for (struct nqos_node *node = ticket->leaf; node; node = node->parent) {
		node->inflight++;
		node->inflight_cost += ticket->cost;
		if (node->parent && node->inflight_cost >= full_cost) {
			node->parent->last_full_child = node;
			node->parent->last_full_at = now;
		}
	}
}

void nqos_fair_sub_inflight(struct nqos_ticket *ticket)
{
	for (struct nqos_node *node = ticket->leaf; node; node = node->parent) {
		node->inflight--;
		node->inflight_cost -= ticket->cost;
	}
}

/*
 * Returns true if @leaf or one of its ancestors is below its share and has at most
 * @max_inflight commands in flight.
 */
bool nqos_fair_is_below_share(const struct nqos_node *leaf, u32 max_inflight)
{
	for (const struct nqos_node *node = leaf; node->parent; node = node->parent)
		if (node->inflight <= max_inflight &&
		    nqos_tag_before(node->tag, node->parent->vtime))
			return true;
	return false;
}

/*
 * Looks for nodes that have filled the window by themselves, and that would go before
 * @leaf if they had a command waiting. Returns when one last did so, or 0 if there is
 * none.
 */
u64 nqos_fair_last_full_at(const struct nqos_node *leaf)
{
	u64 latest = 0;

	for (const struct nqos_node *node = leaf; node->parent; node = node->parent) {
		const struct nqos_node *last_full_child = node->parent->last_full_child;

		if (last_full_child && nqos_tag_before(last_full_child->tag, node->tag))
			latest = max(latest, node->parent->last_full_at);
	}
	return latest;
}
