// SPDX-License-Identifier: GPL-2.0
/*
 * Start-time fair queueing over a measured window.
 *
 * Each class has a flow, whose start tag grows by cost over weight with every
 * command that sets out. The flow with the lowest tag goes next, as long as the
 * window has room. Flows exist only for classes that are active here.
 */
#include <linux/math64.h>
#include <linux/slab.h>

#include "gate.h"

#define TAG_SHIFT		16	/* keeps cost / weight exact enough */
#define CONTENTION_LASTS	(500 * NSEC_PER_MSEC)
#define FLOW_LASTS		(2 * NSEC_PER_SEC)
#define OVERDUE_FACTOR		8
#define STALL_NS		(100 * NSEC_PER_MSEC)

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

static struct nqt_flow *to_flow(const struct rb_node *node)
{
	return rb_entry(node, struct nqt_flow, node);
}

static bool nqt_flow_before(struct rb_node *a, const struct rb_node *b)
{
	return (s64)(to_flow(a)->start - to_flow(b)->start) < 0;
}

static u64 nqt_span(const struct nqt_flow *flow, u64 cost)
{
	return div_u64(cost << TAG_SHIFT, flow->weight);
}

void nqt_gate_init(struct nqt_gate *gate, bool is_link)
{
	*gate = (struct nqt_gate) { .is_link = is_link };
	INIT_LIST_HEAD(&gate->counted);
}

static struct nqt_flow *nqt_flow_get(struct nqt_gate *gate, const struct nqt_ticket *ticket)
{
	struct nqt_flow *flow;

	hash_for_each_possible(gate->flows, flow, hash, ticket->class_id)
		if (flow->class_id == ticket->class_id)
			return flow;

	flow = kzalloc(sizeof(*flow), GFP_ATOMIC | __GFP_NOWARN);
	if (!flow)
		return NULL;
	flow->class_id = ticket->class_id;
	flow->weight = ticket->weight;
	flow->start = gate->virtual_time;
	INIT_LIST_HEAD(&flow->waiters);
	hash_add(gate->flows, &flow->hash, flow->class_id);
	gate->nr_flows++;
	return flow;
}

/* For a flow outside the backlog. What it owes is owed at the new weight. */
static void nqt_flow_reweigh(struct nqt_gate *gate, struct nqt_flow *flow, u32 weight)
{
	s64 lead = flow->start - gate->virtual_time;

	if (weight != flow->weight)
		flow->start = gate->virtual_time +
			      div_u64(max_t(s64, lead, 0) * flow->weight, weight);
	flow->weight = weight;
}

static void nqt_variety_see(struct nqt_variety *variety, u64 thing, u64 now)
{
	if (thing != variety->last && variety->last_seen &&
	    now - variety->last_seen < CONTENTION_LASTS)
		variety->until = now + CONTENTION_LASTS;
	variety->last = thing;
	variety->last_seen = now;
}

/*
 * A class that is alone has nobody to share with. Classes on one disk are kept
 * in order by that disk's gate, whose window covers the link too.
 */
static bool nqt_gate_is_contended(const struct nqt_gate *gate, u64 now)
{
	if (gate->is_link && now >= gate->disks.until)
		return false;
	return gate->nr_busy > 1 || now < gate->classes.until;
}

/* Makes @ticket wait. Fails only for lack of memory. */
int nqt_gate_add(struct nqt_gate *gate, struct nqt_ticket *ticket, u64 now)
{
	struct nqt_flow *flow = nqt_flow_get(gate, ticket);

	if (!flow)
		return -ENOMEM;

	if (list_empty(&flow->waiters)) {
		u64 earliest;

		/*
		 * Being idle earns a class one window at most. That is enough
		 * to make up for its commands being on their way to us.
		 */
		nqt_flow_reweigh(gate, flow, ticket->weight);
		earliest = gate->virtual_time - nqt_span(flow, gate->window.size);
		if ((s64)(flow->start - earliest) < 0)
			flow->start = earliest;
		rb_add_cached(&flow->node, &gate->backlog, nqt_flow_before);
	}
	list_add_tail(&ticket->entry, &flow->waiters);
	ticket->flow = flow;
	gate->nr_busy += !flow->present++;

	nqt_variety_see(&gate->classes, ticket->class_id, now);
	nqt_variety_see(&gate->disks, (uintptr_t)ticket->disk, now);
	if (!gate->limiting && nqt_gate_is_contended(gate, now)) {
		gate->limiting = true;
		nqt_window_start(&gate->window, ticket->cost, now);
	}
	return 0;
}

