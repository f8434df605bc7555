// SPDX-License-Identifier: GPL-2.0
/* Sizes a window from rounds of measurement. window.h has the model. */
#include <linux/minmax.h>
#include <linux/time64.h>

#include "gain.h"
#include "window.h"

#define ONE		NQOS_ONE

/*
 * The throughput that a probe may lose before the window grows, in thousandths. This
 * keeps flash within about 5% of its maximum.
 */
#define PROBE_LOSS	10

/* The allowed loss while the window is too large for a busy tenant to fill its share. */
#define BELOW_SHARE_LOSS	20

/*
 * The allowed loss while only idle-class commands fill the window and another flow
 * bypasses it. On a device whose latency does not depend on size, each extra command
 * gains throughput only by slowing that flow. The gain is an eighth from two commands
 * to three.
 */
#define IDLE_LOSS	150

/* A change of 25% in latency, throughput or load is taken to be more than noise. */
#define CHANGE		1250

/* Latency that rises by less than 10% with more in flight shows that nothing queues. */
#define SAME_LATENCY	1100

/* Throughput that rises by less than 15% with more in flight is near its maximum. */
#define SAME_RATE	1150

/*
 * A round lasts at least two ticks of a device that is throttled every 20 ms. It then
 * continues until its noise is about as small as the loss to be detected. At the
 * maximum length, a probe below the knee costs less than 5% of one second's throughput.
 */
#define ROUND_MIN_NS	(40 * NSEC_PER_MSEC)
#define ROUND_MAX_NS	(120 * NSEC_PER_MSEC)
#define ROUND_NOISE	20
#define ROUND_SAMPLES	12

/* A round with more noise than this says little about a small loss. */
#define HIGH_NOISE	(4 * ROUND_NOISE)

/* The loss that is assumed when a probe cannot measure it. */
#define ASSUMED_LOSS	130

/* A command is fast if it takes less than this fraction of the slow latency. */
#define FAST_DIVISOR	8

/*
 * With its extra room, a window holds this many times its size. With two or two and
 * a half, simulated flash sometimes stays below 95% of its throughput.
 */
#define EXTRA_ROOM	3

/* A search only has to tell a doubling from no gain, so it tolerates more noise. */
#define SEARCH_NOISE	200

/* A window counts as unused after this, which is longer than the pauses of a bursty tenant. */
#define UNUSED_NS	(2 * NSEC_PER_SEC)

/*
 * Commands that are released together share locks and doorbells. So the window always
 * has room for a batch, if the pool can serve one within BATCH_NS.
 */
#define BATCH_COMMANDS	32
#define BATCH_NS	NSEC_PER_MSEC

static struct nqos_load nqos_load_scale(struct nqos_load load, u64 ratio)
{
	return (struct nqos_load) {
		nqos_scale(load.cost, ratio), nqos_scale(load.commands, ratio)
	};
}

/*
 * Returns the fewest commands that a window may hold. A probe of that window still has
 * two small commands or one large one.
 */
static u64 nqos_window_floor(const struct nqos_window *window)
{
	u64 batch = nqos_ratio(div_u64(window->rate, NSEC_PER_SEC / BATCH_NS), window->mean_cost);

	return clamp_t(u64, batch, (window->mean_cost < NQOS_LARGE_COST ? 2 : 1) * ONE + ONE / 10,
		       BATCH_COMMANDS * ONE);
}

static void nqos_window_begin(struct nqos_window *window, u64 ratio, enum nqos_window_phase phase)
{
	struct nqos_load size = nqos_load_scale(window->size, ratio);
	u64 floor = nqos_window_floor(window);

	window->size.cost = max(size.cost, nqos_scale(window->mean_cost, floor));
	window->size.commands = max(size.commands, floor);
	window->limit = window->size;
	window->phase = phase;
	window->sampling = true;
	window->full = (struct nqos_round) {};
	window->probe = (struct nqos_round) {};
}

static void nqos_window_cap(struct nqos_window *window, struct nqos_load cap)
{
	window->size.cost = min(window->size.cost, cap.cost);
	window->size.commands = min(window->size.commands, cap.commands);
}

void nqos_window_init(struct nqos_window *window)
{
	/* Three small commands, so that the search does not start beyond a slow disk's knee. */
	*window = (struct nqos_window) { .size = { 5 * SZ_4K, 5 * ONE / 2 } };
	nqos_window_begin(window, ONE, NQOS_SEARCH);
}

