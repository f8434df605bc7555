// SPDX-License-Identifier: GPL-2.0
/*
 * When the first command of a pool may go: as a rule, when the window has room.
 *
 * A tenant or flow that is below its share because it has few commands does not
 * wait for room, and takes none. One that is below its share though it fills the
 * window by itself is only waiting for its host, so others wait with it for a
 * moment: a large command let in then would keep it out for long.
 */
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "class.h"
#include "pool.h"

/* The most that a tenant can catch up: what weight 80 earns while weight 20 has one window. */
#define NQOS_CREDIT_WINDOWS	4

/* Few commands: this many, or a quarter of the window's. */
#define NQOS_FEW_COMMANDS	3

/*
 * A flow that has had a pool to itself for this long is not held, as long as a
 * newcomer would find little work ahead of it: a first few commands since the pool
 * was idle, or what the pool is known to serve in a moment.
 */
#define NQOS_ALONE_NS		(5 * NSEC_PER_SEC)
#define NQOS_ALONE_COMMANDS	32
#define NQOS_ALONE_COST		SZ_1M
#define NQOS_ALONE_QUEUE_NS	(10 * NSEC_PER_MSEC)

/* On top of twice the longest latency. It is two of a queue's checks, which see progress late. */
#define NQOS_STALL_NS		(100 * NSEC_PER_MSEC)

/* The most patience with a command. A host can make its commands take as long as it likes. */
#define NQOS_SLOWEST_NS		NSEC_PER_SEC

/* How long the pool takes for @cost, up to a second. 0 if that is not known yet. */
static u64 nqos_pool_time(const struct nqos_pool *pool, u64 cost)
{
	u64 rate = pool->window.rate;

	return rate ? mul_u64_u64_div_u64(min(cost, rate), NSEC_PER_SEC, rate) : 0;
}

static void nqos_pool_waits(struct nqos_stage *stage, struct nqos_ticket *ticket, u64 now)
{
	const struct nqos_node *root = &stage->root, *leaf = ticket->leaf;
	bool others = root->inflight + root->waiting > leaf->inflight + leaf->waiting;
	struct nqos_pool *pool = to_pool(stage);

	nqos_fair_set_weight(&nqos_tenant_branch(ticket)->node,
			     nqos_setting(ticket->class, NQOS_WEIGHT));
	nqos_minimums_add(&pool->minimums, ticket, now);
	if (others)
		pool->shared_at = now;
	else if (!root->inflight && root->waiting == 1)
		pool->since_idle = (struct nqos_load) {};
}

static bool nqos_pool_has_room(const struct nqos_pool *pool)
{
	return nqos_window_has_room(&pool->window) &&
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
	return pool->window.has_plateau &&
	       nqos_pool_time(pool, pool->window.load.cost) < NQOS_ALONE_QUEUE_NS;
}

/* Until the window has turned over, and half of what @ticket would take on top. */
static u64 nqos_pool_reserved_until(const struct nqos_pool *pool, const struct nqos_ticket *ticket)
{
	u64 filled_at = nqos_fair_filled_at(ticket->leaf);

	if (!filled_at)
		return 0;
	return filled_at + nqos_pool_time(pool, pool->window.size.cost + ticket->cost / 2);
}

/* For a command that has left the fair tree. */
static void nqos_pool_start(struct nqos_pool *pool, struct nqos_ticket *ticket, u64 now)
{
	struct nqos_window *window = &pool->window;

	nqos_minimums_left(&pool->minimums, ticket);
	pool->commands++;
	pool->since_idle.cost += ticket->cost;
	pool->since_idle.commands += NQOS_ONE;
	if (ticket->stalled) {
		WRITE_ONCE(ticket->stage, NULL);
		return;
	}
	if (!ticket->light) {
		window->load.cost += ticket->cost;
		window->load.commands += NQOS_ONE;
		window->shortfall |= ticket->behind;
		window->saw_not_idle |= ticket->cmd->hint != NQOS_HINT_IDLE ||
					!nqos_setting(ticket->class, NQOS_IONICE);
	}
	window->saw_light |= ticket->light;
	/* Two thirds of the window keep the device busy: that is how it is sized. */
	nqos_fair_count(ticket, max(nqos_scale(window->size.cost, NQOS_PROBE_SIZE),
				    NQOS_FEW_COMMANDS * window->mean_cost), now);
}

/*
 * However many tenants are light, together they have about one more window in
 * flight. Large commands never are: each would be a long wait for everyone else.
 */
static bool nqos_pool_is_light(const struct nqos_pool *pool, const struct nqos_ticket *ticket)
{
	u32 size = div_u64(pool->window.size.commands, NQOS_ONE);
	u32 outside = pool->stage.root.inflight - div_u64(pool->window.load.commands, NQOS_ONE);

	return ticket->cost < NQOS_LARGE_COST && outside <= max_t(u32, size, NQOS_FEW_COMMANDS) &&
	       nqos_fair_is_behind(ticket->leaf, max_t(u32, size / 4, NQOS_FEW_COMMANDS));
}