/* For the flow that is first in the backlog. */
static bool nqt_flow_may_go(struct nqt_gate *gate, const struct nqt_flow *flow, u64 now)
{
	const struct nqt_flow *leader = gate->leader;

	if (!gate->limiting)
		return true;

	/*
	 * A class may have all its commands in flight and still be owed its turn.
	 * If they keep the device busy, letting others in would only slow it down.
	 */
	if (now < gate->leads_until && leader && leader->level &&
	    (s64)(flow->start - leader->start) > 0) {
		gate->window.round.withheld |= gate->level < gate->window.limit;
		return false;
	}

	/* A class's only command need not wait for room. */
	return gate->level < gate->window.limit || flow->present == 1;
}

static void nqt_ticket_set_out(struct nqt_gate *gate, struct nqt_ticket *ticket, u64 now)
{
	if (!gate->level)
		gate->last_progress = now;
	gate->level += ticket->cost;
	ticket->flow->level += ticket->cost;

	/* Half the window keeps the device nine tenths busy, for one turnover. */
	if (2 * ticket->flow->level >= gate->window.size) {
		gate->leader = ticket->flow;
		gate->leads_until = now + gate->quick_latency;
	}

	list_move_tail(&ticket->entry, &gate->counted);
	ticket->counted = true;
	ticket->set_out = now;
	ticket->level = gate->level;
	ticket->round_id = gate->window.round_id;
}

/* The next ticket that may go, which is in flight from here on, or NULL. */
struct nqt_ticket *nqt_gate_next(struct nqt_gate *gate, u64 now)
{
	struct rb_node *first = rb_first_cached(&gate->backlog);
	struct nqt_ticket *ticket;
	struct nqt_flow *flow;

	if (!first)
		return NULL;

	flow = to_flow(first);
	if (!nqt_flow_may_go(gate, flow, now))
		return NULL;

	ticket = list_first_entry(&flow->waiters, struct nqt_ticket, entry);
	nqt_ticket_set_out(gate, ticket, now);
	if ((s64)(flow->start - gate->virtual_time) > 0)
		gate->virtual_time = flow->start;

	rb_erase_cached(&flow->node, &gate->backlog);
	flow->start += nqt_span(flow, ticket->cost);
	if (!list_empty(&flow->waiters))
		rb_add_cached(&flow->node, &gate->backlog, nqt_flow_before);
	return ticket;
}

static void nqt_ticket_uncount(struct nqt_gate *gate, struct nqt_ticket *ticket)
{
	list_del(&ticket->entry);
	ticket->counted = false;
	gate->level -= ticket->cost;
	ticket->flow->level -= ticket->cost;
}

static void nqt_ticket_leave(struct nqt_gate *gate, struct nqt_ticket *ticket, u64 now)
{
	gate->nr_busy -= !--ticket->flow->present;
	ticket->flow->last_seen = now;
	ticket->flow = NULL;
}

/*
 * A command that is far behind others at @time is not in the queue that we
 * manage. It waits for a slow or dead host, and must not keep them out.
 */
static void nqt_gate_forget_overdue(struct nqt_gate *gate, u64 time)
{
	u64 patience = OVERDUE_FACTOR * gate->quick_latency;
	struct nqt_ticket *ticket, *next;

	list_for_each_entry_safe(ticket, next, &gate->counted, entry) {
		if (time <= ticket->set_out + patience)
			break;
		if (ticket->cost > gate->quick_cost &&
		    time <= ticket->set_out + patience * (ticket->cost / gate->quick_cost))
			break;
		nqt_ticket_uncount(gate, ticket);
	}
}

