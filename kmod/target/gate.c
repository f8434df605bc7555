// SPDX-License-Identifier: GPL-2.0
/*
 * Start-time fair queueing over a measured window.
 *
 * The flow with the lowest tag goes next, as long as the window has room. Flows
 * exist only for classes that are active here.
 */
#include <linux/slab.h>

#include "flow.h"
#include "gate.h"

#define CONTENTION_LASTS	(500 * NSEC_PER_MSEC)
#define FLOW_LASTS		(2 * NSEC_PER_SEC)
#define OVERDUE_FACTOR		8
#define PADDED_CREDIT		4	/* windows; a batch is over in milliseconds */
#define STALL_NS		(100 * NSEC_PER_MSEC)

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
		u64 credit = gate->window.size * (gate->window.padded ? PADDED_CREDIT : 1);
		u64 earliest;

		/*
		 * Being idle earns a class just enough to make up for its
		 * commands being on their way to us.
		 */
		nqt_flow_reweigh(flow, ticket->weight, gate->virtual_time);
		earliest = gate->virtual_time - nqt_span(flow, credit);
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

/* Whether @flow has to leave room for a class that is owed, but has no waiters. */
static bool nqt_flow_must_yield(const struct nqt_gate *gate, const struct nqt_flow *flow, u64 now)
{
	const struct nqt_flow *awaited = gate->awaited;
	const struct nqt_flow *leader = gate->leader;

	/* If its commands keep the device busy, others would only slow it down. */
	if (now < gate->leads_until && leader && leader->level && nqt_flow_precedes(leader, flow))
		return true;

	/* Half of a padded window keeps the device busy until its next ones come. */
	return gate->window.padded && 2 * gate->level >= gate->window.limit && flow->present > 1 &&
	       now < gate->awaited_until && awaited && nqt_flow_precedes(awaited, flow);
}

/* For the flow that is first in the backlog. */
static bool nqt_flow_may_go(struct nqt_gate *gate, const struct nqt_flow *flow, u64 now)
{
	if (!gate->limiting)
		return true;

	if (nqt_flow_must_yield(gate, flow, now)) {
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

/* @flow has run out of waiters. If it is busy, more come within a few turnovers. */
static void nqt_gate_await(struct nqt_gate *gate, struct nqt_flow *flow, u64 now)
{
	if (gate->awaited && now < gate->awaited_until && nqt_flow_precedes(gate->awaited, flow))
		return;
	gate->awaited = flow;
	gate->awaited_until = now + 3 * gate->quick_latency;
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
	if (list_empty(&flow->waiters))
		nqt_gate_await(gate, flow, now);
	else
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
		nqt_flow_reweigh(flow, ticket->weight, gate->virtual_time);

		/* It is not charged: a debt that can never be paid helps nobody. */
		if (now >= ticket->deadline) {
			nqt_ticket_set_out(gate, ticket, now);
			sweep->release(sweep, ticket, true);
		}
	}
	if (!list_empty(&flow->waiters))
		rb_add_cached(&flow->node, &gate->backlog, nqt_flow_before);
}

static void nqt_flow_free(struct nqt_gate *gate, struct nqt_flow *flow)
{
	if (gate->leader == flow)
		gate->leader = NULL;
	if (gate->awaited == flow)
		gate->awaited = NULL;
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
		nqt_flow_fade(flow, &quickest);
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
