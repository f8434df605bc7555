// SPDX-License-Identifier: GPL-2.0
/* Implements gain.h. */
#include <linux/minmax.h>
#include <linux/time64.h>

#include "gain.h"

/* Rounds whose mean command costs differ by more than this ratio measured different workloads. */
#define NQOS_SIMILAR_COST	1250

/* Weighting by cost raises the mean latency by at least this ratio if size takes time. */
#define NQOS_SIZE_TAKES_TIME	1050

/* Returns true if enough samples were fast to dominate the round's noise. */
bool nqos_round_has_fast_samples(const struct nqos_round *round)
{
	return round->fast > round->count / 8;
}

/* It takes a third of the cost, because on flash some commands are fast by chance. */
static bool nqos_round_has_cache_hits(const struct nqos_round *round)
{
	return round->counted_cost > round->counted_slow_cost * 3 / 2;
}

bool nqos_size_took_time(const struct nqos_round *round)
{
	return nqos_ratio(div64_u64(round->weighted_latency, round->weight),
			  div_u64(round->latency, round->count)) >= NQOS_SIZE_TAKES_TIME;
}

bool nqos_rounds_are_similar(const struct nqos_round *a, const struct nqos_round *b)
{
	return nqos_spread(nqos_round_mean_cost(a), nqos_round_mean_cost(b)) < NQOS_SIMILAR_COST;
}

u64 nqos_growth(const struct nqos_round *more, const struct nqos_round *less)
{
	return nqos_ratio(div64_u64(more->weighted_inflight, more->weight),
			  div64_u64(less->weighted_inflight, less->weight));
}

static u64 nqos_estimated_ratio(const struct nqos_round *more, const struct nqos_round *less)
{
	return nqos_ratio(nqos_round_rate(more), nqos_round_rate(less));
}

/* Removes from a measured @gain what more in flight cannot have caused. */
static u64 nqos_bound_gain(const struct nqos_round *more, const struct nqos_round *less, u64 gain,
			   bool conservative)
{
	u64 more_cost = nqos_round_mean_cost(more), less_cost = nqos_round_mean_cost(less);
	u64 command_growth = nqos_ratio(div_u64(more->load.commands, more->count),
					div_u64(less->load.commands, less->count));

	/*
	 * The gain cannot exceed the growth of the load. One large command can make the
	 * cost in flight the same in both rounds, so their commands count too.
	 */
	gain = clamp_t(u64, gain, 1, max(nqos_growth(more, less), command_growth));
	if (more_cost <= less_cost || nqos_size_took_time(more) || nqos_size_took_time(less))
		return gain;

	/*
	 * The device is limited by IOPS, so it is no gain that the larger window favoured
	 * large commands. Compare the rates in commands, which is rough if the sizes
	 * differ much.
	 */
	if (conservative && !nqos_rounds_are_similar(more, less))
		gain = min_t(u64, gain, NQOS_ONE);
	return min(gain, div64_u64(nqos_estimated_ratio(more, less) * less_cost, more_cost));
}

u64 nqos_estimated_gain(const struct nqos_round *more, const struct nqos_round *less)
{
	return nqos_bound_gain(more, less, nqos_estimated_ratio(more, less), false);
}

/* Returns @cost per second. The divisor is bounded so that the quotient fits in 64 bits. */
static u64 nqos_counted_rate(const struct nqos_round *round, u64 cost)
{
	return mul_u64_u64_div_u64(cost, NSEC_PER_SEC, max(round->counted_ns, cost >> 24) + 1);
}

/* If @conservative is set, a doubtful gain is not reported. */
u64 nqos_counted_gain(const struct nqos_round *more, const struct nqos_round *less,
		      bool conservative)
{
	u64 all = nqos_ratio(nqos_counted_rate(more, more->counted_cost),
			     nqos_counted_rate(less, less->counted_cost));
	u64 slow = nqos_ratio(nqos_counted_rate(more, more->counted_slow_cost),
			      nqos_counted_rate(less, less->counted_slow_cost));
	u64 noise = nqos_round_noise(more) + nqos_round_noise(less);

	if ((!nqos_round_has_cache_hits(more) && !nqos_round_has_cache_hits(less)) ||
	    !more->counted_slow_cost || !less->counted_slow_cost)
		return nqos_bound_gain(more, less, all, conservative);

	/*
	 * The number of cache hits is random, and only the slow commands show how busy
	 * the media is. But a device that is throttled on a timer tick also has fast and
	 * slow samples, and by the slow ones it never appears saturated. There the two
	 * counts differ by more than the noise.
	 */
	if ((nqos_round_has_fast_samples(more) || nqos_round_has_fast_samples(less)) &&
	    slow > all + (conservative ? noise / 2 : noise * 7 / 4))
		slow = max_t(u64, all, NQOS_ONE);
	return nqos_bound_gain(more, less, slow, conservative);
}