/* @served: it got what it came for, so its latency says something. */
void nqt_gate_done(struct nqt_gate *gate, struct nqt_ticket *ticket, bool served, u64 now)
{
	struct nqt_round *recent = &ticket->flow->recent;
	u64 latency = now - min(now, ticket->set_out);

	if (ticket->counted) {
		nqt_ticket_uncount(gate, ticket);
		gate->last_progress = now;
		if (served && gate->limiting)
			nqt_window_sample(&gate->window, ticket->round_id, ticket->level,
					  ticket->cost, latency, now);
	}
	if (served) {
		recent->latency += latency;
		recent->cost += ticket->cost;
		recent->count++;
		if (gate->limiting && gate->quick_cost)
			nqt_gate_forget_overdue(gate, ticket->set_out);
	}
	nqt_ticket_leave(gate, ticket, now);
}

static void nqt_flow_sweep_waiters(struct nqt_gate *gate, struct nqt_flow *flow,
				   struct nqt_sweep *sweep, u64 now)
{
	struct nqt_ticket *ticket, *next;

	rb_erase_cached(&flow->node, &gate->backlog);
	list_for_each_entry_safe(ticket, next, &flow->waiters, entry) {
		if (sweep->judge(ticket) == NQT_EVICT) {
			list_del(&ticket->entry);
			nqt_ticket_leave(gate, ticket, now);
			sweep->release(sweep, ticket, false);
			continue;
		}
		nqt_flow_reweigh(gate, flow, ticket->weight);

		/* It is not charged: a debt that can never be paid helps nobody. */
		if (now >= ticket->deadline) {
			nqt_ticket_set_out(gate, ticket, now);
			sweep->release(sweep, ticket, true);
		}
	}
	if (!list_empty(&flow->waiters))
		rb_add_cached(&flow->node, &gate->backlog, nqt_flow_before);
}

static void nqt_flow_sweep_latency(struct nqt_flow *flow, struct nqt_round *quickest)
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

static void nqt_flow_free(struct nqt_gate *gate, struct nqt_flow *flow)
{
	if (gate->leader == flow)
		gate->leader = NULL;
	hash_del(&flow->hash);
	gate->nr_flows--;
	kfree(flow);
}

/*
 * Does all that no arrival or completion sets off. Call nqt_gate_next() after
 * it. Returns false once the gate is out of use.
 */
bool nqt_gate_sweep(struct nqt_gate *gate, struct nqt_sweep *sweep, u64 now)
{
	struct nqt_round quickest = {};
	struct hlist_node *next;
	struct nqt_flow *flow;
	int bucket;

	hash_for_each_safe(gate->flows, bucket, next, flow, hash) {
		if (!list_empty(&flow->waiters))
			nqt_flow_sweep_waiters(gate, flow, sweep, now);
		nqt_flow_sweep_latency(flow, &quickest);
		if (!flow->present && now > flow->last_seen + FLOW_LASTS)
			nqt_flow_free(gate, flow);
	}
	if (quickest.count) {
		gate->quick_latency = quickest.latency;
		gate->quick_cost = quickest.cost;
	}

	/* A window full of stuck commands lets out nothing that could overtake them. */
	if (gate->quick_cost && now > gate->last_progress + STALL_NS)
		nqt_gate_forget_overdue(gate, now - STALL_NS);

	gate->limiting &= nqt_gate_is_contended(gate, now);
	return gate->nr_flows;
}

/* For a gate without tickets. */
void nqt_gate_destroy(struct nqt_gate *gate)
{
	struct hlist_node *next;
	struct nqt_flow *flow;
	int bucket;

	hash_for_each_safe(gate->flows, bucket, next, flow, hash)
		nqt_flow_free(gate, flow);
}
