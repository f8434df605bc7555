// SPDX-License-Identifier: GPL-2.0
/*
 * Decides when a pool releases its next command. Normally that is when the window has
 * room. While several flows are active and all have commands waiting, the order is fair
 * at any depth, so they may also use the window's extra room.
 *
 * There are three exceptions for a tenant or flow that is below its share.
 *
 * If it has only a few commands in flight, its command bypasses the window: it does not
 * wait for room, and uses none.
 *
 * If it has just filled the window by itself, its next commands are probably on their
 * way from the host. Others then wait briefly, because releasing a large command at
 * that moment would delay it for a long time.
 *
 * If all of its commands are in flight, another's much larger command must fit into the
 * window whole.
 */
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "class.h"
#include "pool.h"

/*
 * A tenant can catch up by at most this many windows. That is what a weight of 80 earns
 * while a weight of 20 uses one window.
 */
#define NQOS_CREDIT_WINDOWS	4

/* A bypass is allowed with this many in flight, or a quarter of the window's if that is more. */
#define NQOS_FEW_COMMANDS	3

/*
 * A flow that has been alone in a pool for this long may exceed the window, as long as
 * a new flow would find little work ahead of it. That is true for the first few
 * commands after the pool was idle, and while the pool is known to finish its load
 * within NQOS_ALONE_QUEUE_NS.
 */
#define NQOS_ALONE_NS		(5 * NSEC_PER_SEC)
#define NQOS_ALONE_COMMANDS	32
#define NQOS_ALONE_COST		SZ_1M
#define NQOS_ALONE_QUEUE_NS	(10 * NSEC_PER_MSEC)

/*
 * Extra room lengthens the device's queue. So it is not used for this long after a flow
 * became idle, whose next command would wait there, nor after a minimum was served.
 */
#define NQOS_NO_EXTRA_NS	(2 * NSEC_PER_SEC)

/*
 * A command is stalled after twice the highest recent latency plus this. It is two
 * periods of the queue's check, which notices progress late.
 */
#define NQOS_STALL_NS		(100 * NSEC_PER_MSEC)

/* The upper limit of the stall timeout, because a host can inflate its commands' latency. */
#define NQOS_MAX_STALL_NS	NSEC_PER_SEC

/* Returns the time that the pool needs for @cost, at most a second, or 0 if not yet known. */
static u64 nqos_pool_time(const struct nqos_pool *pool, u64 cost)
{
	u64 rate = pool->window.rate;

	return rate ? mul_u64_u64_div_u64(min(cost, rate), NSEC_PER_SEC, rate) : 0;
}

/* Call this whenever the number of a flow's waiting or in-flight commands has changed. */
static void nqos_pool_track_drained(struct nqos_pool *pool, struct nqos_node *leaf)
{
	bool drained = leaf->inflight && !leaf->waiting;

	if (drained == leaf->drained)
		return;
	leaf->drained = drained;
	pool->drained += drained ? 1 : -1;
}

static void nqos_pool_enqueued(struct nqos_stage *stage, struct nqos_ticket *ticket, u64 now)
{
	const struct nqos_node *root = &stage->root, *leaf = ticket->leaf;
	bool others = root->inflight + root->waiting > leaf->inflight + leaf->waiting;
	struct nqos_pool *pool = to_pool(stage);

	nqos_fair_set_weight(&nqos_tenant_branch(ticket)->node,
			     nqos_setting(ticket->class, NQOS_WEIGHT));
	nqos_minimums_add(&pool->minimums, ticket, now);
	nqos_pool_track_drained(pool, ticket->leaf);
	if (others)
		pool->shared_at = now;
	else if (!root->inflight && root->waiting == 1)
		pool->since_idle = (struct nqos_load) {};
}

/* A command must be waiting. */
static bool nqos_pool_has_extra_room(struct nqos_pool *pool, u64 now)
{
	struct nqos_node *root = &pool->stage.root;

	return !pool->drained && now > pool->no_extra_until &&
	       nqos_window_has_extra_room(&pool->window) &&
	       root->waiting > nqos_fair_first(root)->leaf->waiting;
}