/* Takes the next command that may go, or else sets *@due to when one may by itself. */
static struct nqos_ticket *nqos_pool_next(struct nqos_pool *pool, u64 now, u64 *due)
{
	u64 minimum_due = U64_MAX;
	struct nqos_ticket *ticket = nqos_minimums_first(&pool->minimums, now, &minimum_due);
	bool has_room = nqos_pool_has_room(pool);

	if (ticket && has_room) {
		ticket->behind = false;
		ticket->light = false;
		nqos_fair_take_early(ticket, pool->stage.credit);
		nqos_minimums_charge(&pool->minimums, ticket, now);
		if (nqos_tenant_branch(ticket)->node.inflight > NQOS_FEW_COMMANDS &&
		    nqos_minimums_need_depth(&pool->minimums, ticket, now))
			pool->window.shortfall = true;
		return ticket;
	}

	ticket = nqos_fair_first(&pool->stage.root);
	ticket->behind = nqos_fair_is_behind(ticket->leaf, U32_MAX);
	ticket->light = ticket->behind && nqos_pool_is_light(pool, ticket);
	if (!ticket->light) {
		u64 reserved_until;

		if (!has_room && !nqos_pool_needs_no_window(pool, ticket, now))
			return NULL;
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

	/* Under a cap or beyond the window, samples would say nothing about its size. */
	if (!pool->cap.cost && !pool->exceeded)
		list_for_each_entry(ticket, released, entry)
			if (ticket->stage && !ticket->light)
				nqos_window_sample(&pool->window, ticket, stage->root.inflight_cost,
						   stage->root.waiting, now);
	nqos_window_update(&pool->window, stage->root.waiting, now);
	stage->credit = NQOS_CREDIT_WINDOWS * pool->window.size.cost;
	return due;
}

/* The command leaves the window. @served: it was answered, if only with an error. */
void nqos_pool_done(struct nqos_ticket *ticket, bool served, u64 now)
{
	struct nqos_pool *pool = to_pool(ticket->stage);
	u64 latency = now - min(now, ticket->since);

	WRITE_ONCE(ticket->stage, NULL);
	if (!ticket->light) {
		pool->window.load.cost -= ticket->cost;
		pool->window.load.commands -= NQOS_ONE;
	}
	nqos_fair_uncount(ticket);
	nqos_window_sample_done(&pool->window, ticket, served, now);
	if (!served)
		return;

	nqos_cap_update(&pool->cap, &pool->window, ticket, now);
	pool->last_done = now;
	if (latency >= pool->longest || now > pool->longest_at + NSEC_PER_SEC) {
		pool->longest = max(latency, pool->longest / 2);
		pool->longest_at = now;
	}
}

/* A command that waits leaves without its turn. */
void nqos_pool_withdraw(struct nqos_ticket *ticket)
{
	nqos_fair_remove(ticket);
	nqos_minimums_left(&to_pool(ticket->stage)->minimums, ticket);
}

/* A command that waits goes now, whatever the weights and the window say. */
void nqos_pool_expedite(struct nqos_ticket *ticket, u64 now)
{
	struct nqos_pool *pool = to_pool(ticket->stage);

	ticket->behind = false;
	ticket->light = false;
	nqos_fair_take_early(ticket, pool->stage.credit);
	nqos_pool_start(pool, ticket, now);
}

/* Whether the command should long have ended. Another of its binding did at @progress_at. */
bool nqos_pool_is_stalled(struct nqos_ticket *ticket, u64 progress_at, u64 now)
{
	const struct nqos_pool *pool = to_pool(ticket->stage);
	u64 expected = pool->longest + nqos_pool_time(pool, ticket->cost);
	u64 since = clamp_t(u64, progress_at, ticket->since, ticket->since + NQOS_SLOWEST_NS);

	return now > since + (pool->window.rate ?
			      min_t(u64, NQOS_STALL_NS + 2 * expected, NQOS_SLOWEST_NS) :
			      NQOS_SLOWEST_NS);
}

/* Whether it has served a command well after @since. If not, the device itself has stalled. */
bool nqos_pool_has_served(struct nqos_pool *pool, u64 since)
{
	return pool->last_done > since + NQOS_STALL_NS;
}

static const struct nqos_stage_ops pool_ops = {
	.waits		= nqos_pool_waits,
	.release	= nqos_pool_release,
};

void nqos_pool_init(struct nqos_pool *pool)
{
	nqos_stage_init(&pool->stage, &pool_ops);
	nqos_window_init(&pool->window);
	pool->stage.credit = NQOS_CREDIT_WINDOWS * pool->window.size.cost;
}