/*
 * A second small command always fits, because a host with queue depth 1 can send its
 * next command before we have seen the last one complete.
 */
bool nqos_window_has_room(const struct nqos_window *window)
{
	const struct nqos_load *load = &window->load, *limit = &window->limit;

	return (load->cost < limit->cost && load->commands < limit->commands) ||
	       (load->commands <= ONE && load->cost < NQOS_LARGE_COST);
}

/* There is none while the mean command is large: two of those keep a device busy. */
bool nqos_window_has_extra_room(const struct nqos_window *window)
{
	return window->phase == NQOS_FULL && window->mean_cost < NQOS_LARGE_COST &&
	       window->load.cost < EXTRA_ROOM * window->size.cost &&
	       window->load.commands < EXTRA_ROOM * window->size.commands;
}

/* Updates the rate and the mean cost from a round at the full window. */
static void nqos_window_record_rate(struct nqos_window *window)
{
	const struct nqos_round *full = &window->full;
	struct nqos_load mean = {
		div_u64(full->load.cost, full->count), div_u64(full->load.commands, full->count)
	};
	u64 rate = nqos_round_rate(full), mean_cost = nqos_round_mean_cost(full);

	/* A pause of the probes holds only for the device and the workload that caused it. */
	if (nqos_spread(rate, window->rate) > CHANGE + 2 * nqos_round_noise(full) ||
	    nqos_spread(mean_cost, window->mean_cost) > 2 * ONE)
		window->no_probe_until = 0;
	window->rate = rate;
	window->fast_ns = nqos_round_slow_latency(full) * NSEC_PER_USEC / FAST_DIVISOR;
	window->mean_cost = mean_cost;
	window->size_takes_time = nqos_size_took_time(full);
	nqos_window_cap(window, nqos_load_scale(mean, CHANGE));
}

/* Returns the ratio of the two rounds' latencies, given the @gain in throughput. */
static u64 nqos_latency_rise(const struct nqos_round *more, const struct nqos_round *less, u64 gain)
{
	return nqos_ratio(nqos_growth(more, less), gain);
}

/* Returns true if more in flight raised the throughput, and latency grew by less than @rise. */
static bool nqos_found_no_queue(const struct nqos_round *more, const struct nqos_round *less,
				u64 gain, u64 rise)
{
	return gain > SAME_RATE && nqos_latency_rise(more, less, gain) < rise;
}

static void nqos_window_end_search(struct nqos_window *window)
{
	const struct nqos_round *full = &window->full, previous = window->previous;
	u64 noise = min_t(u64, nqos_round_noise(&previous), SEARCH_NOISE), gain;
	bool similar;

	window->previous = *full;
	window->size.cost = max(window->size.cost, window->mean_cost);
	window->streak = 0;
	window->saturated = false;
	if (!previous.count) {
		nqos_window_begin(window, 2 * ONE, NQOS_SEARCH);
		return;
	}

	/* A search's rounds are too short to count, and it looks only for large gains. */
	gain = nqos_estimated_gain(full, &previous);
	similar = nqos_rounds_are_similar(full, &previous);
	if (similar && nqos_found_no_queue(full, &previous, gain, CHANGE + noise))
		nqos_window_begin(window, 2 * ONE, NQOS_SEARCH);
	else if (!similar || nqos_latency_rise(full, &previous, gain) < SAME_LATENCY)
		nqos_window_begin(window, ONE, NQOS_FULL);	/* No knee was seen. */
	else	/* The knee is the previous size times the gain. */
		nqos_window_begin(window, nqos_ratio(max_t(u64, gain, ONE) / 2, NQOS_PROBE_SIZE),
				  NQOS_FULL);
}

/*
 * Returns the ratio by which to grow. Consecutive steps up double in size, unless the
 * window is so small that one more command is already a large step, or a tenant is below
 * its share and the gain is in doubt.
 */
static u64 nqos_window_step_up(struct nqos_window *window, u64 loss, u64 now)
{
	u64 pause = div_u64((now - window->started) * loss, PROBE_LOSS);
	u64 noise = nqos_round_noise(&window->probe);

	/*
	 * The window has just gone below the knee. Pause the probes, so that on average
	 * they cost about PROBE_LOSS, unless one step may not be enough.
	 */
	if (window->streak < 0 && noise < HIGH_NOISE && loss < ONE / 2)
		window->no_probe_until = now + min_t(u64, pause, UNUSED_NS);

	if (window->size.commands < 3 * ONE ||
	    (window->saw_below_share &&
	     (loss < noise || nqos_round_rate(&window->full) < nqos_round_rate(&window->previous))))
		window->streak = 1;
	else
		window->streak = clamp_t(int, window->streak + 1, 1, 4);
	return ONE + min_t(u64, loss << (window->streak - 1), ONE / 2);
}