static bool nqos_pool_has_room(struct nqos_pool *pool, u64 now)
{
	return (nqos_window_has_room(&pool->window) || nqos_pool_has_extra_room(pool, now)) &&
	       (!pool->cap.cost || pool->window.load.cost < pool->cap.cost);
}

static bool nqos_pool_needs_no_window(const struct nqos_pool *pool,
				      const struct nqos_ticket *ticket, u64 now)
{
	if (pool->cap.cost || now < pool->shared_at + NQOS_ALONE_NS)
		return false;
	if (pool->since_idle.commands < NQOS_ALONE_COMMANDS * NQOS_ONE &&
	    pool->since_idle.cost + ticket->cost <= NQOS_ALONE_COST)
		return true;
	return pool->window.saturated &&
	       nqos_pool_time(pool, pool->window.load.cost) < NQOS_ALONE_QUEUE_NS;
}

/*
 * Returns until when @ticket must wait for a node that has just filled the window. The
 * wait is the time to serve one window plus half of @ticket's cost.
 */
static u64 nqos_pool_reserved_until(const struct nqos_pool *pool, const struct nqos_ticket *ticket)
{
	u64 last_full_at = nqos_fair_last_full_at(ticket->leaf);

	if (!last_full_at)
		return 0;
	return last_full_at + nqos_pool_time(pool, pool->window.size.cost + ticket->cost / 2);
}

/*
 * Returns true if @leaf has enough in flight that a smaller window could restore its
 * share: a sixth of the cost, or half of the commands. For a shallower flow, shrinking
 * would only cost throughput. The simulator's results vary little with these fractions.
 */
static bool nqos_pool_share_is_in_reach(const struct nqos_pool *pool, const struct nqos_node *leaf)
{
	const struct nqos_load *size = &pool->window.size;

	return leaf->inflight_cost * 6 >= size->cost ||
	       (u64)leaf->inflight * NQOS_ONE * 2 >= size->commands;
}

/*
 * The last command into a window may overshoot it. Returns true if @ticket must not do
 * that, because it is much larger than those in flight, some flow was recently below its
 * share, and some flow has nothing waiting with which to make up for lost time.
 *
 * The other flows must have a sixth of @ticket's cost in flight. With less, the window
 * could never grow far enough in one step to find out what a further large command gains.
 */
static bool nqos_pool_forbids_overshoot(const struct nqos_pool *pool,
					const struct nqos_ticket *ticket)
{
	const struct nqos_node *root = &pool->stage.root, *leaf = ticket->leaf;
	const struct nqos_window *window = &pool->window;

	/* On any other device, the command delays the others no more than a small one. */
	if (!window->saturated || !window->size_takes_time)
		return false;
	/* Under a cap there are no probes, so nothing clears saw_below_share. */
	if (!pool->drained || !window->saw_below_share || pool->cap.cost)
		return false;
	return !ticket->below_share && leaf->inflight &&
	       ticket->cost * root->inflight > 2 * root->inflight_cost &&
	       (root->inflight_cost - leaf->inflight_cost) * 6 >= ticket->cost &&
	       window->load.cost + ticket->cost > window->limit.cost;
}

