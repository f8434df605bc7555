// SPDX-License-Identifier: GPL-2.0
/*
 * The window is right when halving it costs a tenth of the throughput. For a
 * device with a sharp knee that is 1.8 times the knee, and for one that
 * saturates slowly it is far enough out that little is left to gain. No latency
 * target and no model of the device come into it.
 *
 * Throughput comes from Little's law, as what was in flight over how long it
 * took. That settles in far fewer commands than counting them does.
 */
#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "window.h"

/* Ratios are in thousandths. */
#define ONE			1000
#define PROBE_TARGET		900	/* the throughput to be left at half the window */
#define PROBE_FREE		940
#define PROBE_STARVED		650
#define SEARCH_PAYS		1400
#define SEARCH_QUEUED		1250	/* a rise in latency that means a queue */
#define SHRINK_MOST		800
#define SHRINK_STREAK		700
#define FULL			850	/* a mean level from which the window binds */

#define MIN_COMMANDS		2
#define FIRST_COMMANDS		4
#define BATCH_COMMANDS		16
#define BATCH_NS		(2 * NSEC_PER_MSEC)
#define MIN_SAMPLES		16
#define MAX_SIZE		U32_MAX
#define STREAK			3
#define MIN_REST		4
#define MAX_REST		16

/* A probe spans several ticks of a device that meters by the tick. */
static const u64 round_ns[] = {
	[NQT_SEARCH]	= 40 * NSEC_PER_MSEC,
	[NQT_CRUISE]	= 250 * NSEC_PER_MSEC,
	[NQT_PROBE]	= 80 * NSEC_PER_MSEC,
};

static u64 nqt_scale(u64 value, u64 ratio)
{
	return div_u64(value * ratio, ONE);
}

/* The throughput of round @a over that of round @b. */
static u64 nqt_gain(const struct nqt_round *a, const struct nqt_round *b)
{
	u64 per_level = div64_u64(b->latency * ONE, a->latency);

	return max_t(u64, mul_u64_u64_div_u64(per_level, a->level, b->level), 1);
}

static bool nqt_binds(const struct nqt_window *window, const struct nqt_round *round)
{
	return round->withheld || round->level >= nqt_scale(window->size, FULL);
}

static void nqt_begin(struct nqt_window *window, enum nqt_window_phase phase, u64 now)
{
	window->phase = phase;
	window->limit = window->size;
	if (phase == NQT_PROBE)
		window->limit = (window->base.withheld ? window->size : window->base.level) / 2;
	window->round_id++;
	window->round_ends = now + round_ns[phase];
	window->round = (struct nqt_round) {};
}

/*
 * Commands that go together share doorbells and wake-ups. Each halving of a
 * batch costs too little for a probe to mind, but the losses add up. So a batch
 * always fits, as far as the device serves it within BATCH_NS.
 */
static void nqt_resize(struct nqt_window *window, u64 size, const struct nqt_round *round)
{
	u64 batch = min(BATCH_COMMANDS * round->cost,
			div64_u64(round->level * BATCH_NS, round->latency));

	size = clamp_t(u64, size, MIN_COMMANDS * round->cost, MAX_SIZE);
	window->padded = size < batch;
	window->size = max(size, batch);
}

/* Contention begins. The device may have changed since it last ended. */
void nqt_window_start(struct nqt_window *window, u32 cost, u64 now)
{
	window->size = max_t(u64, window->size / 2, FIRST_COMMANDS * cost);
	window->base = (struct nqt_round) {};
	window->padded = false;
	window->surplus_streak = 0;
	window->rest = 0;
	window->rest_left = 0;
	nqt_begin(window, NQT_SEARCH, now);
}

static enum nqt_window_phase nqt_searched(struct nqt_window *window,
					  const struct nqt_round *round)
{
	u64 gain = window->base.count ? nqt_gain(round, &window->base) : SEARCH_PAYS;
	bool queued = round->latency > nqt_scale(window->base.latency, SEARCH_QUEUED);
	bool binds = nqt_binds(window, round);

	window->base = *round;
	if (gain < SEARCH_PAYS && (binds || queued)) {
		/* Half of this was enough, or nearly. */
		nqt_resize(window, nqt_scale(window->size * 5 / 8, max_t(u64, gain, ONE)), round);
		return NQT_CRUISE;
	}
	if (!binds)
		return NQT_CRUISE;

	nqt_resize(window, 2 * window->size, round);
	return NQT_SEARCH;
}

static enum nqt_window_phase nqt_cruised(struct nqt_window *window,
					 const struct nqt_round *round)
{
	bool binds = nqt_binds(window, round);

	/* There is no queue worth moving, or the last probe had nothing to correct. */
	if (!binds && round->level < FIRST_COMMANDS * round->cost)
		return NQT_CRUISE;
	if ((!binds || window->padded) && window->rest_left &&
	    round->latency < window->base.latency * 3 / 2) {
		window->rest_left--;
		return NQT_CRUISE;
	}
	window->base = *round;
	return NQT_PROBE;
}

static enum nqt_window_phase nqt_probed(struct nqt_window *window,
					const struct nqt_round *round)
{
	const struct nqt_round *full = &window->base;
	u64 kept = nqt_gain(round, full);
	u64 ratio = max_t(u64, div64_u64(PROBE_TARGET * ONE, kept), SHRINK_MOST);
	bool binds = nqt_binds(window, full);

	window->surplus_streak = kept < PROBE_FREE ? 0 : min(window->surplus_streak + 1, STREAK);

	if (kept < PROBE_TARGET && !binds) {
		window->rest = clamp(2 * window->rest, MIN_REST, MAX_REST);
		window->rest_left = window->rest;
		return NQT_CRUISE;
	}
	window->rest = 0;
	window->rest_left = 0;

	/* One bad round may be chance, so a big step has to prove itself. */
	if (kept < PROBE_STARVED) {
		nqt_resize(window, 2 * window->size, full);
		return NQT_SEARCH;
	}

	/* Too small a window costs throughput, so err on the large side. */
	if (ratio > ONE)
		ratio = ONE + (ratio - ONE) * 3 / 2;
	else if (window->surplus_streak == STREAK)
		ratio = SHRINK_STREAK;
	nqt_resize(window, nqt_scale(binds ? window->size : full->level, ratio), full);
	if (window->padded)
		window->rest_left = MIN_REST;
	return NQT_CRUISE;
}

/* A command of @cost took @latency, having set out with @level in flight. */
void nqt_window_sample(struct nqt_window *window, u32 round_id, u64 level, u32 cost,
		       u64 latency, u64 now)
{
	struct nqt_round *round = &window->round;
	enum nqt_window_phase next;

	if (round_id != window->round_id)
		return;

	round->level += level;
	round->latency += latency;
	round->cost += cost;
	round->count++;

	/* Quick commands come back first: wait for the window to turn over twice. */
	if (now < window->round_ends || round->count < MIN_SAMPLES ||
	    round->cost < 2 * div_u64(round->level, round->count))
		return;

	round->level = div_u64(round->level, round->count);
	round->latency = div_u64(round->latency, round->count) + 1;
	round->cost = div_u64(round->cost, round->count);

	if (window->phase == NQT_SEARCH)
		next = nqt_searched(window, round);
	else if (window->phase == NQT_CRUISE)
		next = nqt_cruised(window, round);
	else
		next = nqt_probed(window, round);
	nqt_begin(window, next, now);
}