/*
 * Returns the ratio by which to shrink. The steps are larger while a tenant is below
 * its share, but never go below the size that was probed.
 */
static u64 nqos_window_step_down(struct nqos_window *window, u64 margin)
{
	window->streak = clamp_t(int, window->streak - 1, -5, -1);
	margin <<= -window->streak - 1 + (window->saw_below_share ? 3 : 0);
	return ONE - min_t(u64, margin, window->saw_below_share ? ONE - NQOS_PROBE_SIZE : ONE / 5);
}

static u64 nqos_allowed_loss(const struct nqos_window *window)
{
	if (window->saw_bypass && !window->saw_non_idle)
		return IDLE_LOSS;
	return window->saw_below_share ? BELOW_SHARE_LOSS : PROBE_LOSS;
}

/* Returns true if one of the round's samples took a substantial part of the window. */
static bool nqos_had_large_sample(const struct nqos_window *window, const struct nqos_round *round)
{
	return round->max_cost * 6 > window->size.cost;
}

/* Returns the ratio of the throughput with more in flight to that with less. */
static u64 nqos_window_probe_gain(const struct nqos_window *window)
{
	const struct nqos_round *more = &window->full, *less = &window->probe;

	/* If only the probe had large commands, it was the round with more in flight. */
	if (nqos_had_large_sample(window, less) && less->max_cost > 2 * more->max_cost)
		swap(more, less);
	return nqos_counted_gain(more, less, window->saw_below_share);
}

/* Adds a loss to the measured @gain where a probe is known to miss one. */
static u64 nqos_window_assumed_gain(const struct nqos_window *window, u64 gain)
{
	const struct nqos_round *full = &window->full, *probe = &window->probe;

	/* With room for only a few commands, a probe may admit as many as the full window. */
	if (nqos_had_large_sample(window, full) && window->mean_cost < NQOS_LARGE_COST &&
	    nqos_growth(full, probe) < ONE + ASSUMED_LOSS)
		return max_t(u64, gain, ONE + ASSUMED_LOSS);

	/*
	 * Very uneven latency without a cache means that the device reorders commands,
	 * usually because it gains by that. A larger window has longer rounds, and so
	 * ends the noise.
	 */
	if (!window->saw_below_share && nqos_round_noise(probe) > HIGH_NOISE &&
	    !nqos_round_has_fast_samples(probe))
		return gain + ASSUMED_LOSS;
	return gain;
}

static void nqos_window_end_probe(struct nqos_window *window, u64 now)
{
	const struct nqos_round *full = &window->full, *probe = &window->probe;
	u64 measured = nqos_window_probe_gain(window);
	u64 gain = nqos_window_assumed_gain(window, measured);
	bool no_queue = window->streak >= 0 &&
			nqos_found_no_queue(full, probe, measured, SAME_LATENCY);
	u64 allowed = ONE + nqos_allowed_loss(window);
	u64 ratio;

	if (gain > allowed)
		ratio = nqos_window_step_up(window, gain - allowed, now);
	else
		ratio = nqos_window_step_down(window, allowed - gain);

	window->saturated |= measured < SAME_RATE;
	window->latency_us = div_u64(probe->latency, probe->count);
	/* With extra room, the full round may have had more in flight than a search starts with. */
	window->previous = no_queue ? *probe : *full;
	window->saw_below_share = false;
	window->saw_bypass = false;
	window->saw_non_idle = false;
	nqos_window_begin(window, ratio, no_queue ? NQOS_SEARCH : NQOS_FULL);
}

/* Called when all samples of the phase have completed. */
static void nqos_window_end_phase(struct nqos_window *window, u64 now)
{
	if (window->full.invalid || window->probe.invalid) {
		nqos_window_begin(window, ONE,
				  window->phase == NQOS_SEARCH ? NQOS_SEARCH : NQOS_FULL);
		return;
	}

	nqos_window_record_rate(window);
	if (window->phase == NQOS_SEARCH)
		nqos_window_end_search(window);
	else if (window->phase == NQOS_PROBE)
		nqos_window_end_probe(window, now);
	else
		nqos_window_begin(window, ONE, NQOS_FULL);
}