/* Accounts for a command that has left the fair tree and is about to start. */
static void nqos_pool_start(struct nqos_pool *pool, struct nqos_ticket *ticket, u64 now)
{
	struct nqos_window *window = &pool->window;

	nqos_minimums_dequeued(&pool->minimums, ticket);
	pool->commands++;
	pool->since_idle.cost += ticket->cost;
	pool->since_idle.commands += NQOS_ONE;
	if (ticket->stalled) {
		WRITE_ONCE(ticket->stage, NULL);
		nqos_pool_track_drained(pool, ticket->leaf);
		return;
	}
	if (!ticket->bypass) {
		window->load.cost += ticket->cost;
		window->load.commands += NQOS_ONE;
		window->saw_below_share |= ticket->below_share &&
					   nqos_pool_share_is_in_reach(pool, ticket->leaf);
		window->saw_non_idle |= ticket->cmd->hint != NQOS_HINT_IDLE ||
					!nqos_setting(ticket->class, NQOS_IONICE);
	}
	window->saw_bypass |= ticket->bypass;
	/*
	 * The window is sized so that two thirds of it keep the device busy; that
	 * counts as full. A probe scales this too, or it would compare two policies.
	 */
	nqos_fair_add_inflight(ticket, max(nqos_scale(window->limit.cost, NQOS_PROBE_SIZE),
					   NQOS_FEW_COMMANDS * window->mean_cost), now);
	nqos_pool_track_drained(pool, ticket->leaf);
}

/*
 * All commands that bypass the window are together limited to about one more window.
 * Large commands never bypass it, because each would delay all others for long.
 */
static bool nqos_pool_may_bypass(const struct nqos_pool *pool, const struct nqos_ticket *ticket)
{
	u32 size = div_u64(pool->window.size.commands, NQOS_ONE);
	u32 outside = pool->stage.root.inflight - div_u64(pool->window.load.commands, NQOS_ONE);

	return ticket->cost < NQOS_LARGE_COST && outside <= max_t(u32, size, NQOS_FEW_COMMANDS) &&
	       nqos_fair_is_below_share(ticket->leaf, max_t(u32, size / 4, NQOS_FEW_COMMANDS));
}

/*
 * Dequeues the next command that may start. If there is none, it returns NULL, and sets
 * *@due if one can start later without a completion.
 */
static struct nqos_ticket *nqos_pool_next(struct nqos_pool *pool, u64 now, u64 *due)
{
	u64 minimum_due = U64_MAX;
	struct nqos_ticket *ticket = nqos_minimums_first(&pool->minimums, now, &minimum_due);
	bool has_room = nqos_pool_has_room(pool, now);

	if (ticket && has_room) {
		ticket->below_share = false;
		ticket->bypass = false;
		nqos_fair_take_early(ticket, pool->stage.credit);
		nqos_minimums_charge(&pool->minimums, ticket, now);
		pool->no_extra_until = now + NQOS_NO_EXTRA_NS;
		if (nqos_tenant_branch(ticket)->node.inflight > NQOS_FEW_COMMANDS &&
		    nqos_minimums_need_depth(&pool->minimums, ticket, now))
			pool->window.saw_below_share = true;
		return ticket;
	}

	ticket = nqos_fair_first(&pool->stage.root);
	ticket->below_share = nqos_fair_is_below_share(ticket->leaf, U32_MAX);
	ticket->bypass = ticket->below_share && nqos_pool_may_bypass(pool, ticket);
	if (!ticket->bypass) {
		u64 reserved_until;

		if (!has_room && !nqos_pool_needs_no_window(pool, ticket, now)) {
			/*
			 * The window is not measured while it is exceeded. A lone flow that
			 * is held even so may need more, so put the window back in force.
			 */
			if (pool->exceeded)
				pool->window.saturated = false;
			return NULL;
		}
		if (nqos_pool_forbids_overshoot(pool, ticket)) {
			*due = minimum_due;
			return NULL;
		}
		pool->exceeded |= !has_room;
		reserved_until = nqos_pool_reserved_until(pool, ticket);
		if (now < reserved_until) {
			*due = min(reserved_until, minimum_due);
			return NULL;
		}
	}
	nqos_fair_take(ticket);
	return ticket;
}

