// SPDX-License-Identifier: GPL-2.0
/* Computes statistics from a round's samples, and compares two rounds. */
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "round.h"

/* Rounds whose mean command costs differ by more than this ratio measured different workloads. */
#define NQOS_SIMILAR_COST	1250

/* A rate that stays above this ratio of its old value is unchanged, apart from noise. */
#define NQOS_SAME_RATE	850

/* Weighting by cost raises the mean latency by at least this ratio if size takes time. */
#define NQOS_SIZE_TAKES_TIME	1050

static u64 nqos_weight(u64 cost)
{
	return min_t(u64, cost / SZ_4K, 1024) + 1;
}

void nqos_round_add(struct nqos_round *round, u64 cost, struct nqos_load load, u64 inflight_cost)
{
	round->load.cost += load.cost;
	round->load.commands += load.commands;
	round->weight += nqos_weight(cost);
	round->weighted_inflight += nqos_weight(cost) * inflight_cost;
	round->count++;
	round->pending++;
}

void nqos_round_end(struct nqos_round *round, u64 cost, u64 latency_ns, bool served)
{
	u64 latency = div_u64(latency_ns, NSEC_PER_USEC) + 1;

	round->latency += latency;
	round->squares += latency * latency;
	round->weighted_latency += nqos_weight(cost) * latency;
	round->invalid |= !served;
	round->pending--;
}

/*
 * Returns the mean latency, weighted by latency. That is the mean over the commands in
 * flight at a random instant, to which fast commands contribute little.
 */
static u64 nqos_slow_latency(const struct nqos_round *round)
{
	return div64_u64(round->squares, round->latency);
}

/* Returns true if most commands were far quicker than the rest, as behind a cache. */
bool nqos_round_has_fast_commands(const struct nqos_round *round)
{
	return nqos_slow_latency(round) * round->count > 2 * round->latency;
}

static bool nqos_size_took_time(const struct nqos_round *round)
{
	return nqos_ratio(div64_u64(round->weighted_latency, round->weight),
			  div_u64(round->latency, round->count)) >= NQOS_SIZE_TAKES_TIME;
}

/* Returns the relative standard error of the mean latency so far. */
u64 nqos_round_noise(const struct nqos_round *round)
{
	u32 ended = round->count - round->pending;
	u64 spread;

	if (ended < 2)
		return NQOS_ONE;
	spread = div64_u64(mul_u64_u64_div_u64(round->squares, NQOS_ONE * NQOS_ONE, round->latency),
			   round->latency);
	return int_sqrt64(spread - min_t(u64, spread, NQOS_ONE * NQOS_ONE / ended));
}

/* Returns the throughput, in cost per second. */
u64 nqos_round_rate(const struct nqos_round *round)
{
	return mul_u64_u64_div_u64(round->weighted_inflight, USEC_PER_SEC,
				   round->weighted_latency) + 1;
}

u64 nqos_round_mean_cost(const struct nqos_round *round)
{
	return mul_u64_u64_div_u64(round->load.cost, NQOS_ONE, round->load.commands);
}

/* Returns the ratio of the cost in flight in the two rounds. */
u64 nqos_round_growth(const struct nqos_round *more, const struct nqos_round *less)
{
	return nqos_ratio(div64_u64(more->weighted_inflight, more->weight),
			  div64_u64(less->weighted_inflight, less->weight));
}

static u64 nqos_round_command_growth(const struct nqos_round *more, const struct nqos_round *less)
{
	return nqos_ratio(div_u64(more->load.commands, more->count),
			  div_u64(less->load.commands, less->count));
}

bool nqos_rounds_are_similar(const struct nqos_round *a, const struct nqos_round *b)
{
	u64 x = nqos_round_mean_cost(a), y = nqos_round_mean_cost(b);

	return nqos_ratio(max(x, y), min(x, y)) < NQOS_SIMILAR_COST;
}

/*
 * Returns the ratio of the throughput with more in flight to that with less. If
 * @conservative is set, a gain that is within the noise is mostly discounted.
 */
u64 nqos_round_gain(const struct nqos_round *more, const struct nqos_round *less, bool conservative)
{
	s64 gain = nqos_ratio(nqos_round_rate(more), nqos_round_rate(less));
	s64 noise = nqos_round_noise(more) + nqos_round_noise(less);
	u64 growth = nqos_round_growth(more, less), in_commands;

	/*
	 * Behind a cache, the number of fast commands in a round is random. The slow
	 * commands show more accurately how busy the media is, so use their estimate as
	 * far as the noise allows. Allow less of a correction upwards: a device that is
	 * throttled on a timer tick also has slow commands, and by those it never
	 * appears saturated.
	 */
	if (nqos_round_has_fast_commands(more)) {
		s64 slow = div64_u64(growth * nqos_slow_latency(less), nqos_slow_latency(more));

		gain = clamp_t(s64, slow, gain - noise * 3 / 2,
			       gain + (conservative ? noise / 5 : noise * 7 / 10));
	}

	/*
	 * The gain cannot exceed the growth of the load. One large command can make the
	 * cost in flight the same in both rounds, so their commands count too.
	 */
	gain = clamp_t(s64, gain, 1, max(growth, nqos_round_command_growth(more, less)));

	/*
	 * The device is limited by IOPS if large commands took no longer than small ones,
	 * or if only the commands' size changed and not their rate. The larger window then
	 * only favoured large commands, which is no gain.
	 */
	in_commands = div64_u64(gain * nqos_round_mean_cost(less), nqos_round_mean_cost(more));
	if ((!nqos_size_took_time(more) && !nqos_size_took_time(less)) ||
	    (!nqos_rounds_are_similar(more, less) && in_commands > NQOS_SAME_RATE))
		return min_t(u64, gain, in_commands);
	return gain;
}