static struct nqos_round *nqos_window_round(struct nqos_window *window)
{
	return window->phase == NQOS_PROBE ? &window->probe : &window->full;
}

/* A command larger than the window behaves the same at any size, so limit its weight. */
static u64 nqos_sample_cost(const struct nqos_window *window, const struct nqos_ticket *ticket)
{
	return min(ticket->cost, window->size.cost);
}

/*
 * Called when @ticket has been released, with @inflight_cost on the device. It becomes
 * a sample if the window is @limited, or so nearly full that a probe would be.
 */
void nqos_window_sample(struct nqos_window *window, struct nqos_ticket *ticket,
			u64 inflight_cost, bool limited, u64 now)
{
	struct nqos_round *round = nqos_window_round(window);

	if (!window->sampling ||
	    (!limited && window->load.cost < nqos_scale(window->limit.cost, NQOS_PROBE_SIZE)))
		return;

	if (!round->count) {
		window->started = now;
		nqos_round_open(round, window->limit);
	}
	nqos_round_add(round, nqos_sample_cost(window, ticket), window->load, inflight_cost, now);
	ticket->round = round;
}

/*
 * Counts a command that was served. Call it for all commands that complete together
 * before nqos_window_sample_done(), so that they all get the same weight.
 */
void nqos_window_count(struct nqos_window *window, const struct nqos_ticket *ticket, u64 now)
{
	bool fast = now < ticket->since + window->fast_ns;

	nqos_round_count(&window->full, ticket->cost, fast);
	nqos_round_count(&window->probe, ticket->cost, fast);
	if (ticket->round)
		ticket->round->fast += fast;
}

/* @served means that the command was answered, so its latency is valid. */
void nqos_window_sample_done(struct nqos_window *window, struct nqos_ticket *ticket, bool served,
			     u64 now)
{
	if (!ticket->round)
		return;
	nqos_round_end(ticket->round, nqos_sample_cost(window, ticket), ticket->since, now);
	ticket->round->invalid |= !served;
	ticket->round = NULL;
}

/* A search uses shorter rounds: it looks for a far larger effect, and must converge quickly. */
static bool nqos_round_is_complete(struct nqos_window *window, u64 now)
{
	const struct nqos_round *round = nqos_window_round(window);
	unsigned int speedup = window->phase == NQOS_SEARCH ? 2 : 1;
	u64 age = now - min(now, window->started);

	/* The round needs twice as many samples as the window holds commands. */
	if (round->count < 2 || age * speedup < ROUND_MIN_NS ||
	    (u64)round->count * round->count * ONE * speedup < 2 * round->load.commands)
		return false;
	if (age >= ROUND_MAX_NS)
		return true;
	if (window->phase == NQOS_SEARCH)
		return round->count >= 4 && nqos_round_noise(round) <= SEARCH_NOISE;
	return round->count >= ROUND_SAMPLES && nqos_round_noise(round) <= ROUND_NOISE;
}

/* A window that is never full cannot be measured, so it shrinks to the peak load. */
static void nqos_window_track_use(struct nqos_window *window, bool limited, u64 now)
{
	window->peak.cost = max(window->peak.cost, window->load.cost);
	window->peak.commands = max(window->peak.commands, window->load.commands);
	if (!limited) {
		if (now < window->limited_at + UNUSED_NS ||
		    window->full.pending || window->probe.pending)
			return;
		if (window->rate) {
			nqos_window_cap(window, window->peak);
			nqos_window_begin(window, ONE, NQOS_FULL);
		}
	}
	window->limited_at = now;
	window->peak = (struct nqos_load) {};
}

/* Called after each release of commands. @limited means that some are still waiting. */
void nqos_window_update(struct nqos_window *window, bool limited, u64 now)
{
	nqos_window_track_use(window, limited, now);

	if (window->sampling && nqos_round_is_complete(window, now)) {
		nqos_round_close(nqos_window_round(window), now);
		if (window->phase == NQOS_FULL && now >= window->no_probe_until) {
			window->phase = NQOS_PROBE;
			window->limit = nqos_load_scale(window->size, NQOS_PROBE_SIZE);
			return;
		}
		window->sampling = false;
		window->limit = window->size;
	}
	if (!window->sampling && !window->full.pending && !window->probe.pending)
		nqos_window_end_phase(window, now);
}