static u64 nqos_pool_release(struct nqos_stage *stage, struct list_head *released, u64 now)
{
	struct nqos_pool *pool = to_pool(stage);
	struct nqos_ticket *ticket;
	u64 due = U64_MAX;

	pool->exceeded = false;
	for (int count = 0; stage->root.waiting; count++) {
		if (count == NQOS_RELEASE_BATCH) {
			due = now;
			break;
		}
		ticket = nqos_pool_next(pool, now, &due);
		if (!ticket)
			break;
		nqos_pool_start(pool, ticket, now);
		list_add_tail(&ticket->entry, released);
	}

	/* Samples taken under a cap or beyond the window would not measure the window's size. */
	if (!pool->cap.cost && !pool->exceeded)
		list_for_each_entry(ticket, released, entry)
			if (ticket->stage && !ticket->bypass)
				nqos_window_sample(&pool->window, ticket, stage->root.inflight_cost,
						   stage->root.waiting, now);
	nqos_window_update(&pool->window, stage->root.waiting, now);
	stage->credit = NQOS_CREDIT_WINDOWS * pool->window.size.cost;
	return due;
}

/* Removes the command from the window. @served means that it was answered, even with an error. */
void nqos_pool_done(struct nqos_ticket *ticket, bool served, u64 now)
{
	struct nqos_pool *pool = to_pool(ticket->stage);
	u64 latency = now - min(now, ticket->since);

	WRITE_ONCE(ticket->stage, NULL);
	if (!ticket->bypass) {
		pool->window.load.cost -= ticket->cost;
		pool->window.load.commands -= NQOS_ONE;
	}
	nqos_fair_sub_inflight(ticket);
	nqos_pool_track_drained(pool, ticket->leaf);
	if (!ticket->leaf->inflight && !ticket->leaf->waiting)
		pool->no_extra_until = now + NQOS_NO_EXTRA_NS;
	nqos_window_sample_done(&pool->window, ticket, served, now);
	if (!served)
		return;

	nqos_cap_update(&pool->cap, &pool->window, ticket, now);
	pool->last_done = now;
	if (latency >= pool->max_latency || now > pool->max_latency_at + NSEC_PER_SEC) {
		pool->max_latency = max(latency, pool->max_latency / 2);
		pool->max_latency_at = now;
	}
}

/* Removes a waiting command without starting or charging it. */
void nqos_pool_cancel(struct nqos_ticket *ticket)
{
	struct nqos_pool *pool = to_pool(ticket->stage);

	nqos_fair_remove(ticket);
	nqos_minimums_dequeued(&pool->minimums, ticket);
	nqos_pool_track_drained(pool, ticket->leaf);
}

/* Starts a waiting command now, regardless of the weights and the window. */
void nqos_pool_expedite(struct nqos_ticket *ticket, u64 now)
{
	struct nqos_pool *pool = to_pool(ticket->stage);

	ticket->below_share = false;
	ticket->bypass = false;
	nqos_fair_take_early(ticket, pool->stage.credit);
	nqos_pool_start(pool, ticket, now);
}

/*
 * Returns true if the command should have completed long ago. @progress_at is when a
 * command of the same binding last completed.
 */
bool nqos_pool_is_stalled(struct nqos_ticket *ticket, u64 progress_at, u64 now)
{
	const struct nqos_pool *pool = to_pool(ticket->stage);
	u64 expected = pool->max_latency + nqos_pool_time(pool, ticket->cost);
	u64 since = clamp_t(u64, progress_at, ticket->since, ticket->since + NQOS_MAX_STALL_NS);

	return now > since + (pool->window.rate ?
			      min_t(u64, NQOS_STALL_NS + 2 * expected, NQOS_MAX_STALL_NS) :
			      NQOS_MAX_STALL_NS);
}

/*
 * Returns true if the pool has completed a command well after @since. If it has not,
 * the device itself has stalled.
 */
bool nqos_pool_has_served(struct nqos_pool *pool, u64 since)
{
	return pool->last_done > since + NQOS_STALL_NS;
}

static const struct nqos_stage_ops pool_ops = {
	.enqueued	= nqos_pool_enqueued,
	.release	= nqos_pool_release,
};

void nqos_pool_init(struct nqos_pool *pool)
{
	nqos_stage_init(&pool->stage, &pool_ops);
	nqos_window_init(&pool->window);
	pool->stage.credit = NQOS_CREDIT_WINDOWS * pool->window.size.cost;
}
